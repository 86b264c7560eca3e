#pragma once

#include "runtime/posix/mailbox.h"
#include "target/process/footprint.h"

namespace baton {

/// Why the host ended a run.
enum class Stop : uint8_t {
    None,
    /// It keeps running and does nothing new.
    Livelock,
    /// The baton's holder sleeps, or runs, where the runtime does not see it.
    Asleep,
    Silent,
    /// It took too long.
    Late,
    /// It went beyond largest_footprint().
    Memory,
    Processes,
};

/// Decides when a run has had long enough. Time in which it waits for a CPU or a disk hardly
/// counts, so a busy machine makes no hang.
class Watchdog {
public:
    explicit Watchdog(double time_out) : time_out_(time_out) {}

    /// `elapsed` is the time since the run's start.
    Stop look_at(const baton_posix_status& status, const Footprint& taken, double elapsed);

private:
    void charge(const Footprint& taken, double elapsed);

    double time_out_;
    /// The time that counts. The other times below are readings of it.
    double now_ = 0;
    double pulse_time_ = 0;
    double novelty_time_ = 0;

    double last_elapsed_ = 0;
    double last_cpu_seconds_ = 0;
    uint64_t pulse_ = 0;
    uint64_t novelty_ = 0;
    uint64_t pulse_at_novelty_ = 0;
};

} // namespace baton
