#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

struct screen;

namespace baton::ui {

enum class Colour : uint8_t {
    Usual,
    Red,
    Green,
    Yellow,
    Blue,
    Magenta,
    Cyan,
};

struct Style {
    Colour colour = Colour::Usual;
    bool bold = false;
    bool dim = false;
    bool underlined = false;
    bool reversed = false;
};

struct Span {
    std::string text;
    Style style;
};

using Text = std::vector<Span>;

struct Area {
    int top = 0;
    int left = 0;
    int height = 0;
    int width = 0;
};

/// A character, or one of these.
using Key = int;

namespace key {
constexpr Key none = -1;
constexpr Key resize = -2;
constexpr Key up = -3;
constexpr Key down = -4;
constexpr Key left = -5;
constexpr Key right = -6;
constexpr Key page_up = -7;
constexpr Key page_down = -8;
constexpr Key home = -9;
constexpr Key end = -10;
constexpr Key backspace = -11;
constexpr Key remove = -12;
constexpr Key enter = '\n';
constexpr Key tab = '\t';
constexpr Key escape = 27;

constexpr Key control(char letter) {
    return letter & 0x1f;
}
} // namespace key

/// The terminal, taken over until this is destroyed. It is given back on a crash too.
class Screen {
public:
    /// Standard input and output that are no usable terminal are bad input.
    static void check_terminal();

    Screen();
    Screen(const Screen&) = delete;
    Screen& operator=(const Screen&) = delete;
    ~Screen();

    Area area() const;

    /// The first if the locale has it, and else the second.
    std::string glyph(const char* unicode, const char* ascii) const {
        return has_unicode_ ? unicode : ascii;
    }

    void begin_frame();

    /// `line` and `column` count within the area, and what lies outside it is cut off. Returns the
    /// column after the text.
    int put(const Area& area, int line, int column, const Text& text);

    /// The cursor shows only if it is given a column, on the last line.
    void end_frame(int cursor_column = -1);

    /// Throws Interrupted once the terminal is gone.
    Key read_key(int milliseconds);

    void suspend();
    void repaint();

    /// Asks the terminal to put a text on the clipboard, which works through ssh too.
    void copy(std::string_view text);

private:
    ::screen* screen_ = nullptr;
    bool has_unicode_ = false;
    bool has_colours_ = false;
};

int width_of(std::string_view text);
int width_of(const Text& text);

} // namespace baton::ui
