#include "config/allowed_folders.h"

#include "config/settings.h"

#include <algorithm>
#include <array>
#include <fmt/core.h>

namespace baton {
namespace {

constexpr std::array<std::string_view, 4> repository_data_names = {".git", ".hg", ".jj", ".svn"};

std::optional<fs::path> repository_of(fs::path folder) {
    const auto is_here = [&](std::string_view name) {
        std::error_code ignored;
        return fs::exists(folder / name, ignored);
    };

    for (; std::ranges::none_of(repository_data_names, is_here); folder = folder.parent_path()) {
        if (!folder.has_relative_path()) {
            return std::nullopt;
        }
    }
    return folder;
}

} // namespace

bool is_repository_data(const fs::path& name) {
    return std::ranges::count(repository_data_names, name.native()) > 0;
}

AllowedFolders::AllowedFolders(const fs::path& folder)
    : repository_(repository_of(real_path(folder))) {
    folders_ =
        repository_ ? std::vector{*repository_} : std::vector{real_path("."), real_path(folder)};
}

bool AllowedFolders::contains(const fs::path& path) const {
    const fs::path real = real_path(path);
    return std::ranges::any_of(folders_, [&](const fs::path& folder) {
        const auto [unmatched, below] = std::ranges::mismatch(folder, real);
        return unmatched == folder.end() && std::none_of(below, real.end(), is_repository_data);
    });
}

std::string AllowedFolders::describe_escape(const fs::path& path) const {
    return fmt::format("leads to {}, which is outside {}", real_path(path).string(),
                       repository_ ? "the working tree of the repository " + repository_->string()
                                   : "the current folder and the schedule's own");
}

} // namespace baton
