#pragma once

#include "ui/terminal/screen.h"
#include "ui/workbench.h"

namespace baton::ui {

/// The interleaved call tree, under a line that names its columns. A row has only one context's
/// text, so the columns may overlap, and many fit on a narrow screen.
class TreeWindow {
public:
    void draw(Screen& screen, const Area& area, const Workbench& bench, bool has_focus);

    /// How many rows the last drawing had room for.
    size_t page() const { return page_; }

    /// Moves the text sideways.
    void shift(int columns) { shift_ = std::max(shift_ + columns, 0); }

private:
    void follow_selection(const Outline& outline);

    size_t first_ = 0;
    size_t page_ = 1;
    int shift_ = 0;
    uint64_t layout_ = 0;
    size_t selected_line_ = 0;
};

} // namespace baton::ui
