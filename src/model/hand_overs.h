#pragma once

#include "model/call_tree.h"

#include <string>

namespace baton {

/// What the source calls the lock or word at this address, going by the trace.
std::string describe_obstacle(const CallTree& calls, uint64_t address);

/// What a context that gave up the baton did: "waits for files->file_lock", "sleeps in pipe_read".
std::string describe_hand_over(const CallTree& calls, RecordIndex hand_over);

/// The innermost function around a record that is more than a way to wait.
std::string function_around(const CallTree& calls, RecordIndex record);

} // namespace baton
