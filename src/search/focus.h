#pragma once

#include "model/trace.h"

namespace baton {

/// The code in which a search may preempt: that of some files and functions, and all that it calls.
class Focus {
public:
    /// Each is a function, a file or a folder, and may have the wildcards of fnmatch(3).
    explicit Focus(std::vector<std::string> patterns)
        : patterns_(std::move(patterns)), unmatched_(patterns_) {}

    bool is_set() const { return !patterns_.empty(); }

    /// Without patterns it has every point.
    bool has(const Trace& trace, RecordIndex point);

    /// Looks for the patterns that no point has fitted yet.
    void look_through(const Trace& trace);
    const std::vector<std::string>& unmatched() const { return unmatched_; }

private:
    std::vector<std::string> patterns_;
    std::vector<std::string> unmatched_;
    std::unordered_map<SiteHash, bool> sites_;
};

} // namespace baton
