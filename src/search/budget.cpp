#include "search/budget.h"

#include <algorithm>
#include <fmt/core.h>

namespace baton {
namespace {

constexpr uint64_t deeper_runs = 2000;
constexpr double deeper_seconds = 5;

} // namespace

void Deepening::note(bool is_complete, uint64_t runs, double seconds) {
    if (!is_complete) {
        completion_.reset();
    } else if (!completion_) {
        completion_ = {runs, seconds};
    }
}

bool Deepening::is_deep_enough(uint64_t runs, double seconds) const {
    return completion_ && (runs >= completion_->first + deeper_runs ||
                           seconds >= completion_->second + deeper_seconds);
}

void Budget::count_run() {
    if (runs_++ == 0) {
        since_first_run_ = {};
    }
}

bool Budget::allows_another_plan() const {
    const double spent = seconds();
    if (options_.max_runs || options_.time_out) {
        return plans_ < options_.max_runs.value_or(UINT64_MAX) &&
               (plans_ == 0 || !options_.time_out || spent < *options_.time_out);
    }

    const double longest = options_.default_seconds.value_or(kind_.default_seconds);
    const bool has_time = longest == 0 || spent < longest;
    const bool has_runs = kind_.default_runs == 0 || plans_ < kind_.default_runs;
    return wants_more_plans() ||
           (has_time && has_runs && !deepening_.is_deep_enough(plans_, spent));
}

std::string Budget::left() const {
    if (options_.time_out && !options_.max_runs) {
        return fmt::format("{:.0f} s", std::max(*options_.time_out - seconds(), 0.0));
    }

    const uint64_t most =
        options_.max_runs.value_or(std::max(kind_.default_runs, options_.min_runs));
    return std::to_string(most - std::min(most, runs_));
}

} // namespace baton
