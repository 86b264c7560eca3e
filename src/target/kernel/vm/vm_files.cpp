#include "target/kernel/vm/vm_files.h"

#include "target/kernel/guest_test.h"
#include "target/kernel/modules/module_source.h"

#include <algorithm>

namespace baton {

std::vector<fs::path> files_read_for(const NamedPath& named) {
    if (std::error_code ignored; !fs::exists(named.path, ignored)) {
        return {};
    }
    if (named.key == "modules") {
        return files_of_module(named.path);
    }
    return named.key == "copy" ? files_to_copy(named.path) : std::vector{named.path};
}

std::vector<NamedPath> escapes_from(const AllowedFolders& allowed, const Settings& settings) {
    const auto is_allowed = [&](const fs::path& path) {
        return allowed.contains(path);
    };

    std::vector<NamedPath> escapes;
    for (const NamedPath& named : named_paths(settings)) {
        // A folder that is outside is not even listed.
        const std::vector<fs::path> files =
            is_allowed(named.path) ? files_read_for(named) : std::vector{named.path};
        if (const auto file = std::ranges::find_if_not(files, is_allowed); file != files.end()) {
            escapes.push_back({named.key, *file});
        }
    }
    return escapes;
}

} // namespace baton
