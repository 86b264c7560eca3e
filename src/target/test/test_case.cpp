#include "target/test/test_case.h"

#include "runtime/linux/mailbox.h"
#include "support/error.h"
#include "support/process.h"
#include "support/text.h"
#include "target/test/elf_file.h"
#include "target/test/source_file.h"

#include <fmt/core.h>

namespace baton {
namespace {

constexpr size_t least_threads = 2;

bool defines(const std::set<std::string>& exports, const std::string& function) {
    return exports.contains(function) || exports.contains(cxx_symbol(function));
}

} // namespace

std::string thread_function(size_t number) {
    return fmt::format("test_thread{}", number);
}

std::string cxx_symbol(std::string_view function) {
    return fmt::format("_Z{}{}v", function.size(), function);
}

size_t count_threads(const ElfFile& built, const fs::path& path) {
    const std::set<std::string> exports = built.exports();

    size_t count = 0;
    while (defines(exports, thread_function(count + 1))) {
        ++count;
    }
    if (count > BATON_MAX_THREADS) {
        throw bad_input(fmt::format("{} has {} threads", path.string(), count),
                        shape_of_a_test_case);
    }

    bool has_gap = false;
    for (size_t number = count + 2; number <= BATON_MAX_THREADS + 1; ++number) {
        has_gap |= defines(exports, thread_function(number));
    }
    if (count < least_threads || has_gap) {
        throw bad_input(fmt::format("{} has no {}", path.string(), thread_function(count + 1)),
                        shape_of_a_test_case);
    }
    return count;
}

std::vector<Library> libraries_of(const fs::path& elf) {
    const CommandResult listing =
        run_command({.arguments = {dynamic_loader, fs::absolute(elf)},
                     .environment = {"LD_TRACE_LOADED_OBJECTS=1", "LD_PRELOAD"}});

    // A line reads "libc.so.6 => /lib/libc.so.6 (0x7f00)".
    std::vector<Library> libraries;
    for (const std::string_view line : lines_of(listing.output)) {
        const size_t arrow = line.find(" => ");
        if (arrow == std::string_view::npos) {
            continue;
        }

        const std::string name(trim(line.substr(0, arrow)));
        const std::string_view place = line.substr(arrow + 4);
        if (place.starts_with("not found")) {
            throw bad_input(fmt::format("the test needs {}, which was not found", name),
                            "Add its folder to LD_LIBRARY_PATH.");
        }
        libraries.push_back({name, place.substr(0, place.rfind(" ("))});
    }
    return libraries;
}

TestCase load_test_case(const fs::path& path, const std::vector<std::string>& compiler_flags) {
    TestCase test = {.path = path, .image = read_input_file(path, "test")};
    std::optional<TemporaryDirectory> scratch;
    fs::path built = path;

    if (is_source(path)) {
        built = scratch.emplace().path() / "test.so";
        compile_without_hooks(path, {"-shared", "-fPIC"}, compiler_flags, built);
        test.image = read_file(built);
    }

    const ElfFile elf(test.image);
    if (!elf.is_x86_64() || elf.type() != ET_DYN) {
        throw bad_input(path.string() + " is neither C or C++ source nor an x86-64 shared object",
                        "Give a .c, .cc, .cpp or .cxx file, or one built with -shared -fPIC.");
    }

    test.thread_count = count_threads(elf, path);
    test.libraries = libraries_of(built);

    // The compiler's start-up files bring one constructor, which does nothing.
    test.has_constructors = elf.constructor_count() > 1;
    return test;
}

} // namespace baton
