#pragma once

#include "support/process.h"

#include <string>
#include <vector>

namespace baton {

enum class Language {
    C,
    Cxx,
};

/// Whether the file's extension is that of C or C++ source.
bool is_source(const fs::path& path);

/// Whether its extension is that of a program of syzkaller's.
bool is_syz_program(const fs::path& path);

Language language_of(const fs::path& source);

/// The name in an #include, with its opening quote or bracket. Empty for any other line.
std::string_view included_by(std::string_view line);

/// "cc" or "c++".
std::string default_compiler(Language language);

/// "CC" or "CXX".
std::string compiler_variable(Language language);

/// The Debian package that has the default compiler.
std::string compiler_package(Language language);

/// The words of an environment variable such as CC. Empty if it is not set.
std::vector<std::string> compiler_named_by(const std::string& variable);

/// The command of the user's own compiler. One that is missing is an error.
std::vector<std::string> required_compiler(Language language);

/// Lets the compiler find baton.h, after any copy that the user's own options lead to.
std::vector<std::string> header_options();

/// How Baton reads a test's source, whatever it makes of it. The user's `flags` come last.
std::vector<std::string> source_arguments(const fs::path& source,
                                          const std::vector<std::string>& flags);

/// As above, to compile and link it.
std::vector<std::string> build_arguments(const fs::path& source,
                                         const std::vector<std::string>& flags,
                                         const fs::path& output);

/// With the user's own compiler. `options` come before all others.
void compile_without_hooks(const fs::path& source, const std::vector<std::string>& options,
                           const std::vector<std::string>& flags, const fs::path& output);

/// If the compiler fails, `source` is bad input.
void run_compiler(const Command& command, const fs::path& source);

} // namespace baton
