#include "ui/terminal/screen.h"

#include "support/error.h"
#include "support/interrupt.h"
#include "support/text.h"
#include "support/unicode.h"

#include <array>
#include <clocale>
#include <csignal>
#include <cstring>
#include <langinfo.h>
#include <poll.h>
#include <termios.h>
#include <unistd.h>

#define NCURSES_NOMACROS
#include <curses.h>

// It defines a macro for each capability, so it comes last.
#include <term.h>

namespace baton::ui {
namespace {

constexpr std::array fatal_signals = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGQUIT};

/// In the order of Colour.
constexpr std::array<short, 7> curses_colours = {
    -1, COLOR_RED, COLOR_GREEN, COLOR_YELLOW, COLOR_BLUE, COLOR_MAGENTA, COLOR_CYAN};

/// The usual blue of a terminal cannot be read on black.
constexpr short lighter_blue = 69;

// A signal handler has nowhere else to read.
termios usual_modes;
std::array<char, 256> farewell;

void give_terminal_back(int number) {
    tcsetattr(STDIN_FILENO, TCSANOW, &usual_modes);
    [[maybe_unused]] const ssize_t written =
        write(STDOUT_FILENO, farewell.data(), std::strlen(farewell.data()));
    raise(number);
}

void guard_against_crashes() {
    std::string sequence;
    for (const char* capability :
         {exit_attribute_mode, cursor_normal, keypad_local, exit_ca_mode}) {
        sequence += capability == nullptr ? "" : capability;
    }
    sequence.copy(farewell.data(), farewell.size() - 1);

    struct sigaction action = {};
    action.sa_handler = give_terminal_back;
    action.sa_flags = static_cast<int>(SA_RESETHAND);
    for (const int number : fatal_signals) {
        sigaction(number, &action, nullptr);
    }
}

/// What the locale cannot show becomes a question mark.
std::wstring decode(std::string_view text) {
    const std::string line = one_line(text);
    std::wstring wide;
    for (std::string_view rest = line; !rest.empty();) {
        const auto one = static_cast<wchar_t>(take_character(rest).code.value_or('?'));
        wide += wcwidth(one) >= 0 ? one : L'?';
    }
    return wide;
}

attr_t attributes_of(const Style& style) {
    return (style.bold ? A_BOLD : 0) | (style.dim && !style.reversed ? A_DIM : 0) |
           (style.underlined ? A_UNDERLINE : 0) | (style.reversed ? A_REVERSE : 0);
}

Key translate(wint_t code) {
    switch (code) {
    case KEY_UP:
        return key::up;
    case KEY_DOWN:
        return key::down;
    case KEY_LEFT:
        return key::left;
    case KEY_RIGHT:
        return key::right;
    case KEY_PPAGE:
        return key::page_up;
    case KEY_NPAGE:
        return key::page_down;
    case KEY_HOME:
        return key::home;
    case KEY_END:
        return key::end;
    case KEY_BACKSPACE:
        return key::backspace;
    case KEY_DC:
        return key::remove;
    case KEY_ENTER:
        return key::enter;
    case KEY_RESIZE:
        return key::resize;
    default:
        return key::none;
    }
}

std::string base64(std::string_view bytes) {
    constexpr std::string_view digits =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

    std::string text;
    for (size_t start = 0; start < bytes.size(); start += 3) {
        const std::string_view group = bytes.substr(start, 3);
        uint32_t bits = 0;
        for (size_t index = 0; index < 3; ++index) {
            bits = bits << 8 | (index < group.size() ? static_cast<uint8_t>(group[index]) : 0);
        }
        for (size_t index = 0; index < 4; ++index) {
            text += index <= group.size() ? digits[bits >> (18 - 6 * index) & 63] : '=';
        }
    }
    return text;
}

} // namespace

void Screen::check_terminal() {
    if (isatty(STDIN_FILENO) == 0 || isatty(STDOUT_FILENO) == 0) {
        throw bad_input("`baton tui` needs a terminal as its input and its output",
                        "Through ssh, use `ssh -t`. `baton trace` and `baton show` print text.");
    }

    int problem = 0;
    const bool is_known = setupterm(nullptr, STDOUT_FILENO, &problem) == OK;
    const bool can_draw = is_known && cursor_address != nullptr;
    if (is_known) {
        del_curterm(cur_term);
    }
    if (!can_draw) {
        throw bad_input("TERM names no terminal that can be drawn on",
                        "Set it, as in TERM=xterm-256color.");
    }
}

Screen::Screen() {
    std::setlocale(LC_CTYPE, "");
    has_unicode_ = std::string_view(nl_langinfo(CODESET)) == "UTF-8";
    tcgetattr(STDIN_FILENO, &usual_modes);

    screen_ = newterm(nullptr, stdout, stdin);
    if (screen_ == nullptr) {
        throw broken("cannot take over the terminal");
    }
    guard_against_crashes();

    raw();
    noecho();
    keypad(stdscr, true);
    idlok(stdscr, true);
    set_escdelay(50);

    const char* no_colour = std::getenv("NO_COLOR");
    has_colours_ = (no_colour == nullptr || *no_colour == '\0') && has_colors() &&
                   start_color() == OK && use_default_colors() == OK;
    for (size_t pair = 1; has_colours_ && pair < curses_colours.size(); ++pair) {
        const bool is_lighter = curses_colours[pair] == COLOR_BLUE && COLORS > lighter_blue;
        init_pair(static_cast<short>(pair), is_lighter ? lighter_blue : curses_colours[pair], -1);
    }
}

Screen::~Screen() {
    endwin();
    delscreen(screen_);
    for (const int number : fatal_signals) {
        std::signal(number, SIG_DFL);
    }
}

Area Screen::area() const {
    return {.height = getmaxy(stdscr), .width = getmaxx(stdscr)};
}

void Screen::begin_frame() {
    werase(stdscr);
}

int Screen::put(const Area& area, int line, int column, const Text& text) {
    for (const Span& span : text) {
        const bool is_coloured = has_colours_ && !(span.style.reversed && !span.style.bold);
        wattr_set(stdscr, attributes_of(span.style),
                  is_coloured ? static_cast<short>(span.style.colour) : short{0}, nullptr);

        for (const wchar_t one : decode(span.text)) {
            const int width = wcwidth(one);
            if (line >= 0 && line < area.height && column >= 0 && column + width <= area.width) {
                mvwaddnwstr(stdscr, area.top + line, area.left + column, &one, 1);
            }
            column += width;
        }
    }
    return column;
}

void Screen::end_frame(int cursor_column) {
    curs_set(cursor_column < 0 ? 0 : 1);
    wmove(stdscr, area().height - 1, std::max(cursor_column, 0));
    wrefresh(stdscr);
}

Key Screen::read_key(int milliseconds) {
    wtimeout(stdscr, milliseconds);
    wint_t code = 0;
    const int kind = wget_wch(stdscr, &code);

    // With SIGHUP ignored, nothing else tells that the other end has gone.
    pollfd input = {STDIN_FILENO, POLLIN};
    if (kind == ERR && ::poll(&input, 1, 0) > 0 && (input.revents & (POLLHUP | POLLERR)) != 0) {
        std::signal(SIGHUP, SIG_DFL);
        catch_interrupts();
        raise(SIGHUP);
    }
    check_signals();

    if (kind != OK) {
        return kind == KEY_CODE_YES ? translate(code) : key::none;
    }
    if (code == 0x7f || code == '\b') {
        return key::backspace;
    }
    return code == '\r' ? key::enter : static_cast<Key>(code);
}

void Screen::suspend() {
    endwin();
    raise(SIGTSTP);
    repaint();
}

void Screen::repaint() {
    clearok(curscr, true);
}

void Screen::copy(std::string_view text) {
    std::fputs(("\033]52;c;" + base64(text) + "\a").c_str(), stdout);
    std::fflush(stdout);
}

int width_of(std::string_view text) {
    const std::wstring wide = decode(text);
    return wcswidth(wide.data(), wide.size());
}

int width_of(const Text& text) {
    int width = 0;
    for (const Span& span : text) {
        width += width_of(span.text);
    }
    return width;
}

} // namespace baton::ui
