#include "target/kernel/modules/module_source.h"

#include "support/error.h"
#include "support/text.h"

#include <algorithm>
#include <fmt/format.h>
#include <set>

namespace baton {
namespace {

/// Far more than a driver has, and far less than a kernel tree that a link leads to.
constexpr size_t most_files = 20'000;

/// Such as a disk image that lies beside the source.
constexpr uintmax_t largest_file = 16 << 20;

bool is_product(const std::string& name) {
    const auto ends_it = [&](const char* suffix) {
        return name.ends_with(suffix);
    };
    return name.starts_with('.') || name == "baton-out" || name == "modules.order" ||
           name == "Module.symvers" ||
           std::ranges::any_of(std::array{".o", ".ko", ".mod", ".mod.c", ".a"}, ends_it);
}

std::vector<fs::path> files_in_module_folder(const fs::path& folder) {
    std::vector<fs::path> files;
    size_t seen = 0;

    for (fs::recursive_directory_iterator entry(folder,
                                                fs::directory_options::follow_directory_symlink);
         entry != fs::recursive_directory_iterator(); ++entry) {
        std::error_code ignored;
        if (++seen > most_files) {
            throw bad_input(
                fmt::format("{} holds more than {}", folder.string(), counted(most_files, "file")),
                "Give the module a folder of its own, with no link to a kernel tree.");
        }

        if (is_product(entry->path().filename())) {
            entry.disable_recursion_pending();
        } else if (entry->is_regular_file(ignored) && entry->file_size() <= largest_file) {
            files.push_back(entry->path());
        }
    }
    return files;
}

bool suits_kbuild(unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '_' || letter == '-';
}

/// One module of all the C files at the top, but for test cases.
std::string make_kbuild(const ModuleFiles& files, const fs::path& source) {
    std::vector<std::string> objects;
    for (const auto& [path, text] : files) {
        if (!path.ends_with(".c") || contains(path, "/") || contains(text, "test_thread1(")) {
            continue;
        }

        const std::string stem = fs::path(path).stem();
        if (!std::ranges::all_of(stem, suits_kbuild)) {
            throw bad_input(fmt::format("Kbuild cannot take a file that is named \"{}\"", path),
                            "Name it with letters, digits, _ and - only.");
        }
        objects.push_back(stem + ".o");
    }

    if (objects.empty()) {
        throw bad_input(source.string() + " holds no module",
                        "Give a folder with a Kbuild, a Makefile or the module's C files.");
    }
    if (objects.size() == 1) {
        return fmt::format("obj-m := {}\n", objects.front());
    }

    std::string name = source.filename();
    std::ranges::replace_if(name, std::not_fn(suits_kbuild), '_');
    name += files.contains(name + ".c") ? "_module" : "";
    return fmt::format("obj-m := {0}.o\n{0}-y := {1}\n", name, fmt::join(objects, " "));
}

std::vector<fs::path> with_headers_beside(const fs::path& file) {
    std::vector<fs::path> files = {file};
    for (const fs::directory_entry& entry : fs::directory_iterator(file.parent_path())) {
        if (std::error_code ignored;
            entry.path().extension() == ".h" && entry.is_regular_file(ignored)) {
            files.push_back(entry.path());
        }
    }
    return files;
}

} // namespace

std::vector<fs::path> files_of_module(const fs::path& source) {
    try {
        if (fs::is_directory(source)) {
            return files_in_module_folder(source);
        }
        if (!fs::exists(source)) {
            throw bad_input(fmt::format("the module {} does not exist", source.string()),
                            "Check the path. In a schedule it is relative to that file.");
        }
        if (source.extension() != ".c") {
            throw bad_input(
                fmt::format("the module {} is neither a folder nor a C file", source.string()),
                "Give its source: Baton has to compile it with its hooks.");
        }
        return with_headers_beside(source);
    } catch (const fs::filesystem_error& problem) {
        throw bad_input(
            fmt::format("cannot read the module {}: {}", source.string(), problem.code().message()),
            "Check the permissions and links in it.");
    }
}

ModuleFiles read_module_source(const fs::path& source) {
    const std::vector<fs::path> paths = files_of_module(source);
    const fs::path folder = fs::is_directory(source) ? source : source.parent_path();

    ModuleFiles files;
    for (const fs::path& path : paths) {
        files[path.lexically_relative(folder)] = read_input_file(path, "module's file");
    }
    if (!files.contains("Kbuild") && !files.contains("Makefile")) {
        files["Kbuild"] = make_kbuild(files, source);
    }
    return files;
}

void mirror(const ModuleFiles& files, const fs::path& folder, const fs::path& index) {
    const std::string before = try_read_file(index).value_or("");
    const std::vector<std::string_view> old_paths = split(before, '\0');

    // Make would link the object of a file that is gone.
    const auto is_gone = [&](std::string_view path) {
        return !path.empty() && !files.contains(std::string(path));
    };
    if (std::ranges::any_of(old_paths, is_gone)) {
        fs::remove_all(folder);
    }

    std::string paths;
    for (const auto& [path, text] : files) {
        paths += path + '\0';
    }
    write_file(index, paths);

    for (const auto& [path, text] : files) {
        if (try_read_file(folder / path) != text) {
            write_file(folder / path, text);
        }
    }
}

std::vector<std::string> outside_dependencies(const fs::path& folder, const fs::path& tree) {
    std::set<std::string> paths;
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
        if (!entry.path().native().ends_with(".o.cmd")) {
            continue;
        }

        // A dependency's line reads "  /some/file.h \".
        const std::string text = read_file(entry);
        for (const std::string_view line : lines_of(text)) {
            const std::string_view path = trim(line.substr(0, line.rfind('\\')));
            if (line.starts_with("  /") && !path.starts_with(folder.native() + "/") &&
                !path.starts_with(tree.native() + "/")) {
                paths.emplace(path);
            }
        }
    }
    return {paths.begin(), paths.end()};
}

} // namespace baton
