#pragma once

#include "failure/failure.h"

#include <optional>
#include <string_view>

namespace baton {

/// Why a process that has ended failed, unless it exited with 0. `output` is what it printed, with
/// its standard error, and may hold anything at all; the title and the report are safe to print.
std::optional<Failure> read_process_failure(int wait_status, std::string_view output);

/// The exit status by which a kselftest asks to be skipped.
constexpr int skip_status = 4;

bool is_skip(int wait_status);

/// The line of a test's output that says why it gave up. That is the last, except that LTP's tests
/// mark theirs, and end with a summary.
std::string_view reason_for_exit(std::string_view output);

} // namespace baton
