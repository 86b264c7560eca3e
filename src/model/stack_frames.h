// Uses of a stack frame by another thread than its own.
//
// A frame's memory is used again at once, so an address does not say which frame was meant. But a
// thread can only learn of a frame after that has begun, and so after all earlier frames in its
// place have returned. A use that such a return does not happen before is of the frame that is
// gone.

#pragma once

#include "model/trace.h"

namespace baton {

/// Uses of another thread's frames, and the returns that follow them, which a search has to try the
/// other way round. They are sorted.
std::vector<RecordIndex> find_frame_conflicts(const Run& run);

std::optional<Failure> find_use_after_return(const Run& run, const CodeMap& code);

} // namespace baton
