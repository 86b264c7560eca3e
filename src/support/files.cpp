#include "support/files.h"

#include "support/error.h"
#include "support/interrupt.h"

#include <array>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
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
    const Descriptor file(open(draft.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
    if (!file || !write_all(file, contents) || rename(draft.c_str(), path.c_str()) != 0) {
        const int cause = errno;
        unlink(draft.c_str());
        errno = cause;
        throw system_failure("write " + path.string());
    }
}

fs::path cache_directory() {
    const char* cache = std::getenv("XDG_CACHE_HOME");
    if (cache != nullptr && cache[0] == '/') {
        return fs::path(cache) / "baton";
    }

    const char* home = std::getenv("HOME");
    if (home == nullptr || home[0] == '\0') {
        throw broken("neither XDG_CACHE_HOME nor HOME is set",
                     "Set XDG_CACHE_HOME to the absolute path of a folder for Baton's kernels.");
    }
    return fs::path(home) / ".cache" / "baton";
}

TemporaryDirectory::TemporaryDirectory() {
    std::string name = fs::temp_directory_path() / "baton-XXXXXX";
    if (mkdtemp(name.data()) == nullptr) {
        throw system_failure("create " + name);
    }
    path_ = name;
}

TemporaryDirectory::~TemporaryDirectory() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
}

Descriptor lock_file(const fs::path& path, LockMode mode, const std::function<void()>& on_wait) {
    create_parent(path);
    Descriptor file = open_file(path, O_RDWR | O_CREAT);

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
