#pragma once

#include "support/process.h"
#include "target/output_capture.h"
#include "target/process/mailbox.h"
#include "target/process/watchdog.h"

#include <csignal>
#include <memory>
#include <sys/wait.h>

namespace baton {

struct Execution {
    int wait_status = 0;
    CapturedOutput output;
    Stop stop = Stop::None;
    /// Whether the machine stood still in the middle of it.
    bool was_paused = false;

    /// A run may end by itself just as the host has had enough.
    bool was_killed() const {
        return stop != Stop::None && WIFSIGNALED(wait_status) && WTERMSIG(wait_status) == SIGKILL;
    }
};

/// A program that waits before its constructors, and forks a run from there on request.
class ForkServer {
public:
    /// `command` is the program with its arguments. One that does not get that far is bad input.
    ForkServer(Command command, ProgramMailbox& mailbox, double time_out);

    /// Runs the plan that is in the mailbox. The pattern may be null.
    Execution run(const OutputPattern* pattern);

private:
    Execution watch_run(const OutputPattern* pattern);

    /// Takes in output for a moment. Returns whether the server has answered.
    bool await_answer(Execution& execution);
    bool take_output();
    void end_run(Execution& execution);
    void keep_near();

    ProgramMailbox& mailbox_;
    double time_out_;
    std::string name_;
    Descriptor socket_;
    Descriptor output_;
    /// Of the current run.
    OutputCapture capture_;
    std::unique_ptr<Child> child_;
    /// The one CPU that the server may use, or -1.
    int cpu_ = -1;
};

/// Has a command's program make runs from this mailbox; with a socket of -1, a single one.
void connect_to(Command& command, const ProgramMailbox& mailbox, int socket);

} // namespace baton
