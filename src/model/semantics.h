#pragma once

#include <cstdint>

namespace baton {

/// The points at which an executor can stop a context.
enum class StopPoints : uint8_t {
    All,
    WhereTasksYield,
    SystemCallsAndLocks,
    SystemCalls,
};

/// What a target declares about its runs. Analyses, strategies and reports go by these facts, and
/// never by the kind of the target. Each run carries them, and so does a saved one.
struct Semantics {
    /// One thread starts the others, and the run ends when that one exits. Otherwise all of the
    /// test's threads are there from the start, any of them can go first, and the run ends with the
    /// last.
    bool has_main_thread = false;

    /// Every wait, wake-up and ordering is in the trace. So the trace gives happens-before, and a
    /// plan can choose who takes over from any context that blocks.
    bool sees_every_wait = false;

    /// The points are in the test's own code, so a failed check follows from what was read last.
    /// Otherwise they are in the system that the test calls.
    bool traces_test_code = false;

    /// A bit that is set atomically may be a lock, on which contexts sleep with no lock call.
    bool has_bit_locks = true;

    /// One access may leave two records, as when the code announces it and then makes it.
    bool may_record_twice = true;

    StopPoints stops = StopPoints::All;

    bool operator==(const Semantics&) const = default;
};

/// Those of a program that runs as a local process. The defaults above are a kernel's.
constexpr Semantics process_semantics = {.has_main_thread = true,
                                         .sees_every_wait = true,
                                         .traces_test_code = true,
                                         .has_bit_locks = false,
                                         .may_record_twice = false};

} // namespace baton
