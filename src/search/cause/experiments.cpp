#include "search/cause/experiments.h"

#include "support/text.h"

#include <algorithm>

namespace baton {
namespace {

constexpr size_t most_experiments = 200;

/// A test whose runs take seconds, as with a file system, gets longer for its first few.
constexpr double usual_seconds_of_experiments = 20;
constexpr size_t first_experiments = 30;
constexpr double longest_seconds_of_experiments = 90;

constexpr size_t most_records_of_experiments = 5'000'000;

bool is_bad_access(const Failure& failure) {
    return is_one_of(failure.kind,
                     {"use-after-free", "double-free", "invalid-free", "out-of-bounds",
                      "null-dereference", "wild-access", "page-fault", "list-corruption",
                      "heap-corruption", "refcount"});
}

} // namespace

Experiments::Experiments(Target& target, const Example& example, Progress& progress)
    : target_(target), progress_(progress), trace_(example.run, target.code()),
      flips_(example.plan, trace_) {}

const Trace& Experiments::run(const Plan& plan) {
    if (const auto known = seen_.find(plan); known != seen_.end()) {
        return known->second.trace();
    }

    const double allowed_seconds =
        count() < first_experiments ? longest_seconds_of_experiments : usual_seconds_of_experiments;
    if (count() == most_experiments || watch_.seconds() > allowed_seconds ||
        records_ > most_records_of_experiments || plan.actions.size() > BATON_MAX_ACTIONS) {
        throw Spent();
    }

    progress_.status("Looking for the cause: " + counted(count(), "run"));
    const Trace& trace = seen_.try_emplace(plan, target_, plan).first->second.trace();
    records_ += trace.size();
    return trace;
}

bool Experiments::has_same_fault(const Trace& other) const {
    const Failure& own = failure_of(trace_.run());
    const std::optional<Failure>& its = other.run().failure;
    return its && (fault_of(*its) == fault_of(own) || (is_bad_access(own) && is_bad_access(*its)));
}

RecordIndex Experiments::find_in(const Trace& other, RecordIndex point) const {
    const auto [entry, is_new] = points_.try_emplace(&other);
    for (RecordIndex index = 0; is_new && index < other.size(); ++index) {
        if (other[index].is_point() && other[index].size() > 0) {
            entry->second.try_emplace({other[index].context(), other[index].hash()}, index);
        }
    }

    const auto found = entry->second.find({trace_[point].context(), trace_[point].hash()});
    return found == entry->second.end() ? no_record : found->second;
}

bool Experiments::reads_otherwise(const Trace& other, RecordIndex point) const {
    const RecordIndex there = find_in(other, point);
    return there != no_record && (trace_[point].is(RecordKind::Read) || trace_.is_update(point)) &&
           trace_[point].value() != other[there].value();
}

size_t first_that_passes(size_t count, const std::function<bool(size_t)>& passes) {
    size_t low = 0;
    size_t high = count;
    for (size_t step = 1; low < high; step *= 3) {
        const size_t next = high == count ? std::min(low + step, count) - 1 : (low + high) / 2;
        if (passes(next)) {
            high = next;
        } else {
            low = next + 1;
        }
    }
    return low;
}

} // namespace baton
