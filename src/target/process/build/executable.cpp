#include "target/process/build/executable.h"

#include "runtime/posix/mailbox.h"
#include "support/error.h"
#include "support/process.h"
#include "support/text.h"
#include "target/test/elf_file.h"
#include "target/test/test_case.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fmt/format.h>
#include <unistd.h>

namespace baton {
namespace {

/// The advice on kernels comes first: a reproducer must not be rebuilt to run on this machine.
std::string how_to_run(std::string_view locally) {
    return fmt::format("{}\nFor a local run: {}", kernel_or_user_advice, locally);
}

constexpr const char* how_to_build =
    "build it with `baton cc` or `baton c++` (CC=baton-cc CXX=baton-c++ for Make and CMake), or "
    "give Baton its source file.";

struct Sanitizer {
    std::string_view name;
    std::string_view option;
    std::string_view symbol;
    std::string_view gcc_library;
    std::string_view clang_library;
};

/// AddressSanitizer holds LeakSanitizer, and so comes before it.
constexpr std::array<Sanitizer, 5> sanitizers = {{
    {"AddressSanitizer", "address", "__asan_init", "libasan.", "libclang_rt.asan"},
    {"HWAddressSanitizer", "hwaddress", "__hwasan_init", "libhwasan.", "libclang_rt.hwasan"},
    {"MemorySanitizer", "memory", "__msan_init", "libmsan.", "libclang_rt.msan"},
    {"LeakSanitizer", "leak", "__lsan_init", "liblsan.", "libclang_rt.lsan"},
    {"ThreadSanitizer", "thread", "__tsan_init", "libtsan.", "libclang_rt.tsan"},
}};

Error script_error(std::string_view text, const fs::path& name) {
    if (contains(text, "libtool")) {
        return bad_input(name.string() + " is a libtool wrapper script, not the program itself",
                         fmt::format("Run `libtool --mode=execute baton ... {}`, or link it with "
                                     "libtool's -no-install.",
                                     shell_word(name.native())));
    }
    return bad_input(
        name.string() + " is a script, not a compiled program",
        how_to_run("give the executable that it starts. That of a libtool wrapper lies in .libs."));
}

void check_format(const ElfFile& elf, const fs::path& file, const fs::path& name) {
    if (!elf.is_x86_64()) {
        throw bad_input(name.string() + " is not an x86-64 ELF file", how_to_run(how_to_build));
    }
    if (!elf.is_executable()) {
        throw bad_input(name.string() + " is a library or an object, not an executable",
                        "Give a program that is linked with it.");
    }
    if (access(file.c_str(), X_OK) != 0) {
        throw bad_input(name.string() + " is not executable",
                        fmt::format("Run `chmod +x {}`.", shell_word(file.native())));
    }
}

Error sanitizer_error(const Sanitizer& sanitizer, const fs::path& name) {
    return bad_input(
        fmt::format("{} was built with {}, which clashes with Baton's runtime", name.string(),
                    sanitizer.name),
        how_to_run(fmt::format("leave out -fsanitize={}, and {}", sanitizer.option, how_to_build)));
}

void check_runtime(const ElfFile& elf, const fs::path& name) {
    const std::optional<std::string_view> mark = elf.section(".baton");
    for (const Sanitizer& sanitizer : sanitizers) {
        const bool is_batons_own = mark && sanitizer.option == "thread";
        if (!is_batons_own && elf.mentions(sanitizer.symbol)) {
            throw sanitizer_error(sanitizer, name);
        }
    }
    if (!mark) {
        throw bad_input(name.string() + " was not built with Baton's compiler wrappers",
                        how_to_run(how_to_build));
    }

    const uint64_t version = BATON_POSIX_VERSION;
    if (mark->size() != sizeof version ||
        std::memcmp(mark->data(), &version, sizeof version) != 0) {
        throw bad_input(
            name.string() + " was built by another version of Baton",
            how_to_run("build it again with this version's `baton cc` or `baton c++`."));
    }
}

/// The runtime is built without any, so every unit is the program's.
std::vector<std::string> check_debug_information(const ElfFile& elf, const fs::path& name) {
    const std::unique_ptr<Dwarf, int (*)(Dwarf*)> dwarf(
        dwarf_begin_elf(elf.handle(), DWARF_C_READ, nullptr), dwarf_end);

    bool has_units = false;
    Dwarf_CU* unit = nullptr;
    uint8_t type = 0;
    while (dwarf_get_units(dwarf.get(), unit, &unit, nullptr, &type, nullptr, nullptr) == 0) {
        if (type == DW_UT_skeleton) {
            return {name.string() + " was built with -gsplit-dwarf, so the names of its points "
                                    "lack inlined functions and fields."};
        }
        has_units = true;
    }
    if (has_units) {
        return {};
    }

    if (elf.section(".gnu_debuglink")) {
        throw bad_input(name.string() + " has its debug information in a separate file, which "
                                        "Baton does not read",
                        "Give the executable as it was before it was stripped, or join the two "
                        "with eu-unstrip.");
    }
    throw bad_input(name.string() + " has no debug information",
                    "Build it without -g0 and -s, and do not strip it.");
}

void check_for_sanitizer(const Library& library, const fs::path& name) {
    for (const Sanitizer& sanitizer : sanitizers) {
        if (library.name.starts_with(sanitizer.gcc_library) ||
            library.name.starts_with(sanitizer.clang_library)) {
            throw sanitizer_error(sanitizer, name);
        }
    }
}

void check_libraries(const fs::path& file, const fs::path& name) {
    // $ORIGIN is the folder of the file itself, not that of a link to it.
    for (const Library& library : libraries_of(fs::canonical(file))) {
        check_for_sanitizer(library, name);
    }
}

} // namespace

fs::path locate_test(const fs::path& path) {
    std::error_code ignored;
    if (path.has_parent_path() || fs::is_regular_file(path, ignored)) {
        return path;
    }
    return find_program(path.native()).value_or(path);
}

std::vector<std::string> check_executable(const fs::path& file, const fs::path& name) {
    std::string image = read_input_file(file, "test");
    if (image.starts_with("#!")) {
        throw script_error(image, name);
    }

    const ElfFile elf(std::move(image));
    check_format(elf, file, name);
    check_runtime(elf, name);

    check_libraries(file, name);
    return check_debug_information(elf, name);
}

} // namespace baton
