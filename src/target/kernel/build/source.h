#pragma once

#include "support/progress.h"
#include "target/kernel/build/cache.h"
#include "target/kernel/build/manifest.h"
#include "target/kernel/build/store.h"

#include <string>

namespace baton {

constexpr std::string_view stock_source_remedy =
    "On Debian: sudo apt install linux-source-6.12\n"
    "Elsewhere, give a tree or a tarball of Linux 6.12: baton kernel build --source DIR|TARBALL";

/// Checks and identifies a folder or tarball, or the stock source if `path` is empty. The result
/// has no listing yet.
StoredSource find_source(const fs::path& path, const KernelCache& cache);

/// Reads the source into the store, and returns the key of its listing.
std::string import_source(const StoredSource& source, const KernelFolder& folder, Store& store,
                          Progress& progress);

/// Whether a source folder differs from its listing. Reads only the files that were written since.
bool folder_has_changed(const StoredSource& source, const KernelFolder& folder, Progress& progress);

/// "6.12", from the text of the top Makefile. Empty if that is not the kernel's.
std::string series_of(std::string_view makefile);

} // namespace baton
