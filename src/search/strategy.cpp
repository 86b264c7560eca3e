#include "search/strategy.h"

#include "search/focus.h"
#include "support/error.h"

#include <array>
#include <fmt/core.h>

namespace baton {
namespace {

constexpr uint64_t usual_runs = 10000;
constexpr double usual_seconds = 30;

template <baton_policy Policy>
constexpr StrategyKind random_kind(std::string_view name) {
    return {.name = name,
            .make = [](const StrategyOptions& options) { return make_random(Policy, options); },
            .is_random = true,
            .default_runs = usual_runs,
            .default_seconds = usual_seconds};
}

constexpr std::array kinds = {
    StrategyKind{.name = "auto",
                 .make = make_auto,
                 .default_runs = usual_runs,
                 .default_seconds = 2 * usual_seconds},
    StrategyKind{.name = "aba", .make = make_aba, .smallest_first = true, .reverses = false},
    StrategyKind{.name = "bounded",
                 .make = make_bounded,
                 .default_runs = usual_runs,
                 .default_seconds = usual_seconds},
    random_kind<BATON_POLICY_RANDOM_WALK>("random-walk"),
    random_kind<BATON_POLICY_RANDOM_PRIORITY>("random-priority"),
    random_kind<BATON_POLICY_PCT>("pct"),
    random_kind<BATON_POLICY_POS>("pos"),
    StrategyKind{.name = "stress",
                 .make = make_stress,
                 .uncontrolled = true,
                 .reverses = false,
                 .default_runs = 2000},
};

void check_options(const StrategyKind& kind, const StrategyOptions& options) {
    if (options.depth && kind.name != "pct") {
        throw bad_input(fmt::format("--depth is for the strategy pct, and not for {}", kind.name),
                        "Add --strategy pct, or bound another search with --preemptions.");
    }
    if (options.preemptions && (kind.is_random || kind.uncontrolled)) {
        throw bad_input(fmt::format("the strategy {} has no bound on preemptions", kind.name),
                        "Leave --preemptions out. For pct there is --depth.");
    }
    if (options.shard.count > 1 && !kind.reverses && !kind.uncontrolled) {
        throw bad_input(fmt::format("the strategy {} cannot be split into shards", kind.name),
                        "Leave --strategy out.");
    }
    if (!options.focus.empty() && !kind.reverses) {
        throw bad_input(fmt::format("the strategy {} cannot have a focus", kind.name),
                        "Leave --focus or --strategy out.");
    }
}

} // namespace

void Coverage::add_focus(const Focus& focus) {
    if (focus.is_set()) {
        bound.is_in_focus = true;
        unmatched_focus = focus.unmatched();
    }
}

std::optional<Bound> Coverage::lesser_bound() const {
    Bound lesser = bound;
    lesser.preemptions = covered_preemptions;
    return covered_preemptions ? std::optional(lesser) : std::nullopt;
}

const StrategyKind& strategy_kind(const StrategyOptions& options) {
    std::string names;
    for (const StrategyKind& kind : kinds) {
        if (kind.name == options.name) {
            check_options(kind, options);
            return kind;
        }
        names += fmt::format("{}{}", names.empty() ? "" : ", ", kind.name);
    }
    throw bad_input(fmt::format("there is no strategy \"{}\"", options.name),
                    fmt::format("The strategies are: {}.", names));
}

} // namespace baton
