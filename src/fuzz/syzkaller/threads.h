// Makes a race of a program whose calls stand in one row.

#pragma once

#include "fuzz/syzkaller/program_file.h"
#include "model/trace.h"

namespace baton::fuzz {

/// The numbers of the calls that the program does not wait for, from 1 and in order. A call that
/// is there twice also races with a copy of itself.
using AsyncCalls = std::vector<size_t>;

/// As the last of them, it makes the program's end a part of the race.
constexpr size_t end_of_program = SIZE_MAX;
constexpr std::string_view word_for_end = "end";

/// As --async takes them.
std::vector<std::string> words_for(const AsyncCalls& async);

/// The calls before the first async one are the set-up. Each async call ends a thread, and the next
/// call begins one. If that makes only one thread, a second closes the descriptors. An end that is
/// part of the race waits for all threads instead, and then closes and unmounts.
Program in_threads(const ProgramFile& file, const AsyncCalls& async);

/// How each call ended when they ran one after another, as an errno. It is -1 for one that did not.
std::vector<int> errors_of_trial(const Run& trial, size_t call_count);

/// The ways to race the program, the most promising first. If it marks no call as async, they come
/// from the calls that communicated in that trial. A call that blocked there is always async,
/// and one that slept for a timer is so in the first. The last has the end in it.
std::vector<AsyncCalls> find_races(const ProgramFile& file, const Trace& trial);

} // namespace baton::fuzz
