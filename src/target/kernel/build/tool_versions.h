#pragma once

#include "target/kernel/build/toolchain.h"

#include <string>
#include <string_view>
#include <vector>

namespace baton {

/// The file in which a Linux tree says which versions of its tools it needs.
constexpr const char* tool_requirements_file = "Documentation/process/changes.rst";

struct OldTool {
    /// "pahole".
    std::string program;
    std::string version;
    std::string wanted;
};

/// The tools of a build that are older than the table in `requirements`, that file's text, asks
/// for.
std::vector<OldTool> find_old_tools(std::string_view requirements, const Toolchain& toolchain);

/// "pahole 1.26 (this is 1.24), make 4.0 (this is 3.82)".
std::string describe_old_tools(const std::vector<OldTool>& tools);

} // namespace baton
