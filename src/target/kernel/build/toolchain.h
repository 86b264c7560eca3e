#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace baton {

/// A clang with the linker and the LLVM tools of the same version.
struct Toolchain {
    /// A name on PATH, or an absolute path.
    std::string clang;
    /// The first line of its --version.
    std::string version;
    /// Kbuild's LLVM variable: "-22" or "1".
    std::string llvm;
    /// PATH for the build.
    std::string search_path;
};

/// The toolchain of `clang`, a name or a path, or the newest on PATH if that is empty. Checks every
/// other tool that a kernel build needs as well, so that one message names all that is missing.
Toolchain find_toolchain(const std::string& clang);

/// Something that a kernel build needs.
struct BuildTool {
    std::string name;
    /// Debian's.
    std::string packages;
    bool is_there = false;
    /// Its version, or why what there is will not do. May be empty.
    std::string details;
};

/// All that find_toolchain() looks for, with the newest clang.
std::vector<BuildTool> survey_build_tools();

/// For Command::environment. It takes away all variables but the few that say where things are:
/// any other may be one that the kernel's Makefiles, tar or patch obey.
std::vector<std::string> plain_environment();

} // namespace baton
