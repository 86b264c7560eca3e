#pragma once

#include "support/cache_directory.h"
#include "support/embedded.h"
#include "support/progress.h"

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace baton {

/// Where kernels are kept, and what goes into every one of them.
struct KernelCache {
    fs::path root;
    /// Those named runtime/... are built into the kernel.
    std::span<const EmbeddedFile> files;
    /// The distribution's kernel source.
    fs::path stock_source;

    std::string_view file(std::string_view name) const;
};

KernelCache user_kernel_cache();

/// It lies directly inside the tree, since Kbuild then uses relative paths only.
constexpr std::string_view objects_folder_name = "baton-build";

/// The places of one kernel in the cache, whether or not it exists.
struct KernelFolder {
    /// A name that cannot be a kernel's is bad input.
    KernelFolder(const KernelCache& cache, std::string kernel_name);

    fs::path manifest() const { return path / "manifest.json"; }
    fs::path log() const { return path / "build.log"; }
    fs::path store() const { return path / "store"; }
    fs::path stamps() const { return path / "stamps"; }
    fs::path scratch() const { return path / "scratch"; }
    fs::path derived() const { return path / "derived"; }
    fs::path tree() const { return path / "tree"; }
    fs::path objects() const { return tree() / objects_folder_name; }
    fs::path vmlinux() const { return objects() / "vmlinux"; }

    /// Shared while the kernel is used, and exclusive while its tree changes. Locks lie outside the
    /// folder and are never deleted, or two Batons could hold different files of one name.
    fs::path use_lock() const;

    /// Held, before the use lock, by the one Baton that may change the folder. Without it, the
    /// second of two that find a kernel outdated would wait for the first to finish *using* it.
    fs::path build_lock() const;

    /// Whether this user may only use the kernel, as in a cache that someone else fills.
    bool is_read_only() const;

    std::string name;
    fs::path path;
};

/// Sorted by name.
std::vector<KernelFolder> kernel_folders(const KernelCache& cache);

/// Takes one of the folder's locks, and tells the user if that means waiting. A read-only cache
/// that was copied without its lock files is used with no lock.
Descriptor wait_for(const fs::path& lock, LockMode mode, const KernelFolder& folder,
                    Progress& progress);

/// Whether some Baton holds the build lock.
bool is_being_prepared(const KernelFolder& folder);

/// The shared use lock, unless the kernel is being built.
std::optional<Descriptor> try_to_use(const KernelFolder& folder);

/// Throws if the kernel is read-only. `action` reads like "build".
void check_can_change(const KernelFolder& folder, std::string_view action);

/// Where this user's snapshots and modules for the kernel go: its own derived folder or, if that is
/// read-only, one in the user's cache.
fs::path writable_derived_folder(const KernelFolder& folder);

/// Throws if make would misread the folder's path.
void check_path_suits_kbuild(const KernelFolder& folder);

} // namespace baton
