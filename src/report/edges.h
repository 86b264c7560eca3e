#pragma once

#include "model/trace.h"

namespace baton {

/// A point and the latest one before it that it conflicts with.
struct Edge {
    RecordIndex from;
    RecordIndex to;
};

/// The run's communication that may explain its outcome, in the order of the later points.
std::vector<Edge> find_telling_edges(const Trace& trace);

} // namespace baton
