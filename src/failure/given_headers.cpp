#include "failure/given_headers.h"

#include "failure/given_text.h"
#include "failure/kernel_rules.h"
#include "failure/pattern.h"
#include "support/text.h"
#include "support/unicode.h"

#include <algorithm>

namespace baton {
namespace {

constexpr size_t widest_given_title = 160;

/// How far below a kernel's header the line that confirms its kind can be.
constexpr size_t confirmation_reach = 8;

struct ForeignHeader {
    std::string_view phrase;
    std::string_view kind;
    ReportWriter writer = ReportWriter::Sanitizer;
};

/// Those that Baton's own kernels never print. The first that matches applies.
constexpr ForeignHeader foreign_headers[] = {
    {"*BUG: KCSAN: *", "data-race", ReportWriter::Kernel},
    {"*BUG: KFENCE: use-after-free*", "use-after-free", ReportWriter::Kernel},
    {"*Unable to handle kernel *", "page-fault", ReportWriter::Kernel},
    {"*BUG: unable to handle kernel *", "page-fault", ReportWriter::Kernel},
    {"ThreadSanitizer: data race*", "data-race"},
    {"ThreadSanitizer: lock-order-inversion*", "deadlock"},
    {"*Sanitizer: *use-after-*", "use-after-free"},
    {"*Sanitizer: attempting double-free*", "double-free"},
    {"*Sanitizer: *-overflow*", "out-of-bounds"},
    {"*Sanitizer: SEGV*", "signal"},
    {"*ERROR: *Sanitizer: *", ""},
    {"*WARNING: *Sanitizer: *", ""},
};

/// What Baton's commands print before a failure's title.
constexpr std::string_view own_headers[] = {"Failure: *", "Unconfirmed failure: *", "It failed: *",
                                            "of a search failed: *"};

/// The titles of Baton's failures that tell their kind.
constexpr std::pair<std::string_view, std::string_view> own_titles[] = {
    {"use-after-free", "use-after-free"},
    {"double free", "double-free"},
    {"data race", "data-race"},
};

/// The first that matches applies.
constexpr std::pair<std::string_view, GivenReport::Use> headings[] = {
    {"Freed again by *", GivenReport::Use::Access},
    {"Freed by *", GivenReport::Use::Free},
    {"freed by *", GivenReport::Use::Free},
    {"page last free *", GivenReport::Use::Free},
    {"*llocated by *", GivenReport::Use::Allocation},
    {"page last allocated *", GivenReport::Use::Allocation},
    {"related work creation:*", GivenReport::Use::Other},
    {"Thread T* created by *", GivenReport::Use::Other},
    {"Mutex M* created at:*", GivenReport::Use::Other},
    {"As if synchronized via sleep:*", GivenReport::Use::Other},
    {"Address * is located in stack of *", GivenReport::Use::Other},
    {"The buggy address *", GivenReport::Use::Other},
    {"* locks held by *", GivenReport::Use::Other},
    {"* of size * at *", GivenReport::Use::Access},
    {"* to * of * bytes by *", GivenReport::Use::Access},
    {"Mutex M* acquired here *", GivenReport::Use::Access},
    {"Used by *", GivenReport::Use::Access},
    {"thread *: * of * byte*", GivenReport::Use::Access},
};

constexpr std::string_view endings[] = {"SUMMARY: *", "*Kernel panic - not syncing*", "---[ end *",
                                        "Reported by Kernel Concurrency Sanitizer*",
                                        "==================*"};

std::optional<GivenHeader> find_kernel_header(std::span<const std::string_view> lines) {
    const auto near = lines.first(std::min(lines.size(), confirmation_reach));
    for (const ReportRule& rule : report_rules()) {
        const std::optional<std::string_view> found = find_phrase(rule.header, lines.front());
        const auto confirms = [&](std::string_view line) {
            return find_phrase(rule.followed_by, line).has_value();
        };
        if (found && (rule.followed_by.empty() || std::ranges::any_of(near, confirms))) {
            return GivenHeader{ReportWriter::Kernel, rule.kind, title_from(*found)};
        }
    }
    return std::nullopt;
}

std::optional<GivenHeader> find_own_header(std::string_view line) {
    for (const std::string_view phrase : own_headers) {
        const std::optional<std::string_view> found = find_phrase(phrase, line);
        if (!found) {
            continue;
        }

        std::string_view title = found->substr(phrase.find('*'));
        title.remove_suffix(title.ends_with('.') ? 1 : 0);
        const auto* known = std::ranges::find_if(
            own_titles, [&](const auto& entry) { return title.starts_with(entry.first); });
        return GivenHeader{ReportWriter::Baton, known == std::end(own_titles) ? "" : known->second,
                           title_from(title)};
    }
    return std::nullopt;
}

} // namespace

std::optional<GivenHeader> find_header(std::span<const std::string_view> lines) {
    // A sanitizer's last line repeats its first.
    const std::string_view line = lines.front();
    if (find_phrase("SUMMARY: *", line) || has_any_phrase(harmless_lines(), line)) {
        return std::nullopt;
    }

    for (const ForeignHeader& header : foreign_headers) {
        if (const std::optional<std::string_view> found = find_phrase(header.phrase, line)) {
            return GivenHeader{header.writer, header.kind, title_from(*found)};
        }
    }
    if (std::optional<GivenHeader> header = find_kernel_header(lines)) {
        return header;
    }
    return find_own_header(line);
}

std::optional<GivenReport::Use> find_heading(std::string_view line) {
    for (const auto& [phrase, use] : headings) {
        if (find_phrase(phrase, line)) {
            return use;
        }
    }
    return std::nullopt;
}

bool ends_report(std::string_view line) {
    return has_any_phrase(endings, line) || has_any_phrase(own_headers, line);
}

std::string title_from(std::string_view line) {
    for (const std::string_view form : {"*ERROR: *", "*WARNING: *", "*BUG: *"}) {
        const std::optional<Captures> parts = match(form, line);
        line = parts ? parts->back() : line;
    }
    for (const std::string_view detail : {"+0x", " on address ", " on 0x", " (pid="}) {
        line = line.substr(0, line.find(detail));
    }
    return std::string(first_columns(printable(trim(line)), widest_given_title));
}

} // namespace baton
