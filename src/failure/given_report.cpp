#include "failure/given_report.h"

#include "failure/console.h"
#include "failure/given_frames.h"
#include "failure/kernel_report.h"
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

constexpr size_t longest_given_title = 160;

struct GivenHeader {
    std::string_view line;
    std::string_view kind;
    bool in_kernel = false;
};

/// Those that Baton's own kernels never print. The first that matches applies.
constexpr GivenHeader foreign_headers[] = {
    {"*BUG: KCSAN: *", "data-race", true},
    {"*BUG: KFENCE: use-after-free*", "use-after-free", true},
    {"*Unable to handle kernel *", "page-fault", true},
    {"*: ThreadSanitizer: data race*", "data-race"},
    {"*: ThreadSanitizer: lock-order-inversion*", "deadlock"},
    {"*Sanitizer: *use-after-*", "use-after-free"},
    {"*Sanitizer: attempting double-free*", "double-free"},
    {"*Sanitizer: *-overflow*", "out-of-bounds"},
    {"*Sanitizer: SEGV*", "signal"},
    {"*ERROR: *Sanitizer: *", ""},
    {"*WARNING: *Sanitizer: *", ""},
};

/// A line after which the frames belong to another stack. The first that matches applies.
constexpr std::pair<std::string_view, Use> headings[] = {
    {"Freed again by *", Use::Access},
    {"Freed by *", Use::Free},
    {"freed by *", Use::Free},
    {"page last free *", Use::Free},
    {"*llocated by *", Use::Allocation},
    {"page last allocated *", Use::Allocation},
    {"*related work creation:", Use::Other},
    {"Thread T* created by *", Use::Other},
    {"Mutex M* created at:", Use::Other},
    {"Address * is located in stack of *", Use::Other},
    {"*The buggy address *", Use::Other},
    {"* locks held by *", Use::Other},
    {"* of size * at *", Use::Access},
    {"* to * of * bytes by *", Use::Access},
    {"Mutex M* acquired here *", Use::Access},
    {"Used by *", Use::Access},
    {"thread *: * of * byte*", Use::Access},
};

constexpr std::string_view endings[] = {"SUMMARY: *", "*Kernel panic - not syncing*", "---[ end *",
                                        "Reported by Kernel Concurrency Sanitizer*",
                                        "==================*"};

/// One mistake gives any of these, depending on what the memory happens to hold.
constexpr std::string_view bad_pointers[] = {"null-dereference", "wild-access", "page-fault",
                                             "oops", "signal"};

/// Without what a mail or a journal puts before a line.
std::vector<std::string_view> plain_lines(std::string_view text) {
    text.remove_prefix(byte_order_mark_size(text));

    std::vector<std::string_view> lines;
    for (std::string_view line : lines_of(text)) {
        line.remove_prefix(std::min(line.find_first_not_of("> \t"), line.size()));
        for (const std::string_view before : {"* kernel: *", "[* * *:*:* *] *"}) {
            const std::optional<Captures> parts = match(before, line);
            line = parts ? parts->back() : line;
        }
        const std::vector<std::string_view> plain = console_lines(line);
        lines.push_back(plain.empty() ? "" : trim(plain.front()));
    }
    return lines;
}

std::optional<GivenHeader> given_header_of(Lines lines) {
    for (const GivenHeader& header : foreign_headers) {
        if (match(header.line, lines.front())) {
            return GivenHeader{lines.front(), header.kind, header.in_kernel};
        }
    }
    const std::optional<std::string_view> kind = kernel_report_kind(lines);
    return kind ? std::optional(GivenHeader{lines.front(), *kind, true}) : std::nullopt;
}

std::string title_from(std::string_view line) {
    for (const std::string_view form : {"*ERROR: *", "*BUG: *", "WARNING: *"}) {
        const std::optional<Captures> parts = match(form, line);
        line = parts ? parts->back() : line;
    }
    for (const std::string_view detail : {"+0x", " on address ", " on 0x", " (pid="}) {
        line = line.substr(0, line.find(detail));
    }
    return printable(line.substr(0, longest_given_title));
}

std::vector<GivenReport::Stack> stacks_in(Lines lines, bool in_kernel) {
    std::vector<GivenReport::Stack> stacks(1);
    bool has_frames = false;

    for (const std::string_view line : lines) {
        if (has_frames && matches_any(endings, line)) {
            break;
        }

        const auto* heading = std::ranges::find_if(
            headings, [&](const auto& one) { return match(one.first, line).has_value(); });
        if (heading != std::end(headings)) {
            stacks.push_back({.use = heading->second});
        } else if (std::optional<GivenReport::Frame> frame = read_frame(line)) {
            has_frames = true;
            if (!is_plumbing(*frame, in_kernel)) {
                stacks.back().frames.push_back(std::move(*frame));
            }
        }
    }

    std::erase_if(stacks, [](const GivenReport::Stack& stack) { return stack.frames.empty(); });
    return stacks;
}

GivenReport read_report(std::string_view text) {
    const std::vector<std::string_view> all_lines = plain_lines(text);
    const Lines lines = all_lines;

    for (size_t index = 0; index < lines.size(); ++index) {
        if (const std::optional<GivenHeader> header = given_header_of(lines.subspan(index))) {
            return {std::string(header->kind), title_from(header->line),
                    stacks_in(lines.subspan(index + 1), header->in_kernel)};
        }
    }

    const auto first = std::ranges::find_if_not(lines, &std::string_view::empty);
    return {.title = first == lines.end() ? "" : title_from(*first),
            .stacks = stacks_in(lines, contains(text, "+0x"))};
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
    GivenReport report = read_report(text);
    if (innermost_functions(report).empty()) {
        throw bad_input(fmt::format("{} has no stack that names a function", file_name),
                        "Give the whole text of a KASAN, KCSAN or sanitizer report, or of an oops. "
                        "If its stacks are bare addresses, symbolise it first.");
    }
    return report;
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
