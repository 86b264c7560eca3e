#pragma once

#include "failure/failure.h"

#include <string_view>
#include <vector>

namespace baton {

/// A report that the user already has: the kernel's, a sanitizer's or Baton's own.
struct GivenReport {
    struct Frame {
        std::string function;
        /// Empty and 0 in a report that was not symbolised.
        std::string file;
        unsigned line = 0;
        bool is_inlined = false;
    };

    enum class Use {
        Access,
        Free,
        Allocation,
        Other
    };

    struct Stack {
        Use use = Use::Access;
        /// Innermost first, never empty, and without what only reports, helps or starts a thread.
        std::vector<Frame> frames;
    };

    /// As Failure::kind, or empty if no header is known.
    std::string kind;
    std::string title;
    std::vector<Stack> stacks;
};

/// Of the first report in `text`. It is bad input if that names no function.
GivenReport parse_given_report(std::string_view text, const std::string& file_name);

/// Whether the failure is of the same sort and in the same function. A data race is matched by
/// whatever goes wrong in one of the two functions that race.
bool matches(const GivenReport& given, const Failure& failure);

} // namespace baton
