#include "target/kernel/build/kernel.h"

#include "support/error.h"
#include "support/text.h"
#include "target/kernel/build/builder.h"
#include "target/kernel/build/layers.h"
#include "target/kernel/build/origins.h"
#include "target/kernel/build/overlay.h"
#include "target/kernel/build/source.h"
#include "target/kernel/build/store.h"

#include <cerrno>
#include <fmt/core.h>

namespace baton {
namespace {

/// Runs `work`, and turns the standard library's file errors into Baton's.
template <typename Work>
auto with_file_errors(const Work& work) {
    try {
        return work();
    } catch (const fs::filesystem_error& error) {
        errno = error.code().value();
        throw system_failure(error.path1().empty() ? "use the kernel cache"
                                                   : "use " + error.path1().string());
    }
}

Error no_such_kernel(const std::string& name) {
    return bad_input(
        fmt::format("there is no kernel named {}", name),
        fmt::format("See \"baton kernel list\", or build it: baton kernel build --name {}", name));
}

Kernel make_kernel(const KernelFolder& folder, const Manifest& manifest, Descriptor lock) {
    return {.name = folder.name,
            .release = manifest.release,
            .id = manifest.id,
            .vmlinux = folder.vmlinux(),
            .source = folder.tree(),
            .objects = folder.objects(),
            .derived = writable_derived_folder(folder),
            .owners_derived = folder.derived(),
            .checkout = manifest.recipe.source.checkout,
            .patch_count = manifest.recipe.patches.size(),
            .source_gone = is_gone(manifest.recipe.source),
            .lock = std::move(lock)};
}

KernelState state_of(const KernelCache& cache, const KernelFolder& folder,
                     const Manifest& manifest) {
    if (!is_whole(manifest, folder.vmlinux())) {
        return KernelState::Unfinished;
    }
    return manifest.runtime == runtime_digest(cache) ? KernelState::Ready : KernelState::Outdated;
}

void say_if_gone(const KernelFolder& folder, const Manifest& manifest, Progress& progress) {
    if (is_gone(manifest.recipe.source)) {
        progress.say(fmt::format("The source of the kernel {}, {}, is gone. Baton uses its copy of "
                                 "what was there last.",
                                 folder.name, printable(manifest.recipe.source.origin)));
    }
}

std::optional<Kernel> open_if_ready(const KernelCache& cache, const KernelFolder& folder,
                                    Progress& progress) {
    Descriptor lock = wait_for(folder.use_lock(), LockMode::Shared, folder, progress);
    const std::optional<Manifest> manifest = read_manifest(folder.manifest());
    if (!manifest || state_of(cache, folder, *manifest) != KernelState::Ready ||
        changed_origin(manifest->recipe, folder, progress)) {
        return std::nullopt;
    }

    say_if_gone(folder, *manifest, progress);
    return make_kernel(folder, *manifest, std::move(lock));
}

/// Whether a --config is a bare word, and no file.
bool is_name(const fs::path& fragment) {
    std::error_code ignored;
    return !fragment.empty() && !fragment.has_parent_path() && !fragment.has_extension() &&
           !fs::is_regular_file(fragment, ignored);
}

StoredFile take_shipped(const std::string& name, const KernelCache& cache, BuildOrder& order) {
    const std::optional<std::string_view> text = shipped_fragment(cache, name);
    if (!text) {
        throw bad_input("there is no config fragment " + printable(name),
                        "Give --config a file, or one of Baton's own: " +
                            shipped_fragment_names(cache));
    }

    order.new_files.emplace_back(*text);
    return {name, key_of(*text, FileKind::Plain)};
}

BuildOrder order_from_request(const KernelRequest& request, const KernelCache& cache) {
    BuildOrder order = {.jobs = request.jobs};
    const auto take = [&](const fs::path& path, std::string_view role) {
        order.new_files.push_back(read_input_file(path, role));
        return StoredFile{fs::absolute(path).lexically_normal(),
                          key_of(order.new_files.back(), FileKind::Plain)};
    };

    // A malformed line is reported before any source is unpacked.
    if (!request.base_config.empty()) {
        order.recipe.base_config = take(request.base_config, "base config");
        parse_base_config(order.new_files.back(), request.base_config);
    }
    for (const fs::path& fragment : request.fragments) {
        order.recipe.fragments.push_back(is_name(fragment) ? take_shipped(fragment, cache, order)
                                                           : take(fragment, "config fragment"));
        parse_fragment(order.new_files.back(), fragment);
    }
    for (const fs::path& patch : request.patches) {
        order.recipe.patches.push_back(take(patch, "patch"));
    }

    order.recipe.source = find_source(request.source, cache);
    order.toolchain = find_toolchain(request.clang);
    order.recipe.clang = order.toolchain.clang;
    return order;
}

BuildOrder order_from_manifest(const Manifest& manifest, const KernelCache& cache) {
    BuildOrder order = {.recipe = manifest.recipe};
    follow_origins(order, cache);

    // The clang of last time, while it is there: any other compiles everything again.
    try {
        order.toolchain = find_toolchain(order.recipe.clang);
    } catch (const Error&) {
        order.toolchain = find_toolchain("");
    }
    order.recipe.clang = order.toolchain.clang;
    return order;
}

std::string why_not_ready(const KernelCache& cache, const KernelFolder& folder,
                          const Manifest& manifest, Progress& progress) {
    if (const auto origin = changed_origin(manifest.recipe, folder, progress)) {
        return fmt::format("{} has changed since the kernel {} was built", printable(*origin),
                           folder.name);
    }

    const bool outdated = state_of(cache, folder, manifest) == KernelState::Outdated;
    return fmt::format("The kernel {} {}", folder.name,
                       outdated ? "has another Baton's runtime" : "is unfinished");
}

/// What has to be built before a kernel that is not ready can be opened.
BuildOrder order_for_use(const KernelCache& cache, const KernelFolder& folder, Progress& progress) {
    if (const std::optional<Manifest> manifest = read_manifest(folder.manifest())) {
        progress.say(why_not_ready(cache, folder, *manifest, progress));
        say_if_gone(folder, *manifest, progress);
        return order_from_manifest(*manifest, cache);
    }

    if (fs::exists(folder.manifest())) {
        throw broken(fmt::format("{} is damaged", folder.manifest().string()),
                     fmt::format("Build the kernel again, with the source, fragments and patches "
                                 "that it had: baton kernel build --name {}",
                                 folder.name));
    }
    if (folder.name != KernelRequest().name) {
        throw no_such_kernel(folder.name);
    }
    return order_from_request({}, cache);
}

/// An origin that cannot be read must not keep the other kernels from being listed.
bool has_changed(const KernelFolder& folder, const Manifest& manifest) {
    try {
        Progress progress;
        return changed_origin(manifest.recipe, folder, progress).has_value();
    } catch (const Error&) {
        return true;
    }
}

ListedKernel describe_kernel(const KernelCache& cache, const KernelFolder& folder) {
    const std::optional<Descriptor> lock = try_to_use(folder);

    ListedKernel kernel = {.name = folder.name};
    try {
        kernel.manifest = read_manifest(folder.manifest());
    } catch (const Error&) {
        kernel.state = KernelState::Damaged;
        return kernel;
    }

    if (!lock || (!kernel.manifest && is_being_prepared(folder))) {
        kernel.state = KernelState::Building;
    } else if (kernel.manifest) {
        kernel.state = state_of(cache, folder, *kernel.manifest);
    } else {
        kernel.state = KernelState::Damaged;
    }

    if (kernel.manifest) {
        kernel.source_gone = is_gone(kernel.manifest->recipe.source);
        if (kernel.state == KernelState::Ready && has_changed(folder, *kernel.manifest)) {
            kernel.state = KernelState::Changed;
        }
    }
    return kernel;
}

} // namespace

Kernel open_kernel(const std::string& name, Progress& progress, const KernelCache& cache) {
    return with_file_errors([&] {
        const KernelFolder folder(cache, name);
        if (name != KernelRequest().name && !fs::exists(folder.path)) {
            throw no_such_kernel(name);
        }
        if (std::optional<Kernel> kernel = open_if_ready(cache, folder, progress)) {
            return std::move(*kernel);
        }

        const std::optional<Manifest> manifest = read_manifest(folder.manifest());
        if (manifest && folder.is_read_only()) {
            progress.say(why_not_ready(cache, folder, *manifest, progress));
        }
        check_can_change(folder, manifest ? "rebuild" : "build");
        check_path_suits_kbuild(folder);

        // Whoever held the build lock may have done the work.
        const Descriptor turn =
            wait_for(folder.build_lock(), LockMode::Exclusive, folder, progress);
        if (std::optional<Kernel> kernel = open_if_ready(cache, folder, progress)) {
            return std::move(*kernel);
        }

        BuildOutcome outcome =
            bring_up_to_date(cache, folder, order_for_use(cache, folder, progress), progress);
        return make_kernel(folder, outcome.manifest, std::move(outcome.lock));
    });
}

Kernel reopen_kernel(const std::string& name, Progress& progress, const KernelCache& cache) {
    return with_file_errors([&] {
        const KernelFolder folder(cache, name);
        Descriptor lock = wait_for(folder.use_lock(), LockMode::Shared, folder, progress);
        const std::optional<Manifest> manifest = read_manifest(folder.manifest());
        if (!manifest) {
            throw no_such_kernel(name);
        }
        return make_kernel(folder, *manifest, std::move(lock));
    });
}

BuiltKernel build_kernel(const KernelRequest& request, Progress& progress,
                         const KernelCache& cache) {
    return with_file_errors([&] {
        const KernelFolder folder(cache, request.name);
        check_can_change(folder, "build");
        check_path_suits_kbuild(folder);
        BuildOrder order = order_from_request(request, cache);

        const Descriptor turn =
            wait_for(folder.build_lock(), LockMode::Exclusive, folder, progress);
        BuildOutcome outcome = bring_up_to_date(cache, folder, std::move(order), progress);
        return BuiltKernel{make_kernel(folder, outcome.manifest, std::move(outcome.lock)),
                           std::move(outcome.report)};
    });
}

std::vector<ListedKernel> list_kernels(const KernelCache& cache) {
    return with_file_errors([&] {
        std::vector<ListedKernel> kernels;
        for (const KernelFolder& folder : kernel_folders(cache)) {
            kernels.push_back(describe_kernel(cache, folder));
        }
        return kernels;
    });
}

void remove_kernel(const std::string& name, Progress& progress, const KernelCache& cache) {
    with_file_errors([&] {
        const KernelFolder folder(cache, name);
        if (!fs::exists(folder.path)) {
            throw bad_input("there is no kernel named " + name, "See \"baton kernel list\".");
        }
        check_can_change(folder, "remove");

        const Descriptor turn =
            wait_for(folder.build_lock(), LockMode::Exclusive, folder, progress);
        const Descriptor lock = wait_for(folder.use_lock(), LockMode::Exclusive, folder, progress);

        // The manifest goes first, so that a removal that is cut short leaves nothing to open.
        fs::remove(folder.manifest());
        fs::remove_all(folder.path);
    });
}

} // namespace baton
