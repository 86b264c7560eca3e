#pragma once

#include "model/call_tree.h"

#include <string>

namespace baton {

/// The hand-over that ends the turn which the switch recorded at `action` begins, or no_record.
RecordIndex end_of_turn(const Trace& trace, RecordIndex action);

/// Whether the context gave up the baton because it could not go on.
bool is_blocking(const Record& hand_over);

/// What the source calls the lock or word at this address, going by the trace.
std::string describe_obstacle(const CallTree& calls, uint64_t address);

/// What a context that gave up the baton did: "waits for files->file_lock", "sleeps in pipe_read".
std::string describe_hand_over(const CallTree& calls, RecordIndex hand_over);

/// The innermost function around a record that is more than a way to wait.
std::string function_around(const CallTree& calls, RecordIndex record);

} // namespace baton
