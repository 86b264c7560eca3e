#pragma once

#include "model/code_map.h"
#include "model/run.h"

#include <span>

namespace baton {

/// A run's records together with the code that made them. Both must outlive it. It asks for debug
/// information only about the records that it is asked about.
class Trace {
public:
    Trace(const Run& run, const CodeMap& code);

    const Run& run() const { return *run_; }
    const Semantics& semantics() const { return run_->semantics; }
    const CodeMap& code() const { return *code_; }

    RecordIndex size() const { return static_cast<RecordIndex>(run_->records.size()); }
    const Record& operator[](RecordIndex index) const { return run_->records[index]; }

    /// Whether a housekeeping function is on the point's stack. Not so for a free or an allocation.
    bool is_housekeeping(RecordIndex point) const;

    /// Whether the run has tasks, and the point is in what every task does.
    bool is_routine(RecordIndex point) const;

    /// Whether the record is within a call of a function with this role that is not inlined.
    bool is_inside(RecordIndex record, Role role) const;

    /// The functions that a point is in, inlined ones too, the innermost first.
    std::vector<const Step*> stack_of(RecordIndex point) const;

    SiteHash site_of(RecordIndex point) const;

    /// Whether its contexts could have been stopped at every point.
    bool is_all_admissible() const { return is_all_admissible_; }

    /// The BATON_QUEUED that made a context of deferred work, or no_record.
    RecordIndex queueing_of(ContextId context) const;
    bool has_deferred_work() const { return !queueings_.empty(); }

    baton_context_kind kind_of(ContextId context) const;
    std::string label(ContextId context) const { return context_label(context, kind_of(context)); }

    /// The context that a BATON_SPAWN or BATON_QUEUE made, if any.
    std::optional<ContextId> child_of(RecordIndex point) const;

    bool is_atomic(RecordIndex point) const;

    /// "read", "atomic write", "user copy read", "try lock" and so on.
    std::string describe_kind(RecordIndex point) const;

    /// The context whose stack held the record's address then. Stacks are used again.
    std::optional<ContextId> stack_owner(RecordIndex record) const;

    /// The context's first point at or after `from`, and its last one before `from`.
    RecordIndex next_point(ContextId context, RecordIndex from) const;
    RecordIndex previous_point(ContextId context, RecordIndex from) const;

    /// The BATON_ARRIVE that an action's record belongs to, or no_record.
    RecordIndex arrival_before(RecordIndex action) const;

    /// The point at which the run's failure showed, or no_record.
    RecordIndex failing_point() const;

private:
    using Verdicts = std::unordered_map<RecordIndex, bool>;

    bool has_on_stack(RecordIndex point, Role role, Verdicts& calls) const;

    const Run* run_;
    const CodeMap* code_;
    /// For each record, the BATON_ENTER of the call that it is in.
    std::vector<RecordIndex> caller_;
    std::vector<RecordIndex> starts_;
    std::vector<RecordIndex> queueings_;
    bool has_tasks_ = false;
    bool is_all_admissible_ = true;
    mutable Verdicts housekeeping_calls_;
    mutable Verdicts routine_calls_;
    /// For each BATON_ENTER, the runtime's hash of its call sites. Made on first use.
    mutable std::vector<uint64_t> paths_;
};

} // namespace baton
