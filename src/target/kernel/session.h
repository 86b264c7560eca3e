#pragma once

#include "schedule/plan.h"
#include "target/kernel/guest_test.h"
#include "target/kernel/snapshot.h"
#include "target/kernel/work_keys.h"
#include "target/running_time.h"
#include "trace/code_map.h"

namespace baton {

/// What came of one request to the guest.
struct Attempt {
    Run run;
    /// How far the guest got.
    baton_phase phase = BATON_PHASE_IDLE;
    /// The kernel reported the failure, and not the test's process.
    bool kernel_failed = false;
    /// Why the test's process cannot be reset, if the guest found that.
    std::string fork_reason;
    /// Whether the VM is fit for another run.
    bool reusable = false;
    bool timed_out = false;
    /// The machine stood still during the run, so the guest's clock has jumped.
    bool was_paused = false;
    /// The failure that the output makes of the run, if it has no other.
    std::optional<Failure> output_match;
    /// The tasks that the test started, and the laps that they began after their first.
    uint64_t tasks = 0;
    uint64_t laps = 0;

    bool failed_in_setup() const {
        return run.failure && !kernel_failed && phase < BATON_PHASE_THREADS;
    }
};

struct Request {
    const Settings& settings;
    bool must_fork = false;
    double time_out = 0;
    /// How long the run may wait for long timers, on top of the time-out.
    double timer_allowance = 0;
    /// May be null.
    const OutputPattern* pattern = nullptr;
    uint64_t record_limit = 0;
    baton_program program = {};
    /// Time out as soon as a program's laps have started more tasks than can be followed.
    bool is_trial = false;
    std::string_view input;
    bool covers = false;
    bool logs_calls = false;
};

/// One VM with one test in it, from the snapshot until a run spoils it.
class Session {
public:
    /// The test's files have to include the libraries that the guest lacks.
    Session(Snapshot& snapshot, const GuestTest& test, const CodeMap& code);

    /// Optional. run() has to follow, with the same plan.
    void begin(const Plan& plan, const Request& request, WorkKeys& keys);
    bool has_begun() const { return begun_.has_value(); }
    bool has_begun_another(const Plan& plan) const { return begun_ && *begun_ != plan; }

    Attempt run(const Plan& plan, const Request& request, WorkKeys& keys);

    uint32_t requests() const { return requests_; }

private:
    enum class Ending : uint8_t {
        Replied,
        Reset,
        Stalled,
        TimedOut,
        /// Its time was up while it waited for a long timer.
        Unfinished,
    };

    void send(const Plan& plan, const Request& request);
    Ending await_reply(const Request& request, WorkKeys& keys, RunningTime& time);
    bool sleeps_in_cycle(uint64_t record_count, WorkKeys& keys) const;
    void note_function(Run& run, uint64_t function, std::string_view fate) const;
    Run collect(const Request& request, WorkKeys& keys);
    void check_reply() const;
    void read_reply(Attempt& attempt) const;
    Failure hang(const Attempt& attempt, double time_out) const;

    const GuestTest& test_;
    const CodeMap& code_;
    SharedRam shared_;
    std::unique_ptr<Qemu> qemu_;
    uint32_t requests_ = 0;
    std::optional<Plan> begun_;
    /// How many keys the current run was given.
    size_t known_keys_ = 0;
    OutputCapture output_;
    Stopwatch since_last_run_;
};

} // namespace baton
