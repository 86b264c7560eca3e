#include "support/interrupt.h"

#include <atomic>
#include <csignal>
#include <cstdio>
#include <initializer_list>
#include <unistd.h>

namespace baton {
namespace {

// A signal handler has nowhere else to write.
std::atomic<int> noted_signal = 0;
std::atomic<bool> is_work_stopped = false;

void note_signal(int number) {
    noted_signal = number;
}

} // namespace

void catch_interrupts() {
    struct sigaction action = {};
    action.sa_handler = note_signal;
    action.sa_flags = static_cast<int>(SA_RESETHAND);

    for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
        struct sigaction inherited = {};
        sigaction(number, nullptr, &inherited);
        if (inherited.sa_handler != SIG_IGN) {
            sigaction(number, &action, nullptr);
        }
    }
}

void check_signals() {
    if (noted_signal != 0) {
        throw Interrupted();
    }
}

void check_interrupt() {
    check_signals();
    if (is_work_stopped) {
        throw Interrupted();
    }
}

void set_work_stopped(bool is_stopped) {
    is_work_stopped = is_stopped;
}

void exit_by_interrupt() {
    std::fflush(nullptr);
    std::raise(noted_signal);
    _exit(128 + noted_signal);
}

} // namespace baton
