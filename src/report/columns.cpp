#include "report/columns.h"

#include "support/text.h"
#include "support/unicode.h"

#include <algorithm>
#include <array>
#include <fmt/core.h>
#include <map>

namespace baton {
namespace {

constexpr size_t page_width = 72;

/// Columns may overlap, since a row has text in only one of them.
constexpr size_t pitch_of_two = 33;
constexpr size_t pitch_of_more = 19;
constexpr size_t widest_row = 42;
constexpr size_t narrowest_row = page_width - 2 * pitch_of_more;

constexpr size_t deepest = 6;
constexpr size_t indentation = 2;

/// The end of a name says the most, so qualifiers go first, and then the middle.
std::string shortened(std::string word, size_t width) {
    constexpr std::string_view dots = "...";

    for (size_t scope = 0; display_width(word) > width &&
                           (scope = word.find("::")) != std::string::npos &&
                           word.find_first_of("<([") > scope;) {
        word.erase(0, scope + 2);
    }
    if (display_width(word) <= width) {
        return word;
    }

    const size_t head = (width - dots.size()) / 3;
    const size_t tail = width - dots.size() - head;
    return fmt::format("{}{}{}", first_columns(word, head), dots, last_columns(word, tail));
}

/// Lines after the first are indented by one level, within the width.
std::vector<std::string> wrapped(const std::vector<std::string>& phrases, size_t width) {
    std::vector<std::string> lines;
    const auto add = [&](const std::string& piece) {
        if (lines.empty()) {
            lines.push_back(shortened(piece, width));
        } else if (display_width(lines.back()) + 1 + display_width(piece) <= width) {
            lines.back() += " " + piece;
        } else {
            lines.push_back(std::string(indentation, ' ') + shortened(piece, width - indentation));
        }
    };

    for (const std::string& phrase : phrases) {
        const std::string text = one_line(trim(phrase));
        if (display_width(text) + (lines.empty() ? 0 : indentation) <= width) {
            if (!text.empty()) {
                add(text);
            }
            continue;
        }

        for (const std::string_view word : split(text, ' ')) {
            if (!word.empty()) {
                add(std::string(word));
            }
        }
    }
    return lines;
}

/// git drops a comment, ends the message at what looks like a patch, and cuts at scissors.
std::string safe_for_git(std::string line, size_t width) {
    constexpr std::array openings = {"#", "---", "diff -", "From ", "Index: "};
    constexpr std::array scissors = {">8", "8<", ">%", "%<"};

    if (std::ranges::any_of(openings, [&](const char* text) { return line.starts_with(text); })) {
        line.insert(0, " ");
    }
    for (const char* mark : scissors) {
        for (size_t at = 0; contains(line, "-") && (at = line.find(mark)) != std::string::npos;) {
            line.insert(at + 1, " ");
        }
    }

    line.resize(first_columns(line, width).size());
    line.erase(line.find_last_not_of(' ') + 1);
    return line;
}

} // namespace

std::string lay_out(const std::vector<Row>& rows) {
    std::map<ContextId, size_t> starts;
    for (const Row& row : rows) {
        starts[row.context] = 0;
    }

    std::string heading;
    std::string rule;
    size_t next_start = 0;
    for (auto& [context, start] : starts) {
        const std::string label =
            context_label(context, std::ranges::find(rows, context, &Row::context)->kind);
        start = next_start;
        heading.resize(start, ' ');
        heading += label;
        rule.resize(start, ' ');
        rule += std::string(label.size(), '=');
        next_start += starts.size() > 2 ? pitch_of_more : pitch_of_two;
    }

    const size_t page = std::max(page_width, starts.rbegin()->second + narrowest_row);
    const size_t widest = starts.size() == 1 ? page : widest_row;
    std::string text = heading + "\n" + rule + "\n";

    for (const Row& row : rows) {
        const size_t start = starts[row.context];
        const size_t margin = start + std::min(row.depth, deepest) * indentation;
        for (const std::string& line :
             wrapped(row.phrases, std::min(page, start + widest) - margin)) {
            text += safe_for_git(std::string(margin, ' ') + line, page) + "\n";
        }
    }
    return text;
}

} // namespace baton
