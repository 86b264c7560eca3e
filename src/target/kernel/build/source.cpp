#include "target/kernel/build/source.h"

#include "support/digest.h"
#include "support/error.h"
#include "support/interrupt.h"
#include "support/process.h"
#include "support/text.h"
#include "target/kernel/build/source_files.h"
#include "target/kernel/build/toolchain.h"

#include <cerrno>
#include <cstring>
#include <fmt/core.h>
#include <unistd.h>

namespace baton {
namespace {

constexpr const char* source_remedy =
    "Give --source the top folder of a Linux source tree, or a tarball of one.";

Error bad_source(const StoredSource& source, const std::string& cause) {
    if (source.stock) {
        return broken(cause, "Install it again: sudo apt install --reinstall linux-source-6.12");
    }
    return bad_input(cause, source_remedy);
}

void check_kernel_tree(const fs::path& root, const StoredSource& source) {
    // The last one tells a source tree from a distribution's package of headers.
    for (const char* needed : {"Makefile", "Kconfig", "arch/x86/Makefile", "kernel/fork.c"}) {
        std::error_code ignored;
        if (!fs::is_regular_file(root / needed, ignored)) {
            throw bad_source(source, fmt::format("{} is not a Linux source tree: it has no {}",
                                                 source.origin, needed));
        }
    }

    if (series_of(read_input_file(root / "Makefile", "Makefile")).empty()) {
        throw bad_source(source,
                         fmt::format("{} is not a Linux source tree: its Makefile has no VERSION",
                                     source.origin));
    }
    if (fs::exists(root / "kernel/baton")) {
        throw bad_input(source.origin + " has a kernel/baton already, where Baton's runtime goes",
                        "Give --source a tree that Baton has not instrumented.");
    }
}

/// Without a store, the files only get their keys.
Listing read_folder(const fs::path& root, const KernelFolder& folder, Store* store,
                    Progress& progress) {
    const auto add = [&](std::string_view contents, FileKind kind) {
        return store != nullptr ? store->add(contents, kind) : key_of(contents, kind);
    };

    // A listing too, of the key for each stamp: files that were read before are not read again.
    const Listing known = parse_listing(try_read_file(folder.stamps()).value_or(""));
    const std::vector<SourceFile> files = list_source_files(root, folder.path.parent_path());

    Listing listing;
    Listing stamps;
    for (const SourceFile& file : files) {
        check_interrupt();

        std::string key;
        const auto found = known.find(file.stamp);
        if (found != known.end() && (store == nullptr || store->has(found->second))) {
            key = found->second;
        } else if (file.kind == FileKind::Link) {
            key = add(fs::read_symlink(root / file.path).native(), file.kind);
        } else {
            progress.status(
                fmt::format("Reading the source: {}%", listing.size() * 100 / files.size()));
            key = add(read_input_file(root / file.path, "source file"), file.kind);
        }

        if (!file.stamp.empty()) {
            stamps[file.stamp] = key;
        }
        listing[file.path] = key;
    }

    if (stamps != known && !folder.is_read_only()) {
        write_file(folder.stamps(), format_listing(stamps));
    }
    return listing;
}

/// Returns the root of the kernel tree in it.
fs::path unpack(const StoredSource& source, const fs::path& destination) {
    fs::create_directories(destination);

    // --touch: a file from the future would be newer than its object for ever.
    const CommandResult tar =
        run_command({.arguments = {"tar", "--extract", "--force-local", "--touch",
                                   "--no-same-owner", "--file", source.origin},
                     .directory = destination,
                     .environment = plain_environment()});
    if (!tar.succeeded) {
        const std::string cause = fmt::format("cannot unpack {}:\n{}", source.origin,
                                              indent(printable(last_lines(tar.output, 4)), "  "));
        if (reports_full_disk(tar.output)) {
            throw broken(std::string(trim(cause)), "Free some disk space and try again.");
        }
        throw bad_source(source, std::string(trim(cause)));
    }

    if (!fs::exists(destination / "Kconfig")) {
        for (const fs::directory_entry& entry : fs::directory_iterator(destination)) {
            if (!entry.is_symlink() && fs::exists(entry.path() / "Kconfig")) {
                return entry.path();
            }
        }
    }
    return destination;
}

Listing import_tarball(const StoredSource& source, const KernelFolder& folder, Store& store,
                       Progress& progress) {
    progress.say("Unpacking " + source.origin);
    const fs::path destination = folder.scratch() / "unpacked";
    const fs::path root = unpack(source, destination);
    check_kernel_tree(root, source);

    // Whatever is reached through a link is read first, and never moved: it may not be Baton's.
    Listing listing;
    std::vector<SourceFile> unpacked;
    for (SourceFile& file : list_source_files(root, folder.store())) {
        check_interrupt();

        const fs::path path = root / file.path;
        if (file.kind == FileKind::Link) {
            listing[file.path] = store.add(fs::read_symlink(path).native(), file.kind);
        } else if (file.behind_link) {
            listing[file.path] = store.add(read_input_file(path, "source file"), file.kind);
        } else {
            unpacked.push_back(std::move(file));
        }
    }
    for (const SourceFile& file : unpacked) {
        check_interrupt();
        listing[file.path] = store.take(root / file.path, file.kind);
    }

    fs::remove_all(destination);
    return listing;
}

} // namespace

StoredSource find_source(const fs::path& path, const KernelCache& cache) {
    const fs::path given = path.empty() ? cache.stock_source : path;
    if (access(given.c_str(), R_OK) != 0) {
        const std::string cause = fmt::format("cannot read the kernel source {}: {}",
                                              given.string(), std::strerror(errno));
        if (path.empty()) {
            throw broken(cause, std::string(stock_source_remedy));
        }
        throw bad_input(cause, source_remedy);
    }

    StoredSource source = {.origin = fs::canonical(given), .stock = path.empty()};
    if (fs::is_directory(given)) {
        check_kernel_tree(given, source);
    } else if (fs::is_regular_file(given)) {
        source.tarball = digest_file(given);
    } else {
        throw bad_source(source, source.origin + " is neither a folder nor a file");
    }
    return source;
}

std::string import_source(const StoredSource& source, const KernelFolder& folder, Store& store,
                          Progress& progress) {
    const Listing listing = source.tarball.empty()
                                ? read_folder(source.origin, folder, &store, progress)
                                : import_tarball(source, folder, store, progress);
    return store.add(format_listing(listing));
}

bool folder_has_changed(const StoredSource& source, const KernelFolder& folder,
                        Progress& progress) {
    const Listing listing = read_folder(source.origin, folder, nullptr, progress);
    return key_of(format_listing(listing), FileKind::Plain) != source.listing;
}

std::string series_of(std::string_view makefile) {
    std::string_view version;
    for (const std::string_view line : lines_of(makefile)) {
        const std::vector<std::string_view> sides = split(line, '=');
        if (sides.size() != 2) {
            continue;
        }

        if (trim(sides[0]) == "VERSION") {
            version = trim(sides[1]);
        } else if (trim(sides[0]) == "PATCHLEVEL" && !version.empty()) {
            return fmt::format("{}.{}", version, trim(sides[1]));
        }
    }
    return {};
}

} // namespace baton
