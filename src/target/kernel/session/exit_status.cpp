#include "target/kernel/session/exit_status.h"

#include "failure/process_failure.h"
#include "support/text.h"

#include <algorithm>
#include <array>
#include <csignal>
#include <fmt/core.h>
#include <sys/syscall.h>
#include <sys/wait.h>

namespace baton {
namespace {

enum class ExitMeaning : uint8_t {
    Passed,
    Skipped,
    Failed,
    /// It could not do what it is for. That need not be the kernel's fault.
    GaveUp,
};

/// The status of an LTP test has a bit for each kind of result. 1 is for a failed check.
ExitMeaning meaning_in_ltp(unsigned status) {
    constexpr unsigned broken = 2;
    constexpr unsigned warned = 4;
    constexpr unsigned not_configured = 32;

    if ((status & ~(broken | warned | not_configured)) != 0) {
        return ExitMeaning::Failed;
    }
    if ((status & broken) != 0) {
        return ExitMeaning::GaveUp;
    }
    return (status & not_configured) != 0 ? ExitMeaning::Skipped : ExitMeaning::Passed;
}

ExitMeaning meaning_of(int wait_status, std::optional<Framework> framework) {
    if (wait_status == 0) {
        return ExitMeaning::Passed;
    }

    // A reproducer checks nothing. Only the kernel's report can fail it.
    if (framework == Framework::Syzkaller) {
        return ExitMeaning::GaveUp;
    }
    if (framework == Framework::Ltp && WIFEXITED(wait_status)) {
        return meaning_in_ltp(WEXITSTATUS(wait_status));
    }
    return is_skip(wait_status) ? ExitMeaning::Skipped : ExitMeaning::Failed;
}

/// Its handler of faults exits with the signal's number.
bool is_crash_of_reproducer(int wait_status) {
    return WIFSIGNALED(wait_status) || WEXITSTATUS(wait_status) == SIGSEGV ||
           WEXITSTATUS(wait_status) == SIGBUS;
}

bool has_set_priority(const baton_mailbox& mailbox) {
    return std::ranges::any_of(std::array{SYS_setpriority, SYS_sched_setattr}, [&](int number) {
        return (mailbox.syscalls[number / 64] >> number % 64 & 1) != 0;
    });
}

} // namespace

void read_exit_status(const baton_mailbox& mailbox, const GuestTest& test, Attempt& attempt) {
    const baton_findings& findings = mailbox.findings;
    const bool is_reproducer = test.framework == Framework::Syzkaller;
    const bool is_past_set_up = findings.is_past_set_up != 0;
    const bool was_cut = findings.cut == BATON_CUT_ALL || findings.cut == BATON_CUT_SLEEPERS;
    const bool died_of_cut =
        was_cut && WIFSIGNALED(mailbox.wait_status) && WTERMSIG(mailbox.wait_status) == SIGKILL;

    // Generated calls are free to kill their process.
    const int status = died_of_cut || test.makes_calls ? 0 : mailbox.wait_status;
    const ExitMeaning meaning = meaning_of(status, test.framework);

    Run& run = attempt.run;
    run.skipped = meaning == ExitMeaning::Skipped;
    run.losses.early_exits = status == 0 && attempt.phase < BATON_PHASE_END ? 1 : 0;
    run.losses.stuck_in_set_up = was_cut && !is_past_set_up ? 1 : 0;
    attempt.gave_up = meaning == ExitMeaning::GaveUp && !(is_reproducer && is_past_set_up);
    if (attempt.gave_up || meaning == ExitMeaning::Failed) {
        run.failure = read_process_failure(status, run.output);
    }

    if (is_reproducer && !was_cut && is_crash_of_reproducer(findings.root_status)) {
        run.losses.early_exits = 1;
        run.notes.emplace_back(
            "The reproducer died of a signal, so its later calls were not made.");
    }
    if (test.framework == Framework::Ltp && run.failure && has_set_priority(mailbox)) {
        run.failure.reset();
        run.losses.lost_control = 1;
        run.notes.emplace_back("The test failed after it had set a priority, which means nothing "
                               "while Baton decides who runs.");
    }
}

void excuse_giving_up(const GuestTest& test, bool gives_up_in_plain_order, Attempt& attempt) {
    Run& run = attempt.run;
    if (attempt.gave_up && run.failure &&
        (gives_up_in_plain_order || test.framework == Framework::Syzkaller)) {
        run.notes.push_back(fmt::format("The program gave up with {}: {}", run.failure->title,
                                        printable(reason_for_exit(run.output))));
        run.failure.reset();
        run.losses.stuck_in_set_up = 1;
    }
}

} // namespace baton
