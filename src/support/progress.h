#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <string_view>

namespace baton {

class Stopwatch {
public:
    double seconds() const {
        return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
    }

private:
    std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

/// Tells the user, on standard error, what is going on. Every line is made printable.
class Progress {
public:
    /// Takes the lines in place of standard error. `stays` tells say() from status().
    using Listener = std::function<void(std::string_view line, bool stays)>;

    explicit Progress(Listener listener = {});
    Progress(const Progress&) = delete;
    Progress& operator=(const Progress&) = delete;
    ~Progress() { clear(); }

    /// A line that stays.
    void say(std::string_view line);

    /// A line that the next one replaces. Call it as often as you like: a terminal is redrawn ten
    /// times a second, and a log gets a line every half minute.
    void status(std::string_view line);

    /// Whether status() would show its line now.
    bool wants_status() const;

    /// Takes the status line off the terminal.
    void clear();

private:
    Listener listener_;
    bool on_terminal_;
    /// Any job may say() something.
    std::atomic<bool> status_shown_ = false;
    Stopwatch since_status_;
};

} // namespace baton
