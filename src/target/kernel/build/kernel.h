#pragma once

#include "support/files.h"
#include "support/progress.h"
#include "target/kernel/build/cache.h"
#include "target/kernel/build/config.h"
#include "target/kernel/build/manifest.h"

#include <optional>
#include <string>
#include <vector>

namespace baton {

/// A built kernel in the cache. While this object lives, no Baton rebuilds or removes it.
struct Kernel {
    std::string name;
    /// "6.12.122".
    std::string release;
    /// Changes whenever vmlinux does.
    std::string id;
    fs::path vmlinux;
    /// The root of the source that it was built from.
    fs::path source;
    /// Where the compiler ran: relative paths in the debug information start here.
    fs::path objects;
    /// For files made from this very vmlinux, such as snapshots. A new one empties it.
    fs::path derived;
    /// Where the kernel's owner keeps such files. It is `derived` unless the kernel is read-only.
    fs::path owners_derived;
    Checkout checkout;
    size_t patch_count = 0;
    /// Whether the folder that it was built from is no longer there.
    bool source_gone = false;
    Descriptor lock;
};

/// The kernel of this name, brought up to date with this Baton's runtime and with the folder and
/// files that it is made from. "default" is built on first use; any other name that was never built
/// is bad input.
Kernel open_kernel(const std::string& name, Progress& progress,
                   const KernelCache& cache = user_kernel_cache());

/// For a process that has the kernel open already, and so could only wait for itself to rebuild it.
Kernel reopen_kernel(const std::string& name, Progress& progress,
                     const KernelCache& cache = user_kernel_cache());

/// All that a kernel is to be made from: nothing is kept from an earlier request for the name.
struct KernelRequest {
    std::string name = "default";
    /// A folder or a tarball. Empty for the distribution's source.
    fs::path source;
    /// A .config. Empty for Baton's own.
    fs::path base_config;
    /// Each is a file or, failing that, the name of one that Baton ships.
    std::vector<fs::path> fragments;
    std::vector<fs::path> patches;
    /// A name or a path. Empty for the newest.
    std::string clang;
    /// 0 for one a processor.
    unsigned jobs = 0;
};

struct BuildReport {
    /// False if the kernel was up to date.
    bool built = false;
    size_t compiled_files = 0;
    /// The kernel whose objects this one started from, if any.
    std::string donor;
    ConfigReport config;
    fs::path log;
};

struct BuiltKernel {
    Kernel kernel;
    BuildReport report;
};

BuiltKernel build_kernel(const KernelRequest& request, Progress& progress,
                         const KernelCache& cache = user_kernel_cache());

enum class KernelState {
    Ready,
    /// Built with another runtime. The next use rebuilds it.
    Outdated,
    /// Its source folder, or one of its configs or patches, has changed. The next use rebuilds it.
    Changed,
    Building,
    /// Its build failed or was interrupted. The next use carries on.
    Unfinished,
    /// Its manifest is missing or cannot be read.
    Damaged,
};

struct ListedKernel {
    std::string name;
    KernelState state;
    std::optional<Manifest> manifest;
    bool source_gone = false;
};

/// Sorted by name. Waits for no other Baton.
std::vector<ListedKernel> list_kernels(const KernelCache& cache = user_kernel_cache());

/// Waits until no Baton uses the kernel.
void remove_kernel(const std::string& name, Progress& progress,
                   const KernelCache& cache = user_kernel_cache());

} // namespace baton
