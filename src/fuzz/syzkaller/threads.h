// Makes a race of a program whose calls stand in one row.

#pragma once

#include "fuzz/syzkaller/program_file.h"
#include "model/trace.h"

namespace baton::fuzz {

/// The numbers of the calls that the program does not wait for, from 1 and in order. A call that
/// is there twice also races with a copy of itself.
using AsyncCalls = std::vector<size_t>;

/// The calls before the first async one are the set-up. Each async call ends a thread, and the next
/// call begins one. If that makes only one thread, the other closes the descriptors.
Program in_threads(const ProgramFile& file, const AsyncCalls& async);

/// How each call ended when they ran one after another, as an errno. It is -1 for one that did not.
std::vector<int> errors_of_trial(const Run& trial, size_t call_count);

/// The ways to race the program, the most promising first. If it marks no call as async, they come
/// from the calls that communicated in that trial. A call that blocked there is always async.
std::vector<AsyncCalls> find_races(const ProgramFile& file, const Trace& trial);

} // namespace baton::fuzz
