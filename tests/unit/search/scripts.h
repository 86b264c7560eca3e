#pragma once

#include "fixtures/toy_machine.h"

#include <set>

namespace baton {

/// One point of a generated thread.
struct Instruction {
    enum class Kind : uint8_t {
        /// Prints the word, and skips `operand` instructions if it is odd.
        Read,
        /// Writes `operand` plus the thread's last reading.
        Write,
        Lock,
        SharedLock,
        /// Prints whether it got the lock, and skips `operand` instructions if not.
        TryLock,
        Unlock,
    };

    Kind kind;
    unsigned object;
    unsigned operand = 0;
};

using Script = std::vector<std::vector<Instruction>>;

/// Locks are nested in one order, so there is no deadlock.
Script generate_script(unsigned seed, unsigned threads, unsigned locks);

std::string to_string(const Script& script);

ToyProgram toy_for(const Script& script, unsigned lock_flags);

/// The outputs of all schedules within the bound, from an interpreter that shares nothing with
/// Baton's core or search.
std::set<std::string> enumerate_outputs(const Script& script, unsigned preemptions);

} // namespace baton
