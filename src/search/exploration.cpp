#include "search/exploration.h"

#include "search/ranking/report_hints.h"

#include <algorithm>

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

std::optional<std::string> Exploration::reason_for_doubt() const {
    if (interrupted) {
        return "it was interrupted";
    }
    const std::optional<std::string> doubt = findings.reason_for_doubt();
    return doubt ? doubt : shortfall;
}

Verdict Exploration::verdict() const {
    return findings.verdict_given(reason_for_doubt().has_value());
}

bool Exploration::matches_report(const Failure& failure) const {
    if (reported_race && failure.kind == data_race_kind) {
        return failure.title == reported_race->title;
    }
    return report && matches(*report, failure);
}

bool Exploration::has_reported_failure() const {
    return std::ranges::any_of(findings.failures, [&](const FoundFailure& found) {
        return found.confirmed && matches_report(found.failure);
    });
}

} // namespace baton
