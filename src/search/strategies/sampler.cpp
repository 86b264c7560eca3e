#include "search/strategies/sampler.h"

#include "runtime/core/hash.h"

#include <cmath>

namespace baton {
namespace {

constexpr unsigned most_locations = 4;
constexpr unsigned least_depth = 2;
constexpr unsigned most_depth = 5;

/// One sample in so many decides at every location.
constexpr unsigned wide_samples = 4;

/// A long loop over an array teaches nothing that its start does not.
constexpr size_t most_events = 20000;

} // namespace

/// Most pairs that have not been seen cannot be, so each sample that shows none lowers the hope.
double Sampler::Location::weight() const {
    const size_t pairs = reads.size() * (writes.size() + 1);
    const size_t unseen = pairs - std::min(pairs, pairs_seen);
    return std::sqrt(double(1 + unseen)) / double(1 + samples);
}

Sampler::Location& Sampler::location_of(const Observation& seen, uint32_t place) {
    const ConflictIndex& events = seen.trace().conflicts();
    std::optional<size_t> location;
    std::vector<SiteHash> writes;

    for (const ConflictIndex::Visitor& visitor : events.visitors_of(place)) {
        if (visitor.writes.first != no_event) {
            writes.push_back(seen.trace().site_of(events[visitor.writes.first].record));
            const auto known = location_by_write_.find(writes.back());
            location = known == location_by_write_.end() ? location : known->second;
        }
    }

    for (const SiteHash write : writes) {
        location_by_write_.try_emplace(write, location.value_or(locations_.size()));
    }
    return location ? locations_[*location] : locations_.emplace_back();
}

bool Sampler::learn(const Observation& seen, Focus& focus) {
    const Trace& trace = seen.trace();
    const ConflictIndex& events = seen.trace().conflicts();

    struct Use {
        std::optional<size_t> location;
        EventIndex write = no_event;
        uint32_t accesses = 0;
    };
    std::vector<Use> uses(events.place_count());
    bool is_new = false;

    size_t left = most_events;
    for (EventIndex number = 0; number < events.all().size() && left > 0; ++number) {
        const Event& event = events[number];
        if (!event.contested || !trace[event.record].is_point() ||
            event.kind == Event::Kind::Release || event.kind == Event::Kind::Inner ||
            trace.is_routine(event.record)) {
            continue;
        }

        --left;
        const uint32_t place = events.places_of(number).front();
        Use& use = uses[place];
        if (!use.location) {
            const Location* found = &location_of(seen, place);
            use.location = static_cast<size_t>(found - locations_.data());
        }

        Location& location = locations_[*use.location];
        const SiteHash site = trace.site_of(event.record);
        location.accesses = std::max(location.accesses, ++use.accesses);

        // An update reads too, and so does taking a lock.
        uint64_t pair = static_cast<uint64_t>(site);
        if (use.write != no_event) {
            const Event& write = events[use.write];
            pair = baton_mix(pair + (write.context == event.context ? 1 : 2),
                             static_cast<uint64_t>(trace.site_of(write.record)));
        }
        use.write = event.only_reads() ? use.write : number;
        if (!pairs_.insert(pair).second) {
            continue;
        }

        is_new = true;
        ++location.pairs_seen;
        location.samples = 0;
        location.reads.insert(site);
        if (!event.only_reads()) {
            location.writes.insert(site);
        }

        if (focus.has(trace, event.record)) {
            location.steps.insert(site);
            for (const HeldLock& held : trace.locks_at(event.record)) {
                location.steps.insert(trace.site_of(held.call));
            }
        }
    }
    return is_new;
}

std::optional<Plan> Sampler::next() {
    std::vector<double> weights;
    weights.reserve(locations_.size());
    for (const Location& location : locations_) {
        weights.push_back(location.steps.empty() ? 0 : location.weight());
    }
    if (std::ranges::none_of(weights, [](double weight) { return weight > 0; })) {
        return std::nullopt;
    }

    std::set<size_t> chosen;
    std::discrete_distribution<size_t> by_weight(weights.begin(), weights.end());
    for (uint64_t count = 1 + random_() % most_locations; count > 0; --count) {
        const size_t location = by_weight(random_);
        ++locations_[location].samples;
        chosen.insert(location);
    }

    Plan plan = {
        .policy = random_() % 2 == 0 ? BATON_POLICY_POS : BATON_POLICY_PCT,
        .seed = random_(),
        .depth = static_cast<uint32_t>(least_depth + random_() % (most_depth - least_depth + 1))};
    const bool is_wide = random_() % wide_samples == 0;
    for (size_t index = 0; index < locations_.size(); ++index) {
        if (is_wide || chosen.contains(index)) {
            std::ranges::copy(locations_[index].steps, std::back_inserter(plan.sites));
            plan.steps += locations_[index].accesses;
        }
    }
    return plan;
}

} // namespace baton
