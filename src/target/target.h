#pragma once

#include "config/settings.h"
#include "model/code_map.h"
#include "model/race_filter.h"
#include "schedule/plan.h"
#include "support/error.h"

namespace baton {

enum class InputChange : uint8_t {
    /// The test is to do much the same, so plans stay valid.
    Slight,
    /// What earlier runs have shown of the test no longer holds.
    Whole,
};

/// The kernel under test, and the code that it was built from.
struct KernelVersion {
    std::string name;
    std::string release;
    /// Empty unless the source was a git checkout, and whether that had changes of its own.
    std::string commit;
    bool dirty = false;
    size_t patch_count = 0;
    bool source_gone = false;
    /// Whether its VM ran under KVM, and was not emulated.
    bool uses_kvm = false;
};

/// What a target says about itself, and about how it has made its runs so far.
struct TargetInfo {
    /// Each of its runs has the same.
    Semantics semantics;
    /// Whether a run goes on by itself, so that prefetch() saves time.
    bool can_prefetch = false;
    /// Equal for targets whose code has the same addresses.
    std::string build_identity;

    /// Executions that were no run of their own: they only prepared one.
    uint64_t warm_ups = 0;
    /// "reset", "fork" or "snapshot", and why it is not the fastest, if it is not.
    std::string isolation;
    std::string isolation_reason;
    /// The title of a failure in a warm-up, if there was one.
    std::string warm_up_failure;
    std::optional<KernelVersion> kernel;
    Executor executor = Executor::None;
    /// Only for a program on a kernel: the bounds that it was given, or turned out to need.
    std::optional<ProgramBounds> program;
    /// Not 0 if the test turned out to need another start of its clock.
    uint32_t clock_start = 0;

    /// What a schedule has to say, so that it is run in the same way.
    Settings complete(Settings settings) const {
        settings.on_kernel = program.has_value();
        settings.bounds = program.value_or(ProgramBounds());
        settings.clock_start = clock_start != 0 ? clock_start : settings.clock_start;
        return settings;
    }
};

/// What executes plans for one test. The code above it does not know which kind it has.
class Target {
public:
    virtual ~Target() = default;

    /// A failure of the test is part of the run. An Error means that there was no run to be had.
    virtual Run execute(const Plan& plan) = 0;

    /// May start a run, which execute() then only has to wait for. Any other plan drops it.
    virtual void prefetch(const Plan& /*plan*/) {}

    /// Makes the next run independent of all earlier ones.
    virtual void start_afresh() = 0;

    /// At the end of a search: whether runs still start as the first did. The result is no run of
    /// the test. It has the loss and the notes if they do not.
    virtual Run check_start() { return {}; }

    /// What the test is to get from baton_input() in all further runs.
    virtual void set_input(const std::string& /*bytes*/, InputChange /*change*/) {
        throw broken("this target takes no input");
    }

    /// Makes one run under gdb, on Baton's own terminal.
    virtual void debug(const Plan& /*plan*/) {
        throw bad_input("only a local process can be run under gdb", "Leave --gdb out.");
    }

    virtual const RaceFilter& race_filter() const {
        static const RaceFilter admits_all;
        return admits_all;
    }

    /// Changes that filter's `fails_runs`.
    virtual void set_fails_on_races(bool /*fails*/) {}

    virtual const CodeMap& code() const = 0;
    virtual TargetInfo info() const = 0;
};

} // namespace baton
