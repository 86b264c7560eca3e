#include "search/observation.h"

#include "model/signals.h"
#include "model/stack_frames.h"

#include <algorithm>

namespace baton {

Observation::Observation(Plan plan, Run run, const CodeMap& code)
    : run_(std::move(run)), plan_(plan.is_random() ? make_directed(plan, run_) : std::move(plan)),
      trace_(run_, code), conflicting_(find_signal_conflicts(trace_)) {
    add_conflicting(find_frame_conflicts(run_));
}

void Observation::add_conflicting(std::span<const RecordIndex> records) {
    std::vector<RecordIndex> all;
    std::ranges::set_union(conflicting_, records, std::back_inserter(all));
    conflicting_ = std::move(all);
}

const BacktrackPoints& Observation::backtracks() const {
    return backtracks_ ? *backtracks_ : backtracks_.emplace(plan_, trace_, conflicting_);
}

const std::vector<Reversible>& Observation::reversible() const {
    return reversible_ ? *reversible_ : reversible_.emplace(find_reversible(trace_, conflicting_));
}

const PossibleReorderings& Observation::reorderings() const {
    return reorderings_ ? *reorderings_
                        : reorderings_.emplace(find_possible_reorderings(trace_, reversible()));
}

bool Observation::has_communication() const {
    return !conflicting_.empty() ||
           std::ranges::any_of(trace_.conflicts().all(), &Event::contested) ||
           std::ranges::any_of(run_.records, [](const Record& record) {
               return record.is(RecordKind::Cancelled, RecordKind::Signal) ||
                      (record.is(RecordKind::Block) && record.address() != 0);
           });
}

} // namespace baton
