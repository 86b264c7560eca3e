#include "config/options.h"

namespace baton {
namespace {

/// Calls `visit` with the key and the text of each path, which it may change.
template <typename Visit>
Settings visit_paths(const Settings& settings, Visit visit) {
    RunOptions options = {settings};
    for (const Option& option : option_table(options)) {
        if (option.value.paths) {
            for (std::string* path : option.value.paths()) {
                visit(option.key, *path);
            }
        }
    }
    return options.settings;
}

fs::path find_from(const fs::path& folder, const fs::path& written) {
    std::error_code ignored;
    fs::path meant = real_path(folder / written);
    if (fs::exists(meant, ignored) || written.empty() || *written.begin() != "..") {
        return meant;
    }

    fs::path rest;
    for (const fs::path& part : written.lexically_normal()) {
        rest /= part == ".." ? "" : part;
    }
    for (fs::path above = folder; !rest.empty(); above = above.parent_path()) {
        if (fs::exists(above / rest, ignored)) {
            return real_path(above / rest);
        }
        if (!above.has_relative_path()) {
            break;
        }
    }
    return meant;
}

} // namespace

std::vector<NamedPath> named_paths(const Settings& settings) {
    std::vector<NamedPath> paths;
    visit_paths(settings, [&](std::string_view key, const std::string& path) {
        paths.push_back({key, path});
    });
    return paths;
}

Settings anchored(Settings settings, const fs::path& folder) {
    const auto exists = [&](const std::string& written) {
        std::error_code ignored;
        return fs::exists(find_from(real_path(folder), written), ignored);
    };

    // The file was parsed without a look at the disk, so a path may have been cut short.
    for (Module& module : settings.vm_config.modules) {
        module = parse_module(to_string(module), [&](const std::string& written) {
            return is_path(written) && exists(written);
        });
    }
    for (Copy& copy : settings.vm_config.copies) {
        copy = parse_copy(to_string(copy), exists);
    }

    return visit_paths(settings, [&](std::string_view, std::string& path) {
        path = find_from(real_path(folder), path);
    });
}

Settings relative_to(const Settings& settings, const fs::path& folder) {
    return visit_paths(settings, [&](std::string_view, std::string& path) {
        const std::string relative = real_path(path).lexically_relative(real_path(folder));
        path = is_path(relative) ? relative : "./" + relative;
    });
}

} // namespace baton
