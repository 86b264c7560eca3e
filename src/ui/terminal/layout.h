#pragma once

#include "ui/terminal/panels.h"
#include "ui/terminal/tree.h"

namespace baton::ui {

/// What is where on the screen: a title, the tree, one panel, and a line for messages.
class Layout {
public:
    Layout(Screen& screen, Workbench& bench) : screen_(screen), bench_(bench) {}

    /// A `prompt` takes the place of the message, and has the cursor.
    void draw(const std::optional<std::string>& prompt = std::nullopt);

    /// Call it when the view model has changed.
    void refill() { contents_.reset(); }

    TreeWindow& tree() { return tree_; }

    Panel panel() const { return panel_; }
    void show_panel(Panel panel);

    bool shows_help() const { return shows_help_; }
    void show_help(bool shows);

    /// The panel has the keys while it has the focus or the whole screen.
    bool is_in_panel() const { return has_focus_ || is_zoomed_ || shows_help_; }
    void toggle_focus();
    void toggle_zoom();
    void leave_panel();

    size_t panel_page() const { return page_; }
    size_t cursor() const { return cursor_; }
    void move_cursor(size_t line);
    void shift(int columns);

    /// Null if the panel is empty.
    const PanelLine* line_at_cursor();

private:
    const PanelContents& contents();
    void draw_title(const Area& whole);
    void draw_tabs(const Area& area);
    void draw_panel(const Area& area);
    std::vector<Text> message_lines(int width) const;

    Screen& screen_;
    Workbench& bench_;
    TreeWindow tree_;

    Panel panel_ = Panel::Details;
    bool has_focus_ = false;
    bool is_zoomed_ = false;
    bool shows_help_ = false;

    std::optional<PanelContents> contents_;
    int width_ = 0;
    bool is_at_home_ = true;
    size_t cursor_ = 0;
    size_t first_ = 0;
    size_t page_ = 1;
    int shift_ = 0;
};

} // namespace baton::ui
