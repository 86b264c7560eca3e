#pragma once

#include "failure/failure.h"
#include "model/losses.h"
#include "model/semantics.h"
#include "runtime/abi.h"

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace baton {

enum class ContextId : uint16_t {
};

/// What the runtime knows a point by. It means nothing in another build.
enum class PointHash : uint64_t {
};

/// A point's place in the code with the calls that lead to it, and none of their counts. Threads
/// that do the same have the same sites. It too belongs to one build.
enum class SiteHash : uint64_t {
};

using Record = baton_record;

/// A record's place in its run.
using RecordIndex = uint32_t;
constexpr RecordIndex no_record = UINT32_MAX;

inline ContextId context_of(const Record& record) {
    return ContextId{record.context};
}

/// For a record whose value is another context.
inline ContextId other_context_of(const Record& record) {
    return ContextId{static_cast<uint16_t>(record.value)};
}

inline size_t index_of(ContextId context) {
    return static_cast<size_t>(context);
}

inline bool is_point_kind(uint64_t kind) {
    return (kind >= BATON_READ && kind <= BATON_UNLOCK) ||
           (kind >= BATON_WAIT && kind <= BATON_END) || kind == BATON_MARK || kind == BATON_CALL ||
           (kind >= BATON_QUEUE && kind <= BATON_REQUEST);
}

inline bool is_on_deferred_work(uint64_t kind) {
    return kind >= BATON_QUEUE && kind <= BATON_BEGIN;
}

inline bool is_point(const Record& record) {
    return is_point_kind(record.kind);
}

/// Whether a switch at this point only says who takes over from a context that stops anyway.
inline bool ends_turn(const Record& record) {
    return (record.kind == BATON_BLOCK || record.kind == BATON_END) &&
           (record.flags & BATON_LAST) == 0;
}

/// The kind of a point, or of the point that a BATON_ARRIVE stands before.
inline baton_record_kind access_of(const Record& record) {
    return static_cast<baton_record_kind>(record.kind == BATON_ARRIVE ? record.value : record.kind);
}

inline bool has_flag(const Record& record, baton_record_flag flag) {
    return (record.flags & flag) != 0;
}

/// Whether the executor could have stopped the context at this point.
inline bool is_admissible(const Record& point) {
    return access_of(point) == BATON_BLOCK || !has_flag(point, BATON_INADMISSIBLE);
}

/// Whether the runtime could have written this. A faulty kernel can scribble on the trace.
bool is_well_formed(const Record& record, size_t context_count);

/// "thread 1" or "work 3". Contexts of all kinds are numbered together.
std::string context_label(ContextId context, baton_context_kind kind = BATON_THREAD);
std::optional<ContextId> parse_context_label(std::string_view label);

/// The kind whose word the text starts with, if a number follows that.
std::optional<baton_context_kind> parse_context_kind(std::string_view text);

/// One execution of a test.
struct Run {
    size_t context_count = 0;
    std::vector<Record> records;
    /// Standard output and standard error, as one stream.
    std::string output;
    std::string console;
    std::optional<Failure> failure;
    /// The test said, with kselftest's exit status, that it cannot run here.
    bool skipped = false;
    Losses losses;
    /// What limits the worth of this run, in sentences that are the same for every such run.
    std::vector<std::string> notes;
    /// How long each context took, if the target knows.
    std::vector<uint64_t> durations_ns;
    /// How many of the contexts, at the end, are for tasks and deferred work. A run may lack some.
    size_t deferred_count = 0;
    Semantics semantics;

    /// For the fuzzer, and never saved. How far the test has read its input. If a kernel was asked
    /// for them: branches, which leave out some that earlier runs had, and the system calls.
    uint32_t input_read = 0;
    std::optional<std::vector<uint32_t>> branches;
    std::vector<baton_logged_call> calls;

    size_t thread_count() const { return context_count - deferred_count; }
};

/// Those that the runtime counts.
Losses losses_in(const baton_trace& trace);

/// For a run that is known to have failed.
const Failure& failure_of(const Run& run);

/// For a mark, or the BATON_ARRIVE before one. Characters that a name cannot hold become `_`.
std::string mark_name(const Run& run, RecordIndex mark);

bool was_woken_by(const Run& run, baton_cause cause);

/// Removes the records that are not well formed, and counts them as lost.
void drop_damaged_records(Run& run);

} // namespace baton
