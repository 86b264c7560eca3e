#pragma once

// What the kernel prints, and whom not to blame for it. All patterns are those of `match`.

#include <span>
#include <string_view>
#include <vector>

namespace baton {

/// Which function, if any, a title ends with.
enum class Blame {
    /// The innermost one of the report's first stack that no SkipRule covers.
    Stack,
    /// The same, but of the code that the watchdog's interrupt arrived in.
    Interrupted,
    /// None: whoever noticed is not the cause.
    Nobody,
};

/// How far a report goes, if neither a panic nor another report comes first.
enum class Extent {
    /// To a line that closes it.
    Closed,
    /// To the end of its first call trace.
    OneStack,
    /// As `Closed`, and its header comes again for every task or CPU that is stuck.
    Repeating,
};

/// The first line of one type of report.
struct ReportRule {
    std::string_view header;
    std::string_view kind;
    /// May use the header's captures, whose numbers become "N".
    std::string_view title;
    Extent extent = Extent::Closed;
    Blame blame = Blame::Stack;
    /// If not empty, one of the next few lines has to match it.
    std::string_view followed_by;
};

/// The first that matches a line applies.
std::span<const ReportRule> report_rules();

/// Lines that are no failure, although a ReportRule might match them.
std::span<const std::string_view> harmless_lines();

/// From the least to the most to blame.
enum class Guilt {
    /// Never shown and never blamed.
    Baton,
    /// Never blamed.
    Reporting,
    /// Blamed only if the stack holds nothing else.
    Helper,
    Suspect,
};

struct SkipRule {
    Guilt guilt;
    std::vector<std::string_view> files;
    /// These serve without debug information too. Each also matches after leading underscores.
    std::vector<std::string_view> functions;
};

/// The first that matches a frame applies.
std::span<const SkipRule> skip_rules();

} // namespace baton
