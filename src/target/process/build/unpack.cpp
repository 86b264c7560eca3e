#include "target/process/build/unpack.h"

#include "support/cache_directory.h"
#include "support/embedded.h"
#include "target/test/elf_file.h"

#include <fmt/core.h>

namespace baton {
namespace {

constexpr std::string_view program_object = "baton-program.o";
constexpr std::string_view library_object = "baton-library.o";

// cc1_options reaches cc1, cc1plus and, with -flto, lto1. cpp_options gives -E and -save-temps the
// same macros. Each addition follows the user's own options, -Wp included, and so overrides them.
constexpr std::string_view gcc_specs = R"(*cc1_options:
+ -fsanitize=thread --param=tsan-distinguish-volatile=1 -Wno-tsan

*cpp_options:
+ -fsanitize=thread

*cpp_unique_options:
+ -U_FORTIFY_SOURCE

)";

} // namespace

std::vector<fs::path> unpack_library_headers() {
    std::vector<fs::path> folders;
    for (const std::string name : {"c++config.h", "stl_list.h", "stl_tree.h"}) {
        const fs::path header =
            cached_file("bits/" + name, embedded_file("runtime/posix/libstdc++/" + name));
        folders.push_back(header.parent_path().parent_path());
    }
    return folders;
}

fs::path unpack_program_object() {
    return cached_file(program_object, embedded_file("runtime/posix/program.o"));
}

fs::path unpack_library_object() {
    return cached_file(library_object, embedded_file("runtime/posix/library.o"));
}

fs::path unpack_export_list() {
    const ElfFile runtime(std::string(embedded_file("runtime/posix/program.o")));

    std::string list = "{\n";
    for (const std::string& name : runtime.exports()) {
        list += fmt::format("  {};\n", name);
    }
    return cached_file("baton-exports.list", list + "};\n");
}

fs::path unpack_gcc_specs() {
    return cached_file("baton.specs", gcc_specs);
}

bool is_runtime_object(std::string_view argument) {
    const fs::path path = argument;
    const bool has_the_name =
        path.filename() == program_object || path.filename() == library_object;
    return has_the_name && path.parent_path().parent_path().filename() == "wrappers";
}

} // namespace baton
