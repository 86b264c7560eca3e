#pragma once

// The forms of a line of a stack, in the reports that users have. Any text may come before a frame.

#include "failure/given_headers.h"

#include <optional>

namespace baton {

struct FoundFrame {
    GivenReport::Frame frame;
    /// Who prints frames in that form.
    ReportWriter writer;
};

/// `follows_stack` says that the line before was a frame, or the heading of a stack.
std::optional<FoundFrame> find_frame(std::string_view line, bool follows_stack = false);

/// Whether the frame only reports, helps, enters the kernel or starts a thread.
bool is_plumbing(const GivenReport::Frame& frame, bool in_kernel);

} // namespace baton
