#include "support/output_file.h"

#include "support/error.h"

#include <cerrno>
#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

namespace baton {
namespace {

/// Empty for a pipe or a device.
std::optional<fs::path> file_to_replace(const fs::path& path) {
    std::error_code problem;
    const fs::file_status status = fs::status(path, problem);
    // What /dev/stdout leads to may be a regular file, which the shell has open.
    const bool is_open = path.parent_path() == "/dev" || path.parent_path() == "/dev/fd";

    if (fs::is_other(status) || (fs::exists(status) && is_open)) {
        return std::nullopt;
    }
    if (!fs::is_symlink(path, problem)) {
        return path;
    }
    return fs::exists(status) ? fs::canonical(path) : path.parent_path() / fs::read_symlink(path);
}

} // namespace

void check_output_folder(const fs::path& folder) {
    std::error_code ignored;
    fs::path existing = fs::absolute(folder.empty() ? "." : folder);
    while (!fs::exists(existing, ignored) && existing.has_relative_path()) {
        existing = existing.parent_path();
    }

    if (!fs::is_directory(existing, ignored) || access(existing.c_str(), W_OK | X_OK) != 0) {
        throw bad_input(fmt::format("cannot write results to {}: {} is not a folder that you can "
                                    "write to",
                                    folder.string(), existing.string()),
                        "Name another place for them.");
    }
}

void check_output_file(const fs::path& path) {
    const auto refusal = [&](std::string_view cause) {
        return bad_input(fmt::format("cannot write results to {}: {}", path.string(), cause),
                         "Name another file for them.");
    };

    if (std::error_code ignored; fs::is_directory(path, ignored) || !path.has_filename()) {
        throw refusal("it is a folder");
    }
    if (const std::optional<fs::path> file = file_to_replace(path)) {
        check_output_folder(file->parent_path());
    } else if (access(path.c_str(), W_OK) != 0) {
        throw refusal(std::generic_category().message(errno));
    }
}

void write_output_file(const fs::path& path, std::string_view contents) {
    if (const std::optional<fs::path> file = file_to_replace(path)) {
        write_file(*file, contents);
    } else if (!write_all(open_file(path, O_WRONLY | O_APPEND), contents)) {
        throw system_failure("write " + path.string());
    }
}

} // namespace baton
