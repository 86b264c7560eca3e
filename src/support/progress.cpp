#include "support/progress.h"

#include "support/text.h"
#include "support/unicode.h"

#include <cstdio>
#include <cstdlib>
#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

namespace baton {
namespace {

constexpr double terminal_interval = 0.1;
constexpr double log_interval = 30;

size_t terminal_width() {
    winsize size = {};
    return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

bool can_redraw() {
    const char* terminal = std::getenv("TERM");
    return isatty(STDERR_FILENO) != 0 && terminal != nullptr &&
           std::string_view(terminal) != "dumb";
}

} // namespace

Progress::Progress(Listener listener)
    : listener_(std::move(listener)), on_terminal_(listener_ || can_redraw()) {}

void Progress::say(std::string_view line) {
    if (listener_) {
        listener_(printable(line), true);
        return;
    }

    clear();
    fmt::print(stderr, "{}\n", printable(line));
}

bool Progress::wants_status() const {
    return since_status_.seconds() >= (on_terminal_ ? terminal_interval : log_interval);
}

void Progress::status(std::string_view line) {
    if (!wants_status()) {
        return;
    }
    since_status_ = {};

    if (listener_) {
        listener_(one_line(line), false);
    } else if (on_terminal_) {
        fmt::print(stderr, "\r{}\033[K", first_columns(one_line(line), terminal_width() - 1));
        status_shown_ = true;
    } else {
        say(line);
    }
}

void Progress::clear() {
    if (status_shown_) {
        std::fputs("\r\033[K", stderr);
        status_shown_ = false;
    }
}

} // namespace baton
