#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace baton {

namespace fs = std::filesystem;

/// Owns a file descriptor.
class Descriptor {
public:
    Descriptor() = default;
    explicit Descriptor(int number) : number_(number) {}
    Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
    Descriptor& operator=(Descriptor&& other) noexcept;
    ~Descriptor();

    int get() const { return number_; }
    explicit operator bool() const { return number_ >= 0; }

private:
    int number_ = -1;
};

/// open(2) with O_CLOEXEC. Throws on failure.
Descriptor open_file(const fs::path& path, int flags);

/// Empty if the file cannot be read; errno then says why.
std::optional<std::string> try_read_file(const fs::path& path);

std::string read_file(const fs::path& path);

/// For a path that debug information gives, which can be anything: only a regular file of a size
/// that source code has is read.
std::optional<std::string> try_read_source(const fs::path& path);

/// Reads a file that the user named, so failing to is bad input. `role` reads like "schedule".
std::string read_input_file(const fs::path& path, std::string_view role);

/// Replaces the file in one step, so a reader sees the old contents or the new. Creates its folder.
void write_file(const fs::path& path, std::string_view contents);

/// False if not all could be written; errno then says why.
bool write_all(const Descriptor& file, std::string_view contents);

/// $TMPDIR, or /tmp.
fs::path temporary_root();

/// A folder under the system's temporary one that is removed with all it holds. If Baton is
/// killed, that happens when the next one makes such a folder.
class TemporaryDirectory {
public:
    TemporaryDirectory();
    TemporaryDirectory(const TemporaryDirectory&) = delete;
    TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;
    ~TemporaryDirectory();

    const fs::path& path() const { return path_; }

private:
    fs::path path_;
    Descriptor lock_;
};

enum class LockMode {
    Shared,
    Exclusive,
};

/// Takes flock(2) on `path`, creating it. Calls `on_wait` once if another process is in the way.
/// A shared lock on a file that exists needs no permission to write.
Descriptor lock_file(const fs::path& path, LockMode mode, const std::function<void()>& on_wait);

} // namespace baton
