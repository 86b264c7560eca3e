#pragma once

#include <string>
#include <vector>

namespace baton {

/// The command that installs Debian's packages of these names, or what Fedora has in their stead if
/// this machine has dnf and no apt. An entry may hold several names.
std::string install_command(const std::vector<std::string>& packages);

} // namespace baton
