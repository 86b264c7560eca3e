#include "cli/test_watcher.h"

#include "target/kernel/build/kernel.h"
#include "target/kernel/build/origins.h"
#include "target/kernel/vm/vm_files.h"
#include "target/process/build/dependencies.h"

#include <fmt/core.h>
#include <sys/stat.h>

namespace baton {
namespace {

/// Unlike the time of modification, that of the last status change cannot be set back.
std::string stamp_of_file(const fs::path& file) {
    struct stat status = {};
    if (stat(file.c_str(), &status) != 0) {
        return "";
    }
    return fmt::format("{} {} {}.{}", status.st_ino, status.st_size, status.st_ctim.tv_sec,
                       status.st_ctim.tv_nsec);
}

bool kernel_has_changed(const std::string& name, Progress& progress) {
    const KernelFolder folder(user_kernel_cache(), name);
    const std::optional<Manifest> manifest = read_manifest(folder.manifest());
    return !manifest || changed_origin(manifest->recipe, folder, progress);
}

} // namespace

TestWatcher::Stamps TestWatcher::take_stamps() const {
    std::vector<fs::path> files = code_files_;
    for (const NamedPath& named : named_paths(options_.settings)) {
        std::ranges::copy(files_read_for(named), std::back_inserter(files));
    }

    Stamps stamps;
    for (const fs::path& file : files) {
        stamps[file] = stamp_of_file(file);
    }
    return stamps;
}

std::unique_ptr<Target> TestWatcher::open(Progress& progress) {
    // This comes before the build, so that an edit during the build counts as a change.
    try {
        code_files_ = files_of_test(options_.test, options_.compiler_flags);
        stamps_ = take_stamps();
    } catch (const Error&) {
        // Opening the target meets the same trouble, and reports it in its proper order.
        stamps_.reset();
    }

    std::unique_ptr<Target> target = open_target(options_, progress);
    is_on_kernel_ = target->info().kernel.has_value();
    return target;
}

bool TestWatcher::has_changed(Progress& progress) const {
    try {
        return stamps_ != take_stamps() ||
               (is_on_kernel_ && kernel_has_changed(options_.kernel, progress));
    } catch (const Error&) {
        // What was read for the last build can no longer be.
        return true;
    }
}

} // namespace baton
