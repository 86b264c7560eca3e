#include "support/cache_directory.h"

#include "support/digest.h"
#include "support/error.h"

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <fmt/core.h>
#include <set>
#include <sys/stat.h>
#include <unistd.h>

namespace baton {
namespace {

constexpr std::string_view private_cache_prefix = "baton-cache.";

std::optional<fs::path> configured_cache() {
    const char* cache = std::getenv("XDG_CACHE_HOME");
    if (cache != nullptr && cache[0] == '/') {
        return fs::path(cache) / "baton";
    }

    const char* home = std::getenv("HOME");
    if (home == nullptr || home[0] == '\0') {
        return std::nullopt;
    }
    return fs::path(home) / ".cache" / "baton";
}

/// No other user can have made such a folder, or put anything into it. A link does not count.
bool is_private_folder(const fs::path& path) {
    struct stat status = {};
    return lstat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode) &&
           status.st_uid == geteuid() && (status.st_mode & ACCESSPERMS) == S_IRWXU;
}

/// The folder has a random name, so that no other user can take it first, and later commands find
/// it by its owner. It has to outlast the command, as a build's dependency files name baton.h in
/// it.
fs::path private_cache() {
    const fs::path parent = temporary_root();

    // Commands that start at the same time may each make one. All later ones agree on the first.
    std::set<fs::path> found;
    std::error_code problem;
    for (fs::directory_iterator entry(parent, problem), end; !problem && entry != end;
         entry.increment(problem)) {
        if (entry->path().filename().native().starts_with(private_cache_prefix) &&
            is_private_folder(entry->path())) {
            found.insert(entry->path());
        }
    }
    if (!found.empty()) {
        return *found.begin();
    }

    std::string name = parent / fmt::format("{}XXXXXX", private_cache_prefix);
    if (mkdtemp(name.data()) == nullptr) {
        throw broken(fmt::format("cannot write to Baton's cache, nor to {}: {}", parent.string(),
                                 std::strerror(errno)),
                     "Set XDG_CACHE_HOME or TMPDIR to a folder that you can write to.");
    }
    return name;
}

} // namespace

fs::path cache_directory() {
    if (std::optional<fs::path> cache = configured_cache()) {
        return std::move(*cache);
    }
    throw broken("neither XDG_CACHE_HOME nor HOME is set",
                 "Set XDG_CACHE_HOME to the absolute path of a folder for Baton's kernels.");
}

bool can_write(const fs::path& path) {
    if (access(path.c_str(), W_OK) == 0) {
        return true;
    }
    return errno == ENOENT && path.has_relative_path() &&
           can_write(fs::absolute(path).parent_path());
}

fs::path writable_cache_folder(const fs::path& name) {
    std::error_code problem;
    if (const std::optional<fs::path> cache = configured_cache()) {
        fs::create_directories(*cache / name, problem);
        if (!problem && can_write(*cache / name)) {
            return *cache / name;
        }
    }

    fs::path folder = private_cache() / name;
    fs::create_directories(folder, problem);
    if (problem) {
        errno = problem.value();
        throw system_failure("create " + folder.string());
    }
    return folder;
}

fs::path cached_file(std::string_view name, std::string_view contents) {
    fs::path path = writable_cache_folder(fs::path("wrappers") / digest(contents)) / name;
    if (try_read_file(path) != contents) {
        write_file(path, contents);
    }
    return path;
}

} // namespace baton
