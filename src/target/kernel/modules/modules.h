#pragma once

#include "config/settings.h"
#include "support/progress.h"
#include "target/kernel/build/kernel.h"

namespace baton {

/// A module that is ready to be loaded.
struct BuiltModule {
    std::string name;
    std::string parameters;
    /// The bytes of its .ko.
    std::string image;
    /// Where its source was compiled. Empty for one of the kernel's own.
    fs::path folder;
};

/// The modules that were asked for and those that they need, in the order to load them.
std::vector<BuiltModule> build_modules(const Kernel& kernel, const std::vector<Module>& wanted,
                                       Progress& progress);

} // namespace baton
