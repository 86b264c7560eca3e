#include "ui/terminal/tree.h"

#include "ui/terminal/styles.h"

#include <algorithm>
#include <climits>

namespace baton::ui {
namespace {

constexpr int gutter = 2;
constexpr int heading_width = 10;

/// What the last column keeps for its text, and what indentation leaves of it.
constexpr int last_lane_width = 54;
constexpr int least_text_width = 28;

/// The rows that stay in sight beyond the selection.
constexpr size_t margin = 2;

int lane_start(size_t lane, size_t lane_count, int width) {
    const int count = std::max(static_cast<int>(lane_count), 1);
    const int room = width - gutter;
    const int for_labels = std::min(heading_width * (count - 1), room * 2 / 5);
    const int last =
        std::min(std::max(room - last_lane_width, for_labels), room * (count - 1) / count);
    return gutter + (count == 1 ? 0 : last * static_cast<int>(lane) / (count - 1));
}

std::string guide_for(const Screen& screen, Standing standing) {
    switch (standing) {
    case Standing::Running:
        return screen.glyph("┃", "I");
    case Standing::Ready:
        return screen.glyph("│", "|");
    case Standing::HeldBack:
        return screen.glyph("║", "#");
    case Standing::Blocked:
        return screen.glyph("┊", ":");
    default:
        return "";
    }
}

Text text_of_point(const Line& line) {
    const bool changes = line.tone == Tone::Write || line.tone == Tone::Free;
    const Style verb = {.colour = line.tone == Tone::Free ? Colour::Red
                                  : changes               ? Colour::Yellow
                                                          : Colour::Usual,
                        .bold = changes};

    Text text;
    for (const std::string& tag : line.tags) {
        text.insert(text.end(), {{"[" + tag + "]", {.bold = true, .reversed = true}}, {" "}});
    }
    text.insert(text.end(), {{line.verb + " ", verb},
                             {line.text, {.bold = line.communicates, .underlined = line.conflicts}},
                             {line.value.empty() ? "" : " " + line.value},
                             {line.is_faulty ? " <==" : "", alarm},
                             {line.locks.empty() ? "" : " " + line.locks, dim}});
    return text;
}

Text text_of(const Screen& screen, const Line& line) {
    Style own = style_of(line.row.context);
    switch (line.row.kind) {
    case RowKind::Call:
        own.dim = line.is_inlined;
        return {{line.text, own},
                {line.is_inlined ? " (inlined)" : "", dim},
                {line.is_folded ? " [+]" : "", bold}};
    case RowKind::Point:
        return text_of_point(line);
    case RowKind::Failure:
        return {{"*** " + line.text + " ***", alarm}};
    case RowKind::Allocation:
        return {{line.text, dim}};
    default:
        own.bold = line.row.kind == RowKind::HandOver;
        return {{screen.glyph("── ", "-- ") + line.text, own}, {" " + line.value, dim}};
    }
}

} // namespace

/// After the rows have changed, the selection stays on the line where the eye left it.
void TreeWindow::follow_selection(const Outline& outline) {
    const size_t selected = outline.selected();
    const size_t near = std::min(margin, page_ / 3);

    if (std::exchange(layout_, outline.layout()) != outline.layout()) {
        first_ = selected - std::min(selected, selected_line_);
    }
    if (selected + page_ < first_ || selected > first_ + 2 * page_) {
        first_ = selected - std::min(selected, page_ / 2);
    }

    first_ = std::min(first_, selected - std::min(selected, near));
    first_ = std::max(first_ + page_, selected + near + 1) - page_;
    first_ = std::min(first_, outline.size() - std::min(outline.size(), page_));
    selected_line_ = selected - first_;
}

void TreeWindow::draw(Screen& screen, const Area& area, const Workbench& bench, bool has_focus) {
    const Outline& outline = bench.outline();
    const size_t lane_count = outline.lanes().size();
    const auto start_of = [&](size_t lane) {
        return lane_start(lane, lane_count, area.width) - shift_;
    };

    const int room = area.width - start_of(std::max<size_t>(lane_count, 1) - 1) - least_text_width;
    const int step = room >= 2 * static_cast<int>(outline.deepest()) ? 2 : 1;

    page_ = static_cast<size_t>(std::max(area.height - 1, 1));
    if (layout_ == 0) {
        selected_line_ = page_ / 2;
    }
    follow_selection(outline);

    // With many columns, some have no heading, and each row names its context instead.
    const bool is_cramped = lane_count > 1 && start_of(1) - start_of(0) < heading_width;
    int taken = INT_MIN;
    for (size_t lane = 0; lane < lane_count; ++lane) {
        const ContextId context = outline.lanes()[lane];
        const std::string label = is_cramped ? std::to_string(index_of(context) + 1)
                                             : outline.view()->trace().label(context);
        if (start_of(lane) <= taken) {
            continue;
        }
        taken = start_of(lane) + width_of(label);
        screen.put(area, 0, start_of(lane),
                   {{label, {style_of(context).colour, true, false, true}}});
    }
    if (outline.size() == 0) {
        screen.put(area, 1, gutter, {{"This run has no trace.", dim}});
    }

    for (size_t place = first_; place < std::min(first_ + page_, outline.size()); ++place) {
        const Line line = bench.line(place);
        const int at = static_cast<int>(place - first_) + 1;
        const bool is_selected = place == outline.selected();
        const bool is_reversed = is_selected && has_focus;

        const int lane = start_of(line.lane) + 1;
        const int indent = std::min(static_cast<int>(line.row.depth) * step,
                                    std::max(area.width - lane - least_text_width, 0));
        Text text = text_of(screen, line);
        for (Span& span : text) {
            span.style = is_reversed ? Style{.reversed = true} : span.style;
        }

        screen.put(
            area, at, 0,
            {{std::string(static_cast<size_t>(area.width), ' '), {.reversed = is_reversed}}});
        for (size_t other = 0; other < lane_count; ++other) {
            screen.put(area, at, start_of(other),
                       {{guide_for(screen, line.standings[other]),
                         {.colour = style_of(outline.lanes()[other]).colour,
                          .dim = other != line.lane,
                          .reversed = is_reversed}}});
        }

        const int end = screen.put(area, at, lane + indent, text);
        const std::string note = is_cramped ? outline.view()->trace().label(line.row.context)
                                 : line.row.kind == RowKind::Call ? ""
                                                                  : line.location;
        const int location = area.width - width_of(note) - 1;
        if (location > std::max(end, start_of(lane_count - 1)) + 1) {
            screen.put(area, at, location, {{note, {.dim = true, .reversed = is_reversed}}});
        }
        if (end > area.width) {
            screen.put(area, at, area.width - 1,
                       {{screen.glyph("…", ">"), {.dim = true, .reversed = is_reversed}}});
        }

        if (is_selected) {
            screen.put(area, at, 0, {{"> ", {.bold = true, .reversed = is_reversed}}});
        } else if (line.conflicts) {
            screen.put(area, at, 0, {{screen.glyph("◆ ", "* "), alarm}});
        }
    }
}

} // namespace baton::ui
