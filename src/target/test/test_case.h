#pragma once

#include "support/files.h"

#include <string>
#include <vector>

namespace baton {

class ElfFile;

/// A shared library that a program or a test case needs, and where this machine has it.
struct Library {
    std::string name;
    fs::path path;
};

/// All that loading this ELF file loads, but for the dynamic loader itself. None of it is run.
std::vector<Library> libraries_of(const fs::path& elf);

/// The dynamic loader's path, as x86-64 programs name it.
constexpr const char* dynamic_loader = "/lib64/ld-linux-x86-64.so.2";

constexpr const char* shape_of_a_test_case =
    "A test case defines void test_thread1(void) and test_thread2, and may define up to "
    "test_thread64, test_setup and test_end. None of them may be static.";

/// "test_thread1" for 1.
std::string thread_function(size_t number);

/// The symbol of `void function()` with C++ linkage.
std::string cxx_symbol(std::string_view function);

/// Throws unless what `built` exports has the shape of a test case. `path` is for the message.
size_t count_threads(const ElfFile& built, const fs::path& path);

/// A test case, built and checked.
struct TestCase {
    /// As the user wrote it.
    fs::path path;
    /// The bytes of the shared object.
    std::string image;
    size_t thread_count = 0;
    bool has_constructors = false;
    std::vector<Library> libraries;
};

/// Takes C or C++ source, which is compiled with `compiler_flags` added, or a shared object.
TestCase load_test_case(const fs::path& path, const std::vector<std::string>& compiler_flags);

} // namespace baton
