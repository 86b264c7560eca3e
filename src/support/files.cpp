#include "support/files.h"

#include "support/digest.h"
#include "support/error.h"
#include "support/interrupt.h"

#include <array>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

namespace baton {
namespace {

void create_parent(const fs::path& path) {
    std::error_code error;
    if (path.has_parent_path()) {
        fs::create_directories(path.parent_path(), error);
    }
    if (error) {
        errno = error.value();
        throw system_failure("create " + path.parent_path().string());
    }
}

/// The file gets its name only once it is whole, so that a kill leaves nothing behind.
bool write_nameless(const fs::path& path, std::string_view contents) {
    const fs::path folder = path.has_parent_path() ? path.parent_path() : ".";
    const Descriptor file(open(folder.c_str(), O_WRONLY | O_TMPFILE | O_CLOEXEC, 0666));
    return file && write_all(file, contents) &&
           linkat(AT_FDCWD, fmt::format("/proc/self/fd/{}", file.get()).c_str(), AT_FDCWD,
                  path.c_str(), AT_SYMLINK_FOLLOW) == 0;
}

/// For file systems that have no files without a name.
bool write_named(const fs::path& path, std::string_view contents) {
    const Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
    return file && write_all(file, contents);
}

/// Machines may share a folder, and yet not see each other's locks.
std::string scratch_prefix() {
    utsname machine = {};
    uname(&machine);
    return fmt::format("baton-scratch.{}.", digest(machine.nodename).substr(0, 4));
}

/// Made once the folder is locked.
constexpr std::string_view work_folder = "work";

/// Its owner holds this for as long as it lives.
Descriptor try_to_own(const fs::path& folder) {
    Descriptor held(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
    struct stat status = {};
    const bool is_ours = held && flock(held.get(), LOCK_EX | LOCK_NB) == 0 &&
                         fstat(held.get(), &status) == 0 && status.st_uid == geteuid();
    return is_ours ? std::move(held) : Descriptor();
}

/// Those of Batons that were killed.
void remove_abandoned_folders(const fs::path& parent) {
    const std::string prefix = scratch_prefix();
    std::error_code problem;
    std::error_code ignored;
    for (fs::directory_iterator entry(parent, problem), end; !problem && entry != end;
         entry.increment(problem)) {
        const fs::path& folder = entry->path();
        if (folder.filename().string().starts_with(prefix) &&
            fs::exists(folder / work_folder, ignored)) {
            if (const Descriptor held = try_to_own(folder)) {
                fs::remove_all(folder, ignored);
            }
        }
    }
}

} // namespace

Descriptor& Descriptor::operator=(Descriptor&& other) noexcept {
    Descriptor old(std::exchange(number_, std::exchange(other.number_, -1)));
    return *this;
}

Descriptor::~Descriptor() {
    if (number_ >= 0) {
        const int saved = errno;
        close(number_);
        errno = saved;
    }
}

Descriptor open_file(const fs::path& path, int flags) {
    Descriptor file(open(path.c_str(), flags | O_CLOEXEC, 0666));
    if (!file) {
        throw system_failure("open " + path.string());
    }
    return file;
}

std::optional<std::string> try_read_file(const fs::path& path) {
    const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
    if (!file) {
        return std::nullopt;
    }

    std::string contents;
    std::array<char, 65536> buffer;
    while (const ssize_t count = read(file.get(), buffer.data(), buffer.size())) {
        if (count > 0) {
            contents.append(buffer.data(), static_cast<size_t>(count));
        } else if (errno != EINTR) {
            return std::nullopt;
        }
    }
    return contents;
}

std::optional<std::string> try_read_source(const fs::path& path) {
    constexpr uintmax_t largest_source = 64 << 20;

    std::error_code problem;
    const uintmax_t size = fs::file_size(path, problem);
    return problem || size == 0 || size > largest_source ? std::nullopt : try_read_file(path);
}

std::string read_file(const fs::path& path) {
    std::optional<std::string> contents = try_read_file(path);
    if (!contents) {
        throw system_failure("read " + path.string());
    }
    return std::move(*contents);
}

std::string read_input_file(const fs::path& path, std::string_view role) {
    std::optional<std::string> contents = try_read_file(path);
    if (!contents) {
        throw bad_input(
            fmt::format("cannot read the {} {}: {}", role, path.string(), std::strerror(errno)),
            "Check the path.");
    }
    return std::move(*contents);
}

void write_file(const fs::path& path, std::string_view contents) {
    create_parent(path);

    const fs::path draft = fmt::format("{}.{}.tmp", path.string(), getpid());
    const bool is_written = write_nameless(draft, contents) || write_named(draft, contents);
    if (!is_written || rename(draft.c_str(), path.c_str()) != 0) {
        const int cause = errno;
        unlink(draft.c_str());
        errno = cause;
        throw system_failure("write " + path.string());
    }
}

bool write_all(const Descriptor& file, std::string_view contents) {
    while (!contents.empty()) {
        const ssize_t written = write(file.get(), contents.data(), contents.size());
        if (written < 0 && errno != EINTR) {
            return false;
        }
        contents.remove_prefix(written < 0 ? 0 : static_cast<size_t>(written));
    }
    return true;
}

fs::path temporary_root() {
    const char* setting = std::getenv("TMPDIR");
    return fs::absolute(setting != nullptr && *setting != '\0' ? setting : "/tmp");
}

TemporaryDirectory::TemporaryDirectory() {
    const fs::path parent = temporary_root();
    remove_abandoned_folders(parent);

    std::string name = parent / (scratch_prefix() + "XXXXXX");
    if (mkdtemp(name.data()) == nullptr) {
        throw system_failure("create a temporary folder in " + parent.string());
    }

    lock_ = try_to_own(name);
    path_ = fs::path(name) / work_folder;
    if (mkdir(path_.c_str(), 0700) != 0) {
        const int cause = errno;
        rmdir(name.c_str());
        errno = cause;
        throw system_failure("create " + path_.string());
    }
}

TemporaryDirectory::~TemporaryDirectory() {
    std::error_code ignored;
    fs::remove_all(path_.parent_path(), ignored);
}

Descriptor lock_file(const fs::path& path, LockMode mode, const std::function<void()>& on_wait) {
    create_parent(path);
    Descriptor file = open_file(path, (mode == LockMode::Shared ? O_RDONLY : O_RDWR) | O_CREAT);

    const int operation = mode == LockMode::Shared ? LOCK_SH : LOCK_EX;
    if (flock(file.get(), operation | LOCK_NB) == 0) {
        return file;
    }

    on_wait();
    while (flock(file.get(), operation) != 0) {
        if (errno != EINTR) {
            throw system_failure("lock " + path.string());
        }
        check_interrupt();
    }
    return file;
}

} // namespace baton
