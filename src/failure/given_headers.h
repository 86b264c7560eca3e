#pragma once

// The lines that start, divide and end the reports that users have.

#include "failure/given_report.h"

#include <optional>
#include <span>

namespace baton {

enum class ReportWriter {
    Kernel,
    Sanitizer,
    Baton,
};

/// The line that starts a report.
struct GivenHeader {
    ReportWriter writer;
    /// As Failure::kind, or empty.
    std::string_view kind;
    std::string title;
};

/// The header in the first of `lines`, if there is one. The next lines may tell its kind.
std::optional<GivenHeader> find_header(std::span<const std::string_view> lines);

/// What the next stack shows, if the line is the heading of one.
std::optional<GivenReport::Use> find_heading(std::string_view line);

bool ends_report(std::string_view line);

/// The line without the details that differ between runs.
std::string title_from(std::string_view line);

} // namespace baton
