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

void check_interrupt() {
    if (noted_signal != 0) {
        throw Interrupted();
    }
}

void exit_by_interrupt() {
    std::fflush(nullptr);
    std::raise(noted_signal);
    _exit(128 + noted_signal);
}

} // namespace baton
