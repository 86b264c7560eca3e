#pragma once

#include "trace/trace.h"

namespace baton::fuzz {

/// A pair of instructions that touch the same bytes, one at least to write or free them. It is a
/// hash of the two, below `kind_count`.
using PairKind = uint32_t;
constexpr PairKind kind_count = 1 << 22;

/// Two calls of a program that communicate through an object. They are one and the same if a call
/// changes an object that it has not made, as a second such call would meet it there.
struct Meeting {
    size_t first = 0;
    size_t second = 0;
    /// Sorted.
    std::vector<PairKind> kinds;
};

/// For a run in which a mark comes before each of `call_count` calls. Deferred work counts as part
/// of the call that queued it.
std::vector<Meeting> find_meetings(const Trace& trace, size_t call_count);

} // namespace baton::fuzz
