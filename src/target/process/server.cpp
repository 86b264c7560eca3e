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

/// The part of a run's time limit for which it may be stuck, or do nothing new.
constexpr double patience_fraction = 0.2;

/// Fewer hooks than this without anything new are a loop around slow work, and no livelock.
constexpr uint64_t livelock_pulses = 20000;

/// How long a run has to describe its threads before it is killed.
constexpr double grace_seconds = 2;

std::vector<pid_t> threads_of(pid_t process) {
    std::vector<pid_t> threads;
    std::error_code gone;
    for (fs::directory_iterator task(fmt::format("/proc/{}/task", process), gone), end;
         !gone && task != end; task.increment(gone)) {
        threads.push_back(std::stoi(task->path().filename()));
    }
    return threads;
}

bool is_asleep(pid_t process) {
    for (const pid_t thread : threads_of(process)) {
        const std::string stat =
            try_read_file(fmt::format("/proc/{}/task/{}/stat", process, thread)).value_or("");
        const size_t name_end = stat.rfind(") ");
        if (name_end != std::string::npos && stat[name_end + 2] != 'S' &&
            stat[name_end + 2] != 'Z') {
            return false;
        }
    }
    return true;
}

/// The run is the server's only child. The mailbox is not trusted with whom to send signals to.
pid_t run_of(pid_t server, pid_t claimed) {
    const std::string stat = try_read_file(fmt::format("/proc/{}/stat", claimed)).value_or("");
    const std::vector<std::string_view> fields =
        split(std::string_view(stat).substr(stat.rfind(')') + 1), ' ');
    return fields.size() > 2 && fields[2] == std::to_string(server) ? claimed : 0;
}

/// Decides when a run has had long enough.
class Watchdog {
public:
    explicit Watchdog(double time_out) : time_out_(time_out) {}

    /// `now` is the time since the run's start.
    Stop look_at(const baton_posix_status& status, double now) {
        if (const Stop stop = look_at_footprint(status, now); stop != Stop::None) {
            return stop;
        }

        const double patience = time_out_ * patience_fraction;
        if (status.pulse != pulse_) {
            pulse_ = status.pulse;
            pulse_time_ = now;
        }
        if (status.novelty != novelty_) {
            novelty_ = status.novelty;
            pulse_at_novelty_ = pulse_;
            novelty_time_ = now;
        }

        const bool is_silent = status.context_count > 1 && now - pulse_time_ > patience;
        if (!is_silent && now - novelty_time_ > patience &&
            pulse_ - pulse_at_novelty_ > livelock_pulses) {
            return Stop::Livelock;
        }

        // A child may be what it waits for, and gets all the time that there is.
        const bool is_late = now > time_out_;
        const bool has_child =
            (status.outside & BATON_OUTSIDE_CHILD) != 0 || status.process_count > 1;
        const bool may_wait = has_child && !is_late;
        if (is_silent && !may_wait && is_asleep(static_cast<pid_t>(status.pid))) {
            return Stop::Asleep;
        }
        if (is_late) {
            return is_silent ? Stop::Silent : Stop::Late;
        }
        return Stop::None;
    }

private:
    Stop look_at_footprint(const baton_posix_status& status, double now) {
        if (status.pid == 0 || (now - footprint_time_) * 1000 < look_interval_ms) {
            return Stop::None;
        }

        const Footprint taken = footprint_of(static_cast<pid_t>(status.pid));
        const Footprint most = largest_footprint();
        footprint_time_ = now;
        if (taken.processes > most.processes) {
            return Stop::Processes;
        }
        return taken.bytes > most.bytes ? Stop::Memory : Stop::None;
    }

    double time_out_;
    uint64_t pulse_ = 0;
    uint64_t novelty_ = 0;
    uint64_t pulse_at_novelty_ = 0;
    double pulse_time_ = 0;
    double novelty_time_ = 0;
    double footprint_time_ = 0;
};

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

    for (;;) {
        const bool has_answered = await_answer(execution);
        const double now = time.seconds();
        execution.was_paused = time.was_paused();
        if (has_answered) {
            return execution;
        }

        execution.stop = watchdog.look_at(mailbox_->status, now);
        if (execution.stop != Stop::None) {
            end_run(execution);
            return execution;
        }
    }
}

} // namespace baton
