#include "support/packages.h"

#include "support/process.h"
#include "support/text.h"

#include <algorithm>
#include <array>
#include <fmt/format.h>

namespace baton {
namespace {

using Names = std::pair<std::string_view, std::string_view>;

/// Debian's name and Fedora's, where they differ.
constexpr std::array<Names, 13> other_names = {{
    {"busybox-static", "busybox"},
    {"clang-22", "clang"},
    {"g++", "gcc-c++"},
    {"libbpf1", "libbpf"},
    {"libc6-dev", "glibc-devel"},
    {"libelf-dev", "elfutils-libelf-devel"},
    {"lld-22", "lld"},
    {"llvm-22", "llvm"},
    {"pahole", "dwarves"},
    {"qemu-utils", "qemu-img"},
    {"slurm-client", "slurm"},
    {"xz-utils", "xz"},
    {"zlib1g-dev", "zlib-devel"},
}};

} // namespace

std::string install_command(const std::vector<std::string>& packages) {
    const bool uses_dnf = !find_program("apt") && find_program("dnf");

    std::vector<std::string_view> names;
    for (const std::string& entry : packages) {
        for (std::string_view name : split(entry, ' ')) {
            const auto* const other = std::ranges::find(other_names, name, &Names::first);
            if (uses_dnf && other != other_names.end()) {
                name = other->second;
            }
            if (std::ranges::count(names, name) == 0) {
                names.push_back(name);
            }
        }
    }
    return fmt::format("sudo {} install {}", uses_dnf ? "dnf" : "apt", fmt::join(names, " "));
}

} // namespace baton
