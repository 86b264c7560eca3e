#include "target/kernel/build/cache.h"

#include "support/digest.h"
#include "support/error.h"
#include "support/text.h"

#include <algorithm>
#include <cctype>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>

namespace baton {
namespace {

constexpr size_t longest_name = 64;

bool is_alphanumeric(char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0;
}

bool is_kernel_name(std::string_view name) {
    if (name.empty() || name.size() > longest_name || !is_alphanumeric(name.front())) {
        return false;
    }
    return std::ranges::all_of(
        name, [](char letter) { return is_alphanumeric(letter) || contains("._-", {&letter, 1}); });
}

fs::path lock_path(const KernelFolder& folder, std::string_view suffix) {
    return folder.path.parent_path() / ".locks" / fmt::format("{}.{}", folder.name, suffix);
}

bool cannot_exist(const fs::path& lock) {
    return !fs::exists(lock) && !can_write(lock);
}

std::optional<Descriptor> try_to_share(const fs::path& path) {
    if (cannot_exist(path)) {
        return Descriptor();
    }

    fs::create_directories(path.parent_path());
    Descriptor lock = open_file(path, O_RDONLY | O_CREAT);
    if (flock(lock.get(), LOCK_SH | LOCK_NB) != 0) {
        return std::nullopt;
    }
    return lock;
}

} // namespace

std::string_view KernelCache::file(std::string_view name) const {
    const auto found = std::ranges::find(files, name, &EmbeddedFile::name);
    if (found == files.end()) {
        throw broken(fmt::format("this Baton was built without {}", name),
                     "Build Baton again from a complete checkout.");
    }
    return found->contents;
}

KernelCache user_kernel_cache() {
    return {.root = cache_directory() / "kernels",
            .files = embedded_files(),
            .stock_source = "/usr/src/linux-source-6.12.tar.xz"};
}

KernelFolder::KernelFolder(const KernelCache& cache, std::string kernel_name)
    : name(std::move(kernel_name)) {
    if (!is_kernel_name(name)) {
        throw bad_input(fmt::format("\"{}\" cannot be the name of a kernel", printable(name)),
                        fmt::format("Use up to {} letters, digits, dots, dashes and underscores, "
                                    "with a letter or digit first.",
                                    longest_name));
    }

    // Make resolves symbolic links, so this is the path that it sees and records.
    path = fs::weakly_canonical(cache.root) / name;
}

fs::path KernelFolder::use_lock() const {
    return lock_path(*this, "use");
}

fs::path KernelFolder::build_lock() const {
    return lock_path(*this, "build");
}

bool KernelFolder::is_read_only() const {
    return !can_write(path) || !can_write(use_lock());
}

std::vector<KernelFolder> kernel_folders(const KernelCache& cache) {
    std::vector<KernelFolder> folders;
    if (!fs::exists(cache.root)) {
        return folders;
    }

    for (const fs::directory_entry& entry : fs::directory_iterator(cache.root)) {
        const std::string name = entry.path().filename();
        if (entry.is_directory() && is_kernel_name(name)) {
            folders.emplace_back(cache, name);
        }
    }

    std::ranges::sort(folders, {}, &KernelFolder::name);
    return folders;
}

Descriptor wait_for(const fs::path& lock, LockMode mode, const KernelFolder& folder,
                    Progress& progress) {
    if (mode == LockMode::Shared && cannot_exist(lock)) {
        return {};
    }
    return lock_file(lock, mode, [&] {
        progress.say("Waiting for other Batons to finish with the kernel " + folder.name);
    });
}

bool is_being_prepared(const KernelFolder& folder) {
    return !try_to_share(folder.build_lock());
}

std::optional<Descriptor> try_to_use(const KernelFolder& folder) {
    return try_to_share(folder.use_lock());
}

void check_can_change(const KernelFolder& folder, std::string_view action) {
    if (folder.is_read_only()) {
        throw broken(fmt::format("cannot {} the kernel {}: {} is read-only for you", action,
                                 folder.name, folder.path.string()),
                     "Ask the cache's owner to do that, or set XDG_CACHE_HOME to a folder that you "
                     "can write to.");
    }
}

fs::path writable_derived_folder(const KernelFolder& folder) {
    if (!folder.is_read_only()) {
        fs::create_directories(folder.derived());
        return folder.derived();
    }

    // Every build changes the manifest. What was derived from earlier builds is of no more use.
    fs::path current = writable_cache_folder(fs::path("derived") / digest(folder.path.native()) /
                                             digest(read_file(folder.manifest())));
    for (const fs::directory_entry& build : fs::directory_iterator(current.parent_path())) {
        if (std::error_code ignored; build.path() != current) {
            fs::remove_all(build, ignored);
        }
    }
    return current;
}

void check_path_suits_kbuild(const KernelFolder& folder) {
    for (const char letter : folder.path.native()) {
        const bool is_ascii = static_cast<unsigned char>(letter) < 0x80;
        if (is_ascii && !is_alphanumeric(letter) && !contains("/._-+@~", {&letter, 1})) {
            throw broken(
                fmt::format("the kernel's Makefiles cannot work in {}, as that path has '{}' in it",
                            printable(folder.path.native()), printable({&letter, 1})),
                "Set XDG_CACHE_HOME to a folder whose real path has only letters, digits and "
                "/._-+@~ in it.");
        }
    }
}

} // namespace baton
