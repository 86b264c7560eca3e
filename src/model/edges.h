#pragma once

#include "model/trace.h"

namespace baton {

/// Removes those in which a read meets a write that changes nothing, unless the run fails there.
void drop_idle_edges(const Trace& trace, std::vector<Edge>& edges);

/// The run's communication that may explain its outcome: each point with the latest one before it
/// that it conflicts with, in the order of the later points.
std::vector<Edge> find_telling_edges(const Trace& trace);

/// The last change by another context that the failing context has read, or failed at. Both ends
/// are no_record if there is none.
Edge last_met_by_failure(const Trace& trace);

/// The first `count` that end at different addresses.
std::vector<Edge> first_distinct(const Trace& trace, std::span<const Edge> edges, size_t count);

/// The hand-overs of the preemptions that a report tells of: of many, those nearest to a failure.
/// The nearest comes first.
std::vector<RecordIndex> telling_preemptions(const Trace& trace);

/// The cause that experiments have found for the run, or else the communication around its
/// preemptions.
Cause cause_of(const Trace& trace);

} // namespace baton
