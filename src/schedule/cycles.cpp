#include "schedule/cycles.h"

#include "support/error.h"

#include <algorithm>
#include <fmt/format.h>

namespace baton {
namespace {

std::string prefix_for(const Constraint& constraint) {
    return constraint.origin.empty() ? "" : constraint.origin + ": ";
}

std::optional<ContextId> context_in(const Name& name) {
    return name.short_form.empty() ? name.context : parse_short_form(name.short_form).context;
}

bool is_no_later(const Name& one, const Name& other) {
    if (!one.short_form.empty() || !other.short_form.empty() || one.context != other.context) {
        return one == other;
    }

    const auto [mine, theirs] = std::ranges::mismatch(one.path, other.path);
    if (mine != one.path.end() && theirs != other.path.end()) {
        return mine->function == theirs->function && mine->count < theirs->count;
    }
    return one.path == other.path && one.access == other.access && one.field == other.field &&
           one.occurrence <= other.occurrence;
}

/// Leaves the cycle in `trail` if there is one that the trail's last constraint leads to.
bool extend_to_cycle(std::vector<size_t>& trail, std::vector<bool>& seen, const LeadsTo& leads_to) {
    seen[trail.back()] = true;
    for (size_t next = 0; next < seen.size(); ++next) {
        if (!leads_to(trail.back(), next)) {
            continue;
        }
        if (const auto start = std::ranges::find(trail, next); start != trail.end()) {
            trail.erase(trail.begin(), start);
            return true;
        }
        if (seen[next]) {
            continue;
        }

        trail.push_back(next);
        if (extend_to_cycle(trail, seen, leads_to)) {
            return true;
        }
        trail.pop_back();
    }
    return false;
}

} // namespace

void refuse_cycles(const std::vector<Constraint>& constraints, const LeadsTo& leads_to) {
    std::vector<bool> seen(constraints.size());
    for (size_t start = 0; start < constraints.size(); ++start) {
        std::vector<size_t> trail = {start};
        if (seen[start] || !extend_to_cycle(trail, seen, leads_to)) {
            continue;
        }

        std::vector<std::string> steps;
        steps.reserve(trail.size());
        for (const size_t index : trail) {
            steps.push_back(fmt::format(R"("{}" before "{}")", to_string(constraints[index].first),
                                        to_string(constraints[index].then)));
        }
        throw bad_input(fmt::format("{}the constraints form a cycle: {}",
                                    prefix_for(constraints[std::ranges::max(trail)]),
                                    fmt::join(steps, ", and ")),
                        "Each thread keeps its own order too. Remove or reverse one of them.");
    }
}

void refuse_cycles(const std::vector<Constraint>& constraints) {
    refuse_cycles(constraints, [&](size_t from, size_t to) {
        return is_no_later(constraints[from].then, constraints[to].first);
    });
}

void refuse_one_context(const Constraint& constraint) {
    const std::optional<ContextId> context = context_in(constraint.first);
    if (context && context == context_in(constraint.then)) {
        const Name& name = constraint.first;
        const ContextKind kind =
            name.short_form.empty()
                ? name.kind
                : parse_context_kind(name.short_form).value_or(ContextKind::Thread);
        throw bad_input(prefix_for(constraint) + "both points are in " +
                            context_label(*context, kind),
                        "A constraint orders points of two different contexts.");
    }
}

} // namespace baton
