#pragma once

#include "config/settings.h"
#include "target/kernel/vm/shared_ram.h"
#include "target/test/framework.h"
#include "target/test/test_case.h"

namespace baton {

/// A test case or a program, as a VM takes it.
struct GuestTest {
    /// As the user wrote it.
    fs::path path;
    bool is_program = false;
    /// That a run starts with.
    size_t thread_count = 1;
    std::vector<GuestFile> files;
    std::vector<Library> libraries;

    /// For a program.
    std::optional<Framework> framework;
    bool may_start_threads = false;

    /// For a test case: whether loading it runs code, and whether it has a way to start tasks.
    bool has_constructors = false;
    bool may_spawn = false;
    /// It is the guest's own test case, which makes the calls that its input lists.
    bool makes_calls = false;
};

/// Where a program finds the kernel's .config.
constexpr const char* guest_config_path = "/boot/config";

/// What --copy reads: the file itself, or those in the folder but for a repository's own data.
std::vector<fs::path> files_to_copy(const fs::path& source);

GuestTest guest_test_of(const TestCase& test);

/// Takes C or C++ source, which is compiled with `compiler_flags` added, an executable, or a script
/// for BusyBox's shell. Nothing of it is run on this machine.
GuestTest load_guest_program(const fs::path& path, const std::vector<std::string>& compiler_flags,
                             const Settings& settings, std::optional<Framework> framework);

} // namespace baton
