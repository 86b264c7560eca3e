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

/// The point at which a thread carries out an instruction of this kind on this object for the
/// `count`th time. All ways to take a lock count together.
struct ScriptPoint {
    size_t thread;
    Instruction::Kind kind;
    unsigned object;
    unsigned count;
};

/// The point of an instruction, in a run that skips none.
ScriptPoint point_at(const Script& script, size_t thread, size_t place);

/// The name that it has in toy_for()'s program.
std::string name_of(const ScriptPoint& point);

using ScriptConstraint = std::pair<ScriptPoint, ScriptPoint>;

/// Whether any schedule has both points of every pair, and in that order. It too uses only the
/// interpreter.
bool can_meet(const Script& script, const std::vector<ScriptConstraint>& constraints);

} // namespace baton
