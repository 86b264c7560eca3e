#pragma once

// The forms of a line of a stack, in the reports that users have.

#include "failure/given_report.h"

#include <optional>

namespace baton {

std::optional<GivenReport::Frame> read_frame(std::string_view line);

/// Whether the frame only reports, helps, enters the kernel or starts a thread.
bool is_plumbing(const GivenReport::Frame& frame, bool in_kernel);

} // namespace baton
