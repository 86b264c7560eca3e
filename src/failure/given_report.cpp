#include "failure/given_report.h"

#include "failure/given_frames.h"
#include "failure/given_headers.h"
#include "failure/given_text.h"
#include "failure/pattern.h"
#include "support/error.h"
#include "support/text.h"

#include <algorithm>
#include <fmt/core.h>
#include <set>

namespace baton {
namespace {

using Lines = std::span<const std::string_view>;
using Use = GivenReport::Use;

/// One report can have several headers before its stack, as a BUG has an oops. They are no further
/// apart than this.
constexpr size_t most_lines_between_headers = 32;

/// One mistake gives any of these, depending on what the memory happens to hold.
constexpr std::string_view bad_pointers[] = {"null-dereference", "wild-access", "page-fault",
                                             "oops", "signal"};

std::vector<std::string_view> lines_without_trailing_spaces(std::string_view text) {
    std::vector<std::string_view> lines = lines_of(text);
    for (std::string_view& line : lines) {
        line = line.substr(0, line.find_last_not_of(' ') + 1);
    }
    return lines;
}

struct ReportStart {
    GivenHeader header;
    /// The index of the first line after the header.
    size_t body = 0;
};

/// Whether a header that no frame has followed was only a mention, as in the subject of a mail.
bool gives_way(const ReportStart& earlier, const ReportStart& later) {
    const GivenHeader& next = later.header;
    if (earlier.header.writer == ReportWriter::Baton || next.writer == ReportWriter::Sanitizer) {
        return true;
    }

    // An oops or a panic follows many a report, and any line with "BUG: " passes for a header.
    if (next.writer == ReportWriter::Baton || next.kind == "oops" || next.kind == "panic") {
        return false;
    }
    return earlier.header.kind == "bug" || later.body - earlier.body > most_lines_between_headers;
}

/// With no header, the text is taken for a bare stack.
ReportStart find_start(Lines lines) {
    std::optional<ReportStart> start;
    std::optional<FoundFrame> first_frame;

    for (size_t index = 0; index < lines.size(); ++index) {
        if (std::optional<GivenHeader> header = find_header(lines.subspan(index))) {
            // Any test may print "Failure:" after a stack.
            const bool is_late = first_frame && header->writer == ReportWriter::Baton;
            const ReportStart later = {std::move(*header), index + 1};
            if (!is_late && (!start || gives_way(*start, later))) {
                start = later;
            }
        } else if (std::optional<FoundFrame> frame = find_frame(lines[index])) {
            if (start) {
                break;
            }
            if (!first_frame || first_frame->writer == ReportWriter::Baton) {
                first_frame = std::move(frame);
            }
        }
    }
    if (start) {
        return *start;
    }

    const auto first = std::ranges::find_if_not(lines, &std::string_view::empty);
    return {{.writer = first_frame ? first_frame->writer : ReportWriter::Baton,
             .title = first == lines.end() ? "" : title_from(*first)}};
}

std::vector<GivenReport::Stack> stacks_in(Lines lines, ReportWriter writer) {
    std::vector<GivenReport::Stack> stacks(1);
    bool has_frames = false;
    bool follows_stack = false;

    for (; !lines.empty() && !(has_frames && ends_report(lines.front()));
         lines = lines.subspan(1)) {
        const std::optional<Use> heading = find_heading(lines.front());
        std::optional<FoundFrame> found =
            heading ? std::nullopt : find_frame(lines.front(), follows_stack);

        // A sanitizer numbers all of its frames, and a header may name a function too.
        if (found && (writer == ReportWriter::Sanitizer ? found->writer != writer
                                                        : find_header(lines).has_value())) {
            found.reset();
        }

        if (heading) {
            stacks.push_back({.use = *heading});
        } else if (found && !is_plumbing(found->frame, writer == ReportWriter::Kernel)) {
            stacks.back().frames.push_back(std::move(found->frame));
        }
        has_frames = has_frames || found;
        follows_stack = heading || found;
    }

    std::erase_if(stacks, [](const GivenReport::Stack& stack) { return stack.frames.empty(); });
    return stacks;
}

GivenReport read_report(std::string_view plain_text) {
    const std::vector<std::string_view> lines = lines_without_trailing_spaces(plain_text);
    const ReportStart start = find_start(lines);
    return {std::string(start.header.kind), start.header.title,
            stacks_in(Lines(lines).subspan(start.body), start.header.writer)};
}

bool belongs_to_report(std::string_view line) {
    return find_frame(line) || find_heading(line) || find_header({&line, 1});
}

/// Quoted-printable ends a line that it has broken with "=", and writes some bytes as "=3D". A log
/// can have either by chance, so they count only in a report's lines or in a mail that declares
/// them.
bool is_quoted_printable(std::string_view plain_text) {
    constexpr std::string_view escapes[] = {"*pid=3D*", "*=20", "=09*",
                                            "*=C2=A0*", "*=0D", "*=1B[*"};
    // Lines are broken at 76 columns, or before a character's escapes if those would not fit.
    constexpr size_t shortest_broken_line = 60;

    const std::vector<std::string_view> lines = lines_without_trailing_spaces(plain_text);
    bool is_declared = false;
    for (size_t index = 0; index < lines.size(); ++index) {
        const std::string_view line = lines[index];
        is_declared = is_declared || find_phrase("*ncoding: quoted-printable*", line);

        if (contains(line, is_declared ? "=3D" : "=3D=3D")) {
            return true;
        }

        const bool is_broken = line.size() >= shortest_broken_line && line.ends_with('=') &&
                               !line.ends_with("==") && index + 1 < lines.size();
        if (!is_broken && !matches_any(escapes, line)) {
            continue;
        }

        const std::string whole =
            is_broken ? fmt::format("{}{}", line.substr(0, line.size() - 1), lines[index + 1])
                      : std::string(line);
        if (is_declared || belongs_to_report(whole)) {
            return true;
        }
    }
    return false;
}

Error encoded_mail(const std::string& file_name, std::string_view encoding) {
    return bad_input(fmt::format("{} is a mail in the {} encoding, which garbles its report",
                                 file_name, encoding),
                     "Open it in a mail reader, and save the text that it shows.");
}

/// Where each access is. One report may name inlined functions that another lacks.
std::set<std::string> innermost_functions(const GivenReport& report) {
    std::set<std::string> functions;
    for (const GivenReport::Stack& stack : report.stacks) {
        for (const GivenReport::Frame& frame : stack.frames) {
            if (stack.use == Use::Access) {
                functions.insert(frame.function);
            }
            if (!frame.is_inlined) {
                break;
            }
        }
    }
    return functions;
}

bool is_same_sort(const std::string& given, const std::string& found) {
    return given.empty() || given == "data-race" || given == found ||
           (matches_any(bad_pointers, given) && matches_any(bad_pointers, found));
}

} // namespace

GivenReport parse_given_report(std::string_view text, const std::string& file_name) {
    const std::string plain_text = without_styling(text);
    if (is_quoted_printable(plain_text)) {
        throw encoded_mail(file_name, "quoted-printable");
    }

    GivenReport report = read_report(plain_text);
    if (!innermost_functions(report).empty()) {
        return report;
    }

    if (contains(text, "ncoding: base64")) {
        throw encoded_mail(file_name, "base64");
    }
    if (text.find('\0') != std::string_view::npos) {
        throw bad_input(file_name +
                            " is not plain text: it has NUL bytes, as UTF-16 and gzip files do",
                        "Save the report as UTF-8.");
    }
    throw bad_input(fmt::format("{} has no stack that names a function", file_name),
                    "Give the whole text of a KASAN, KCSAN or sanitizer report, or of an oops. "
                    "If its stacks are bare addresses, symbolise it first.");
}

bool matches(const GivenReport& given, const Failure& failure) {
    const std::set<std::string> ours = innermost_functions(read_report(failure.report));
    const std::set<std::string> theirs = innermost_functions(given);

    if (given.kind == "data-race" && failure.kind == given.kind) {
        return !ours.empty() && std::ranges::includes(theirs, ours);
    }
    return is_same_sort(given.kind, failure.kind) &&
           std::ranges::any_of(ours,
                               [&](const std::string& name) { return theirs.contains(name); });
}

} // namespace baton
