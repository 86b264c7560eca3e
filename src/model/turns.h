#pragma once

#include "model/run.h"

#include <span>

namespace baton {

/// The records that one context makes between taking the baton and passing it on.
struct Turn {
    ContextId context;
    RecordIndex begin;
    RecordIndex end;
    /// Why it ended. If the run ended first, that is None, and its last record is no hand-over.
    Reason reason = Reason::None;
    /// The record that let the context run again afterwards, if the trace has one.
    RecordIndex woken = no_record;

    RecordIndex last() const { return end - 1; }
};

/// The turns of a run, in their order.
class Turns {
public:
    explicit Turns(const Run& run);

    std::span<const Turn> all() const { return turns_; }
    size_t number_of(const Turn& turn) const { return static_cast<size_t>(&turn - turns_.data()); }
    size_t count(Reason reason) const;

    /// The turn that has this record.
    const Turn& at(RecordIndex record) const;

    /// The context's first turn that begins after the record, and its last that does not. Or null.
    const Turn* next_of(ContextId context, RecordIndex record) const;
    const Turn* latest_of(ContextId context, RecordIndex record) const;

    /// The context's last turn whose hand-over is before the record, or null.
    const Turn* last_stop_of(ContextId context, RecordIndex record) const;

    /// Whether it is a constraint that keeps the context from running just before the record.
    bool is_held_back(ContextId context, RecordIndex record) const;

    /// Whether the context that a switch has let in then had to wait, given the switch's Action.
    bool blocks_after(RecordIndex action) const;

private:
    /// How many of the context's turns begin at or before the record.
    size_t count_up_to(ContextId context, RecordIndex record) const;

    std::vector<Turn> turns_;
    std::vector<std::vector<uint32_t>> numbers_by_context_;
};

} // namespace baton
