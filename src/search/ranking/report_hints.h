#pragma once

#include "failure/given_report.h"
#include "model/trace.h"

#include <unordered_set>

namespace baton {

/// What a report that the user has given says about where to look.
class ReportHints {
public:
    explicit ReportHints(GivenReport report);

    /// From 1 for a point at the line of a reported access, down to 0 for one on no reported stack.
    float closeness(const Trace& trace, RecordIndex point);

    /// Looks for the reported functions that no run has been in yet.
    void look_through(const Trace& trace);

    /// Those of the accesses and of the free, the innermost first.
    const std::vector<std::string>& unreached() const { return unreached_; }

private:
    GivenReport report_;
    std::vector<std::string> unreached_;
    std::unordered_map<SiteHash, float> sites_;
    std::unordered_set<uint64_t> addresses_seen_;
};

} // namespace baton
