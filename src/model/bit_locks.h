#pragma once

#include "model/call_tree.h"

namespace baton {

/// If the context goes to sleep at this record for a bit lock, such as a folio's, the write that
/// took the lock which is held at the trace's end. Else, or if that is in doubt, no_record.
RecordIndex bit_lock_taking(const Trace& trace, RecordIndex sleep);

/// "the lock bit of folio", for the write that took it.
std::string describe_bit_lock(const CallTree& calls, RecordIndex taking);

} // namespace baton
