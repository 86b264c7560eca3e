#pragma once

#include <string>
#include <vector>

namespace baton {

/// Something that Baton needs of the machine, and whether this one has it.
struct Prerequisite {
    enum class Purpose {
        Programs,
        Kernels,
        Optional,
    };

    std::string name;
    Purpose purpose = Purpose::Optional;
    bool is_met = false;
    /// What was found, or what is wrong.
    std::string details;
    /// Debian's, if installing some will mend it. Otherwise `remedy` says what will.
    std::string packages;
    std::string remedy;
};

std::vector<Prerequisite> check_prerequisites(bool for_kernels);

} // namespace baton
