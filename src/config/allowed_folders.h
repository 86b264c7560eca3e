#pragma once

#include "support/files.h"

#include <vector>

namespace baton {

/// The folders that a schedule's paths have to stay within. A schedule may come from anyone, and
/// what a test reads can end up in a CI log.
class AllowedFolders {
public:
    /// For a schedule in `folder`: its repository, or else the current folder and `folder` itself.
    explicit AllowedFolders(const fs::path& folder);

    /// Links are resolved. A repository's own data, where CI keeps its token, is never allowed.
    bool contains(const fs::path& path) const;

    /// For a message about a path that is not allowed: "leads to /etc/passwd, which is outside...".
    std::string describe_escape(const fs::path& path) const;

private:
    std::optional<fs::path> repository_;
    std::vector<fs::path> folders_;
};

/// Whether this is the name under which a version control system keeps its data, such as ".git".
bool is_repository_data(const fs::path& name);

} // namespace baton
