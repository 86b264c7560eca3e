#include "target/kernel/session/exit_status.h"

#include "failure/process_failure.h"

#include <csignal>
#include <sys/wait.h>

namespace baton {
namespace {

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

} // namespace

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

bool is_crash_of_reproducer(int wait_status) {
    return WIFSIGNALED(wait_status) || WEXITSTATUS(wait_status) == SIGSEGV ||
           WEXITSTATUS(wait_status) == SIGBUS;
}

} // namespace baton
