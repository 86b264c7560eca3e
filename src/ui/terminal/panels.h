#pragma once

#include "ui/terminal/screen.h"
#include "ui/workbench.h"

#include <array>

namespace baton::ui {

enum class Panel : uint8_t {
    Details,
    Source,
    Order,
    Output,
    Report,
    Runs,
    Diagram,
};

inline constexpr std::array panel_names = {"Details", "Source", "Order",  "Output",
                                           "Report",  "Runs",   "Diagram"};

struct PanelLine {
    Text text;
    /// What Enter does on it. May be empty.
    std::function<void()> action;
    /// The item of the order that it shows.
    std::optional<size_t> item;
};

struct PanelContents {
    std::vector<PanelLine> lines;
    /// Where the cursor starts.
    size_t home = 0;
    /// What the lines are of: "fs/stat.c, in generic_fillattr".
    std::string title;
};

/// Long lines of prose are broken to fit `width`.
PanelContents fill_panel(Panel panel, Workbench& bench, int width);

PanelContents help_contents();

/// Breaks a text at spaces. Lines after the first start with `indent`.
std::vector<std::string> wrap(std::string_view text, int width, std::string_view indent = "");

} // namespace baton::ui
