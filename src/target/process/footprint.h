#pragma once

#include <cstdint>
#include <sys/types.h>

namespace baton {

/// What a run takes of this machine, where it has no VM around it.
struct Footprint {
    uint64_t processes = 0;
    /// The private memory of the largest process. Forked ones share most of theirs.
    uint64_t bytes = 0;
};

/// The memory is what `ulimit -m` says, which Linux itself ignores, or else half of all there is.
Footprint largest_footprint();

/// Of a process group. It stops counting once there are too many processes.
Footprint footprint_of(pid_t group);

} // namespace baton
