#include "target/process/server.h"

#include "support/error.h"
#include "support/interrupt.h"
#include "support/text.h"
#include "target/process/footprint.h"
#include "target/running_time.h"

#include <array>
#include <csignal>
#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sched.h>
#include <sys/socket.h>
#include <unistd.h>

namespace baton {
namespace {

constexpr int look_interval_ms = 50;

/// How long a run has to describe its threads before it is killed.
constexpr double grace_seconds = 2;

/// The run is the server's only child. The mailbox is not trusted with whom to send signals to.
pid_t run_of(pid_t server, pid_t claimed) {
    const std::string stat = try_read_file(fmt::format("/proc/{}/stat", claimed)).value_or("");
    const std::vector<std::string_view> fields =
        split(std::string_view(stat).substr(stat.rfind(')') + 1), ' ');
    return fields.size() > 2 && fields[2] == std::to_string(server) ? claimed : 0;
}

} // namespace

void connect_to(Command& command, const ProgramMailbox& mailbox, int socket) {
    command.environment.push_back(
        fmt::format("{}={},{}", BATON_POSIX_VARIABLE, mailbox.descriptor(), socket));
    command.inherited.push_back(mailbox.descriptor());
    if (socket >= 0) {
        command.inherited.push_back(socket);
    }
}

ForkServer::ForkServer(Command command, ProgramMailbox& mailbox, double time_out)
    : mailbox_(mailbox), time_out_(time_out), name_(command.arguments.front()) {
    std::array<int, 2> ends = {};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
        throw system_failure("create a socket");
    }
    socket_ = Descriptor(ends[0]);

    // Binding each symbol anew in every run would take longer than the run.
    command.environment.emplace_back("LD_BIND_NOW=1");
    command.orphan_signal = SIGTERM;
    command.fixed_addresses = true;
    {
        const Descriptor other_end(ends[1]);
        Pipe output = make_pipe();
        connect_to(command, mailbox, other_end.get());
        child_ = std::make_unique<Child>(command, output.writer);
        output_ = std::move(output.reader);
    }
    fcntl(output_.get(), F_SETFL, O_NONBLOCK);

    Execution start;
    for (RunningTime watch; !await_answer(start);) {
        if (watch.seconds() > time_out_) {
            kill(-child_->pid(), SIGKILL);
            throw bad_input(
                fmt::format("{} did not get to its own code within {:g} s", name_, time_out_),
                "If its libraries take that long to start, raise --run-timeout.");
        }
    }
}

bool ForkServer::take_output() {
    std::array<char, 65536> buffer;
    const ssize_t count = read(output_.get(), buffer.data(), buffer.size());
    if (count > 0) {
        capture_.append({buffer.data(), static_cast<size_t>(count)});
    }
    return count > 0;
}

bool ForkServer::await_answer(Execution& execution) {
    std::array<pollfd, 2> sources = {pollfd{socket_.get(), POLLIN}, pollfd{output_.get(), POLLIN}};
    poll(sources.data(), sources.size(), look_interval_ms);
    check_interrupt();

    if (sources[0].revents == 0) {
        if (sources[1].revents != 0) {
            take_output();
        }
        return false;
    }

    // A process that left the run's group may write for ever, and the pipe holds only so much.
    for (int reads = 0; reads < 32 && take_output(); ++reads) {
    }

    execution.output = std::exchange(capture_, OutputCapture()).finish();

    int& answer = execution.wait_status;
    if (recv(socket_.get(), &answer, sizeof answer, MSG_WAITALL) != sizeof answer) {
        const std::string said = indent(printable(last_lines(execution.output.text, 10)), "  ");
        if (mailbox_.module_count() == 0) {
            throw bad_input(fmt::format("{} ended before it got to its own code\n{}", name_, said),
                            "Check that it runs outside Baton.");
        }
        throw broken(
            fmt::format("the process from which runs of {} are forked has ended\n{}", name_, said),
            "Check that nothing kills it, and that the machine has memory to spare.");
    }
    return true;
}

void ForkServer::end_run(Execution& execution) {
    const pid_t run = run_of(child_->pid(), static_cast<pid_t>(mailbox_->status.pid));
    if (run != 0 && (execution.stop == Stop::Memory || execution.stop == Stop::Processes)) {
        kill(-run, SIGKILL);
    }
    mailbox_->status.stop = 1;

    if (run != 0 && (execution.stop == Stop::Asleep || execution.stop == Stop::Silent ||
                     mailbox_->status.context_count == 1)) {
        for (const pid_t thread : threads_of(run)) {
            tgkill(run, thread, BATON_STOP_SIGNAL);
        }
    }

    const double grace = mailbox_->status.context_count == 0 ? 0 : grace_seconds;
    for (RunningTime watch; !await_answer(execution);) {
        if (watch.seconds() > grace && run != 0) {
            kill(run, SIGKILL);
        }
        if (watch.seconds() > time_out_ + grace_seconds) {
            throw broken(fmt::format("a run of {} cannot be ended", name_));
        }
    }
}

/// A controlled run keeps to the CPU that it starts on. The system would often choose one that
/// another job's run has, whereas this thread's is about to be free.
void ForkServer::keep_near() {
    const int cpu = mailbox_->plan.policy == BATON_POLICY_UNCONTROLLED ? -1 : sched_getcpu();
    if (std::exchange(cpu_, cpu) == cpu) {
        return;
    }

    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    if (cpu < 0) {
        sched_getaffinity(0, sizeof cpus, &cpus);
    } else {
        CPU_SET(cpu, &cpus);
    }
    sched_setaffinity(child_->pid(), sizeof cpus, &cpus);
}

Execution ForkServer::run(const OutputPattern* pattern) {
    try {
        return watch_run(pattern);
    } catch (const Interrupted&) {
        // It must not change more files once they have been put back.
        if (const pid_t run = run_of(child_->pid(), static_cast<pid_t>(mailbox_->status.pid))) {
            kill(-run, SIGKILL);
        }
        throw;
    }
}

Execution ForkServer::watch_run(const OutputPattern* pattern) {
    Execution execution;
    Watchdog watchdog(time_out_);
    RunningTime time;
    capture_ = OutputCapture(pattern);
    keep_near();
    send(socket_.get(), "r", 1, MSG_NOSIGNAL);

    for (double last_look = 0;;) {
        const bool has_answered = await_answer(execution);
        const double now = time.seconds();
        execution.was_paused = time.was_paused();
        if (has_answered) {
            return execution;
        }

        // A run that prints a lot gets here far more often than it needs a look.
        if ((now - last_look) * 1000 < look_interval_ms) {
            continue;
        }

        const auto run = static_cast<pid_t>(mailbox_->status.pid);
        last_look = now;
        execution.stop =
            watchdog.look_at(mailbox_->status, run == 0 ? Footprint() : footprint_of(run), now);
        if (execution.stop != Stop::None) {
            end_run(execution);
            return execution;
        }
    }
}

} // namespace baton
