#include "target/kernel/modules/module_builder.h"

#include "support/digest.h"
#include "support/error.h"
#include "support/text.h"
#include "target/kernel/build/make.h"
#include "target/kernel/modules/module_source.h"
#include "target/unusable_kernel.h"

#include <algorithm>
#include <fmt/format.h>
#include <thread>

namespace baton {
namespace {

/// Each line of modules.order names an object, as a .o or a .ko.
std::vector<fs::path> objects_in(const fs::path& list, const fs::path& base) {
    std::vector<fs::path> objects;
    const std::string text = try_read_file(list).value_or("");
    for (const std::string_view line : lines_of(text)) {
        objects.push_back((base / line).replace_extension(".ko"));
    }
    return objects;
}

std::string without(std::string text, const std::string& part) {
    for (size_t at = 0; (at = text.find(part, at)) != std::string::npos;) {
        text.erase(at, part.size());
    }
    return text;
}

Error build_failure(const std::string& what, const std::string& log, const std::string& remedy) {
    const std::string cause =
        fmt::format("{}:\n  {}", what, trim(indent(printable(first_error(log)), "  ")));
    return machine_is_at_fault(log) ? broken(cause, "Free some memory or disk space.")
                                    : bad_input(cause, remedy);
}

/// A build is of no more use once its source is gone.
void remove_orphans(const fs::path& home) {
    for (const fs::directory_entry& place : fs::directory_iterator(home)) {
        const std::optional<std::string> origin = try_read_file(place.path() / "origin");
        if (std::error_code problem; origin && !fs::exists(*origin, problem) && !problem) {
            fs::remove_all(place);
        }
    }
}

} // namespace

std::string module_name(const fs::path& object) {
    std::string name = object.stem();
    std::ranges::replace(name, '-', '_');
    return name;
}

ModuleBuilder::ModuleBuilder(const Kernel& kernel, Progress& progress)
    : kernel_(kernel), progress_(progress), kernel_folder_(user_kernel_cache(), kernel.name),
      home_(fs::canonical(kernel.derived) / "modules"),
      tree_notes_(kernel.owners_derived / "modules"),
      config_(read_file(kernel.objects / ".config")) {
    if (!contains(config_, "\nCONFIG_MODULES=y\n")) {
        throw bad_input(fmt::format("kernel {} cannot load modules", kernel.name),
                        "Build it with CONFIG_MODULES=y.");
    }

    fs::create_directories(home_);
    lock_ = lock_file(home_ / "lock", LockMode::Exclusive, [&] {
        progress_.say("Waiting for another Baton that is building modules for this kernel.");
    });
}

std::optional<std::string> ModuleBuilder::make(const std::string& target,
                                               std::vector<std::string> variables,
                                               std::string_view activity) {
    if (!toolchain_) {
        // With another compiler, make would configure the tree anew under the kernel's users.
        const Manifest manifest = read_manifest(kernel_folder_.manifest()).value_or(Manifest());
        toolchain_ = find_toolchain(manifest.recipe.clang);
        if (toolchain_->version != manifest.compiler) {
            throw broken(fmt::format("kernel {} was built with {}, and the compiler is now {}",
                                     kernel_.name, manifest.compiler, toolchain_->version),
                         "Build the kernel again.");
        }
    }

    // BTF takes seconds for each module, and would have make link vmlinux too.
    variables.emplace_back("CONFIG_DEBUG_INFO_BTF_MODULES=");
    const Make command = {.folder = kernel_folder_,
                          .toolchain = *toolchain_,
                          .jobs = std::max(std::thread::hardware_concurrency(), 1U),
                          .lock = lock_,
                          .variables = std::move(variables),
                          .log = home_ / "build.log"};
    fs::remove(command.log);

    const Stopwatch watch;
    const bool succeeded = command.run(target, [&](std::string_view) {
        progress_.status(fmt::format("{}: {:.0f} s", activity, watch.seconds()));
    });
    progress_.clear();
    return succeeded ? std::nullopt : std::optional(read_file(command.log));
}

void ModuleBuilder::check_tree_is_writable(std::string_view lack) const {
    if (kernel_folder_.is_read_only()) {
        throw broken(fmt::format("kernel {} {}, and {} is read-only for you", kernel_.name, lack,
                                 kernel_folder_.path.string()),
                     "Ask the cache's owner to run a test with this --module once, or set "
                     "XDG_CACHE_HOME to a folder that you can write to.");
    }
}

/// Adds to the kernel's objects what only modules need. None of it goes into vmlinux.
void ModuleBuilder::prepare_tree() {
    const fs::path done = tree_notes_ / "prepared";
    if (fs::exists(done)) {
        return;
    }

    check_tree_is_writable("has not been prepared for modules");
    if (const auto log = make("modules_prepare", {}, "Preparing the kernel for modules")) {
        const std::string cause =
            fmt::format("cannot prepare kernel {} for modules:\n{}", kernel_.name,
                        indent(printable(first_error(*log)), "  "));
        if (machine_is_at_fault(*log)) {
            throw broken(cause, "Free some memory or disk space.");
        }
        throw UnusableKernel(cause);
    }
    if (const auto exports = try_read_file(kernel_.objects / "vmlinux.symvers")) {
        write_file(kernel_.objects / "Module.symvers", *exports);
    }
    write_file(done, "");
}

void ModuleBuilder::build_tree_modules() {
    const fs::path order = tree_notes_ / "modules.order";
    if (fs::exists(order) || !contains(config_, "=m\n")) {
        return;
    }

    check_tree_is_writable("has not had its own modules built");
    prepare_tree();
    progress_.say(
        fmt::format("Building the modules of kernel {}. This is done once.", kernel_.name));
    if (const auto log = make("modules", {}, "Building modules")) {
        throw build_failure(fmt::format("the modules of kernel {} do not build", kernel_.name),
                            *log, "Mend the source, or build the kernel without that module.");
    }
    write_file(order, read_file(kernel_.objects / "modules.order"));
}

fs::path ModuleBuilder::find_in_tree(const std::string& name) {
    const auto find_in = [&](const fs::path& list) {
        const std::vector<fs::path> objects = objects_in(list, kernel_.objects);
        const auto found = std::ranges::find(objects, module_name(name), module_name);
        return found == objects.end() ? fs::path() : *found;
    };

    if (!find_in(kernel_.objects / "modules.builtin").empty()) {
        throw bad_input(
            fmt::format("{} is built into kernel {}", name, kernel_.name),
            fmt::format("Leave it out, and give any parameter as --append {}.NAME=VALUE.",
                        module_name(name)));
    }

    build_tree_modules();
    fs::path object = find_in(tree_notes_ / "modules.order");
    if (object.empty()) {
        throw bad_input(fmt::format("kernel {} has no module {}, and there is no such folder",
                                    kernel_.name, name),
                        "Give the folder of the module's source, or build a kernel with --config "
                        "and a fragment that sets its option to m.");
    }
    return object;
}

void ModuleBuilder::compile(const fs::path& source, const fs::path& folder) {
    const std::string prefix = folder.string() + "/";

    // Some versions run the compiler in the module's folder. Its debug information has to say so,
    // or its relative paths would be taken to start at the kernel's objects.
    const std::string flags = fmt::format("KCFLAGS=-fmacro-prefix-map={0}/= $(if $(filter "
                                          "{0},$(CURDIR)),-fdebug-compilation-dir={0})",
                                          folder.string());

    const auto attempt = [&] {
        return make("modules",
                    {"M=" + folder.string(), flags,
                     fmt::format("KBUILD_EXTRA_SYMBOLS={}", fmt::join(exports_, " "))},
                    "Building " + printable(source.filename().string()));
    };

    prepare_tree();
    std::optional<std::string> log = attempt();

    // It may need one of the kernel's own modules, which are not built until something does.
    if (log && contains(*log, "undefined!") && contains(config_, "=m\n") &&
        !fs::exists(tree_notes_ / "modules.order")) {
        build_tree_modules();
        log = attempt();
    }
    if (log) {
        throw build_failure(fmt::format("the module {} does not build", source.string()),
                            without(*log, prefix),
                            "Mend it. It is built in a copy of its folder, so it needs a link "
                            "there to any file outside.");
    }
}

/// Even a make that has nothing to do takes a second or more.
std::string ModuleBuilder::stamp_of(const std::string& contents, const fs::path& place) const {
    std::string parts = fmt::format("{} {}\n", contents, place.string());
    const std::string outside = try_read_file(place / "outside").value_or("");

    for (const std::string_view path : lines_of(outside)) {
        parts += digest(try_read_file(path).value_or(""));
    }
    for (const std::string& path : exports_) {
        parts += digest(try_read_file(path).value_or(""));
    }
    return digest(parts);
}

ModuleBuilder::Built ModuleBuilder::build(const fs::path& source) {
    const ModuleFiles files = read_module_source(source);
    std::string contents;
    for (const auto& [path, text] : files) {
        contents += fmt::format("{} {}\n", path, digest(text));
    }

    const fs::path place = home_ / digest(source.native());
    const fs::path folder = place / "source";
    if (try_read_file(place / "stamp") != stamp_of(contents, place)) {
        remove_orphans(home_);
        write_file(place / "origin", source.native());
        fs::remove(place / "stamp");
        mirror(files, folder, place / "index");
        compile(source, folder);

        const auto outside = outside_dependencies(folder, fs::canonical(kernel_.source));
        write_file(place / "outside", fmt::format("{}", fmt::join(outside, "\n")));
        write_file(place / "stamp", stamp_of(contents, place));
    }

    Built built = {folder, objects_in(folder / "modules.order", folder)};
    if (built.objects.empty()) {
        throw bad_input(
            fmt::format("the Kbuild or Makefile in {} builds no module", source.string()),
            "It needs a line such as: obj-m += driver.o");
    }
    exports_.push_back(folder / "Module.symvers");
    return built;
}

} // namespace baton
