#pragma once

#include "support/files.h"

#include <string_view>

namespace baton {

// Each returns the path of a file that the compiler or the linker reads. It lies in the cache under
// its digest, and is written if it is missing. Any number of processes may ask at once.

/// The runtime, for an executable.
fs::path unpack_program_object();

/// The hooks that forward to the executable's runtime, for a shared library.
fs::path unpack_library_object();

/// The symbols that an executable has to export, for the linker's --dynamic-list.
fs::path unpack_export_list();

/// Makes gcc instrument code without knowing, when it links, that it did.
fs::path unpack_gcc_specs();

/// Folders of headers that have to come before those of the C++ library.
std::vector<fs::path> unpack_library_headers();

/// Whether `argument` names one of the two objects, of this build of Baton or of another.
bool is_runtime_object(std::string_view argument);

} // namespace baton
