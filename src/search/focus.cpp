#include "search/focus.h"

#include <algorithm>
#include <filesystem>
#include <fnmatch.h>

namespace baton {
namespace {

bool fits(const std::string& pattern, const std::string& text, int flags = 0) {
    return pattern == text || fnmatch(pattern.c_str(), text.c_str(), flags) == 0;
}

/// A scope may be left out of a function's name, and so may its template arguments.
bool fits_function(const std::string& pattern, const std::string& name) {
    return fits(pattern, name) || fits("*::" + pattern, name) || fits(pattern + "<*>", name);
}

/// Debug information and the user may each give more of a path than the other.
bool fits_file(const std::string& pattern, const std::string& file) {
    std::string path = std::filesystem::path(pattern).lexically_normal();
    if (path.ends_with('/')) {
        path.pop_back();
    }
    return !file.empty() &&
           (fits(path, file, FNM_LEADING_DIR) || fits("*/" + path, file, FNM_LEADING_DIR) ||
            path.ends_with("/" + file));
}

bool fits_step(const std::string& pattern, const Step& step) {
    return fits_function(pattern, step.name) ||
           (step.frame != nullptr &&
            (fits(pattern, step.frame->function) || fits_file(pattern, step.frame->file)));
}

} // namespace

bool Focus::has(const Trace& trace, RecordIndex point) {
    if (!is_set()) {
        return true;
    }

    const auto [site, is_new] = sites_.try_emplace(trace.site_of(point), false);
    if (!is_new) {
        return site->second;
    }

    const std::vector<const Step*> stack = trace.stack_of(point);
    for (const std::string& pattern : patterns_) {
        if (std::ranges::any_of(stack,
                                [&](const Step* step) { return fits_step(pattern, *step); })) {
            site->second = true;
            std::erase(unmatched_, pattern);
        }
    }
    return site->second;
}

void Focus::look_through(const Trace& trace) {
    for (RecordIndex index = 0; !unmatched_.empty() && index < trace.size(); ++index) {
        if (trace[index].is_point() && !trace.is_housekeeping(index)) {
            has(trace, index);
        }
    }
}

} // namespace baton
