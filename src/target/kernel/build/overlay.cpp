#include "target/kernel/build/overlay.h"

#include "support/digest.h"
#include "support/error.h"
#include "support/process.h"
#include "support/text.h"
#include "target/kernel/build/toolchain.h"

#include <array>
#include <fmt/core.h>
#include <set>

namespace baton {
namespace {

struct MakefileLine {
    std::string_view makefile;
    std::string_view line;
};

// Files that are outside KCOV have their frames asked for by name. Under lockdep every interrupt
// passes through trace_preemptirq.c before the runtime knows of it.
constexpr std::array<MakefileLine, 15> makefile_lines = {{
    {"arch/x86/Makefile", "include $(srctree)/kernel/baton/linux/kbuild/instrument.mk"},
    {"arch/x86/kernel/cpu/Makefile", "include $(srctree)/kernel/baton/linux/kbuild/cpu.mk"},
    {"arch/x86/platform/pvh/Makefile", "include $(srctree)/kernel/baton/linux/kbuild/pvh.mk"},
    {"kernel/Makefile", "obj-y += baton/"},
    {"kernel/locking/Makefile", "include $(srctree)/kernel/baton/linux/kbuild/locking.mk"},
    {"kernel/sched/Makefile", "CFLAGS_build_utility.o += $(BATON_FRAME_FLAGS)"},
    {"kernel/sched/Makefile", "CFLAGS_core.o += $(BATON_FRAME_FLAGS)"},
    {"kernel/trace/Makefile", "KASAN_SANITIZE_trace_preemptirq.o := n"},
    {"lib/Makefile", "CFLAGS_find_bit.o += $(BATON_FRAME_FLAGS)"},
    {"lib/Makefile", "CFLAGS_list_debug.o += $(BATON_FRAME_FLAGS)"},
    {"lib/Makefile", "CFLAGS_rbtree.o += $(BATON_FRAME_FLAGS)"},
    {"mm/Makefile", "CFLAGS_slub.o += $(BATON_FRAME_FLAGS)"},
    {"mm/Makefile", "CFLAGS_slub.o += -include $(srctree)/kernel/baton/linux/slab_hook.h"},
    {"mm/Makefile", "CFLAGS_slab_common.o += $(BATON_FRAME_FLAGS)"},
    {"mm/Makefile", "CFLAGS_page_alloc.o += $(BATON_FRAME_FLAGS)"},
}};

constexpr std::string_view runtime_prefix = "runtime/";

/// A change to the runtime for programs must not make every kernel outdated.
bool is_kernel_runtime(const EmbeddedFile& file) {
    return file.name.starts_with(runtime_prefix) && !file.name.starts_with("runtime/posix/");
}

/// Every path that a header of the patch might mean. One too many does no harm.
std::set<std::string> paths_named_in(std::string_view patch) {
    std::set<std::string> paths;
    const auto add = [&](std::string_view name) {
        const size_t slash = name.find('/');
        if (slash != std::string_view::npos) {
            paths.insert(fs::path(trim(name.substr(slash + 1))).lexically_normal());
        }
    };

    for (std::string_view line : lines_of(patch)) {
        line = trim(line);
        if (line.starts_with("--- ") || line.starts_with("+++ ") ||
            line.starts_with("diff --git ")) {
            // A name ends at a tab, or at a space if a mailer took the tab away.
            const std::string_view names = split(line, '\t').front();
            add(names);
            for (const std::string_view word : split(names, ' ')) {
                add(word);
            }
        }
    }
    return paths;
}

/// Moves the files that the patch names out of the listing and into `folder`.
void check_out(std::string_view patch, Listing& listing, const Store& store,
               const fs::path& folder) {
    for (const std::string& path : paths_named_in(patch)) {
        const auto found = listing.find(path);
        if (found == listing.end() || kind_of(found->second) == FileKind::Link) {
            continue;
        }

        write_file(folder / path, store.read(found->second));
        fs::permissions(folder / path,
                        permissions_of(kind_of(found->second)) | fs::perms::owner_write);
        listing.erase(found);
    }
}

void check_in(const fs::path& folder, Listing& listing, Store& store) {
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
        const std::string path = entry.path().lexically_relative(folder);
        if (entry.is_symlink()) {
            listing[path] = store.add(fs::read_symlink(entry).native(), FileKind::Link);
        } else if (entry.is_regular_file()) {
            const bool executable =
                (entry.status().permissions() & fs::perms::owner_exec) != fs::perms::none;
            listing[path] =
                store.add(read_file(entry), executable ? FileKind::Executable : FileKind::Plain);
        }
    }
}

/// Make says nothing about flags for an object that is no longer built.
void check_object_has_source(std::string_view makefile, std::string_view line,
                             const Listing& listing) {
    for (const std::string_view prefix : {"CFLAGS_", "KASAN_SANITIZE_"}) {
        if (!line.starts_with(prefix)) {
            continue;
        }

        const std::string_view object = split(line.substr(prefix.size()), ' ').front();
        const fs::path source = (fs::path(makefile).parent_path() / object).replace_extension(".c");
        if (!listing.contains(source.native())) {
            throw broken(
                fmt::format("Baton does not support this kernel, which has no {}", source.string()),
                "Baton compiles that file with flags of its own. Use a newer Baton, or a kernel "
                "that has the file.");
        }
    }
}

Error patch_failure(const StoredFile& patch, std::string_view output) {
    const std::string cause = fmt::format("the patch {} does not apply:\n  {}", patch.origin,
                                          trim(indent(printable(last_lines(output, 12)), "  ")));
    if (reports_full_disk(output)) {
        return broken(cause, "Free some disk space and try again.");
    }
    if (contains(output, "Reversed (or previously applied)")) {
        return bad_input(cause, "The source has this change already. Leave the patch out or, to "
                                "take the change out, reverse the patch.");
    }
    return bad_input(cause, "Give a unified diff against this source, with paths as git writes "
                            "them (a/fs/file.c). Patches are applied in the order given.");
}

} // namespace

void apply_patch(const StoredFile& patch, Listing& listing, Store& store, const fs::path& scratch,
                 Progress& progress) {
    const std::string text = store.read(patch.key);
    if (trim(text).empty()) {
        throw bad_input(fmt::format("the patch {} is empty", patch.origin),
                        "Write the patch again, or leave it out.");
    }

    const fs::path folder = scratch / "patched";
    fs::remove_all(folder);
    fs::create_directories(folder);
    check_out(text, listing, store, folder);

    const CommandResult result = run_command({
        .arguments = {"patch", "--strip=1", "--unified", "--batch", "--forward",
                      "--no-backup-if-mismatch", "--reject-file=-", "--input",
                      store.path(patch.key)},
        .directory = folder,
        .environment = plain_environment(),
    });
    if (!result.succeeded) {
        throw patch_failure(patch, result.output);
    }
    if (contains(result.output, "with fuzz")) {
        progress.say(fmt::format("The patch {} fits only loosely; check where it went:\n  {}",
                                 patch.origin, trim(indent(printable(result.output), "  "))));
    }

    check_in(folder, listing, store);
}

void add_runtime(const KernelCache& cache, Listing& listing, Store& store) {
    for (const EmbeddedFile& file : cache.files) {
        if (is_kernel_runtime(file)) {
            const std::string_view name = file.name.substr(runtime_prefix.size());
            listing[fmt::format("kernel/baton/{}", name)] = store.add(file.contents);
        }
    }
    listing["kernel/baton/Kbuild"] = store.add(cache.file("runtime/linux/kbuild/Kbuild"));

    for (const auto& [makefile, line] : makefile_lines) {
        const auto found = listing.find(makefile);
        if (found == listing.end() || kind_of(found->second) == FileKind::Link) {
            throw bad_input(fmt::format("the kernel source has no file {}", makefile),
                            "Use a complete Linux source tree, and no patch that deletes it.");
        }
        check_object_has_source(makefile, line, listing);
        found->second = store.add(fmt::format("{}\n{}\n", store.read(found->second), line));
    }
}

std::string runtime_digest(const KernelCache& cache) {
    std::string parts;
    for (const EmbeddedFile& file : cache.files) {
        if (is_kernel_runtime(file)) {
            parts += fmt::format("{} {}\n", file.name, digest(file.contents));
        }
    }
    for (const auto& [makefile, line] : makefile_lines) {
        parts += fmt::format("{} {}\n", makefile, line);
    }
    return digest(parts);
}

} // namespace baton
