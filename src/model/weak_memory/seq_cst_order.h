#pragma once

#include "model/weak_memory/atomic_history.h"

namespace baton {

/// C++20 asks for one total order of all seq_cst operations and fences that agrees with
/// happens-before and with coherence. This returns the highest rank on the location that the
/// history's next access has to follow for such an order to exist, or 0.
///
/// Operations before the record `oldest` are of no interest. `steps` counts the work.
uint32_t rank_seen_through_seq_cst(AtomicHistory& history, ContextId context, bool is_seq_cst,
                                   LocationIndex location, RecordIndex oldest, uint64_t& steps);

} // namespace baton
