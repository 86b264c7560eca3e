#pragma once

#include <exception>

namespace baton {

/// Unwinds the stack after Ctrl-C, so that children are ended and temporary files removed.
struct Interrupted : std::exception {
    const char* what() const noexcept override { return "interrupted"; }
};

/// From now on SIGINT, SIGTERM and SIGHUP are noted. The same signal again ends the process.
void catch_interrupts();

/// Throws Interrupted if such a signal has arrived. Every loop that waits calls it.
void check_interrupt();

/// While this is set, check_interrupt() throws too. It is how a user interface stops its work.
void set_work_stopped(bool is_stopped);

/// For that interface's own loop: only a signal counts.
void check_signals();

/// Ends the process by the signal that was noted, as the shell expects.
[[noreturn]] void exit_by_interrupt();

} // namespace baton
