#include "suite/rewrite.h"

#include "config/options.h"
#include "schedule/schedule_file.h"
#include "suite/toml_text.h"
#include "support/text.h"

#include <algorithm>
#include <array>
#include <ranges>

namespace baton {
namespace {

constexpr std::array<std::string_view, 3> table_names = {"started-by", "switch", "constraint"};

/// A schedule's text, taken apart.
struct Layout {
    explicit Layout(std::string whole) : text(std::move(whole)), sections(sections_of(text)) {}

    std::string part(size_t begin, size_t end) const { return text.substr(begin, end - begin); }

    std::string value_of(const Assignment* assignment) const {
        return assignment == nullptr ? "" : part(assignment->value, assignment->end);
    }

    std::vector<const Section*> named(std::string_view name) const {
        std::vector<const Section*> found;
        for (const Section& section : sections) {
            if (section.name == name) {
                found.push_back(&section);
            }
        }
        return found;
    }

    std::string text;
    std::vector<Section> sections;
};

std::string commented(std::string_view text) {
    std::string result;
    for (const std::string_view line : split(text, '\n')) {
        const bool stays = trim(line).empty() || trim(line).starts_with('#');
        result += (stays ? "" : "# ") + std::string(line) + "\n";
    }
    result.pop_back();
    return result;
}

/// Both schedules are put in Baton's own form, so that only a change of meaning makes an edit.
class Rewriter {
public:
    Rewriter(std::string_view text, const Schedule& updated)
        : written_(std::string(text)), old_(format_schedule(parse_schedule(text, ""))),
          new_(format_schedule(updated)), line_end_(contains(text, "\r\n") ? "\r\n" : "\n") {}

    std::string rewrite() {
        for (const Assignment& assignment : written_.sections.front().assignments) {
            // Tables that are written in line have no sections to pair.
            const std::string table = assignment.key.substr(0, assignment.key.find('.'));
            if (std::ranges::find(table_names, table) != table_names.end()) {
                return with_line_ends(new_.text + "\n") + commented(written_.text);
            }
        }

        rewrite_sections("");
        for (const std::string_view name : table_names) {
            rewrite_sections(name);
        }

        // Last, or keys that are added to the last table would land in these.
        add_after(written_.sections.back(), new_tables_);

        std::string text = written_.text;
        std::ranges::stable_sort(edits_, {}, &Edit::begin);
        for (const Edit& edit : edits_ | std::views::reverse) {
            text.replace(edit.begin, edit.end - edit.begin, edit.text);
        }
        return text;
    }

private:
    struct Edit {
        size_t begin;
        size_t end;
        std::string text;
    };

    std::string with_line_ends(std::string_view text) const {
        std::string result;
        for (const char letter : text) {
            result += letter == '\n' ? line_end_ : std::string(1, letter);
        }
        return result;
    }

    void comment_out(size_t begin, size_t end) {
        edits_.push_back({begin, end, commented(written_.part(begin, end))});
    }

    void add_after(const Section& section, const std::string& lines) {
        const std::string& text = written_.text;
        const size_t place = std::min(text.find_first_of("\r\n", section.end), text.size());
        edits_.push_back({place, place, with_line_ends(lines)});
    }

    void rewrite_sections(std::string_view name) {
        const std::vector<const Section*> written = written_.named(name);
        const std::vector<const Section*> old = old_.named(name);
        const std::vector<const Section*> updated = new_.named(name);

        for (size_t index = 0; index < std::max(written.size(), updated.size()); ++index) {
            if (index >= updated.size()) {
                comment_out(written[index]->begin, written[index]->end);
            } else if (index >= written.size()) {
                new_tables_ += "\n\n" + new_.part(updated[index]->begin, updated[index]->end);
            } else {
                // An empty table is in the text, but not in Baton's form of it.
                const Section before = index < old.size() ? *old[index] : Section();
                rewrite_section(*written[index], before, *updated[index]);
            }
        }
    }

    void rewrite_section(const Section& written, const Section& old, const Section& updated) {
        for (const Assignment& assignment : written.assignments) {
            const std::string value = new_.value_of(updated.find(assignment.key));
            if (value == old_.value_of(old.find(assignment.key))) {
                continue;
            }

            if (value.empty()) {
                comment_out(assignment.begin, assignment.end);
            } else {
                edits_.push_back({assignment.value, assignment.end, with_line_ends(value)});
            }
        }

        for (const Assignment& assignment : updated.assignments) {
            if (written.find(assignment.key) == nullptr) {
                add_after(written, "\n" + new_.part(assignment.begin, assignment.end));
            }
        }
    }

    Layout written_;
    Layout old_;
    Layout new_;
    std::string line_end_;
    std::vector<Edit> edits_;
    std::string new_tables_;
};

} // namespace

std::string rewrite_schedule(std::string_view text, Schedule updated, const fs::path& folder) {
    const size_t start = text.size() - without_byte_order_mark(text).size();

    // Paths stay as the file spells them, unless they have changed.
    const OptionKeys keys = keys_where([](const Option& row) { return bool(row.value.paths); });
    Settings& settings = updated.settings;
    const Settings written =
        overridden(settings, parse_schedule(text.substr(start), "").settings, keys);
    settings = anchored(written, folder) == settings ? written : relative_to(settings, folder);
    return std::string(text.substr(0, start)) + Rewriter(text.substr(start), updated).rewrite();
}

} // namespace baton
