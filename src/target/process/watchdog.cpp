#include "target/process/watchdog.h"

#include <algorithm>

namespace baton {
namespace {

/// The part of a run's time limit for which it may be stuck, or do nothing new.
constexpr double patience_fraction = 0.2;

/// Fewer hooks than this without anything new are a loop around slow work, and no livelock.
constexpr uint64_t livelock_pulses = 20000;

/// This part of all time counts, so that even a run that never gets a CPU comes to an end.
constexpr double least_charged_fraction = 0.02;

} // namespace

void Watchdog::charge(const Footprint& taken, double elapsed) {
    const double step = elapsed - last_elapsed_;
    const double used = taken.cpu_seconds - last_cpu_seconds_;

    now_ += taken.is_asleep ? step : std::clamp(used, least_charged_fraction * step, step);
    last_elapsed_ = elapsed;
    last_cpu_seconds_ = taken.cpu_seconds;
}

Stop Watchdog::look_at(const baton_posix_status& status, const Footprint& taken, double elapsed) {
    const Footprint most = largest_footprint();
    if (taken.processes > most.processes) {
        return Stop::Processes;
    }
    if (taken.bytes > most.bytes) {
        return Stop::Memory;
    }

    charge(taken, elapsed);
    if (status.pulse != pulse_) {
        pulse_ = status.pulse;
        pulse_time_ = now_;
    }
    if (status.novelty != novelty_) {
        novelty_ = status.novelty;
        pulse_at_novelty_ = pulse_;
        novelty_time_ = now_;
    }

    const double patience = time_out_ * patience_fraction;
    const bool is_silent = status.context_count > 1 && now_ - pulse_time_ > patience;
    if (!is_silent && now_ - novelty_time_ > patience &&
        pulse_ - pulse_at_novelty_ > livelock_pulses) {
        return Stop::Livelock;
    }

    // A child may be what it waits for, and gets all the time that there is.
    const bool is_late = now_ > time_out_;
    const bool has_child = (status.outside & BATON_OUTSIDE_CHILD) != 0 || status.process_count > 1;
    const bool may_wait = has_child && !is_late;
    if (is_silent && !may_wait && is_asleep(static_cast<pid_t>(status.pid))) {
        return Stop::Asleep;
    }
    if (is_late) {
        return is_silent ? Stop::Silent : Stop::Late;
    }
    return Stop::None;
}

} // namespace baton
