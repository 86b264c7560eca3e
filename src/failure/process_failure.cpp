#include "failure/process_failure.h"

#include "failure/failed_check.h"
#include "failure/pattern.h"
#include "support/text.h"
#include "symbols/demangle.h"

#include <csignal>
#include <cstring>
#include <fmt/core.h>
#include <sys/wait.h>

namespace baton {
namespace {

/// Other threads can print a little between an abort's message and the end of the process.
constexpr size_t lines_kept = 20;
constexpr size_t longest_process_title = 200;

/// A line that a library prints before it aborts.
struct AbortRule {
    std::string_view line;
    std::string_view kind;
    std::string_view title;
};

/// The first that matches any line applies. Most start with `*`, since the program may have left a
/// line of its own unfinished.
constexpr AbortRule abort_rules[] = {
    // BATON_CHECK() of baton.h. Its message is left to the report: it often holds values.
    {"*: BATON_CHECK(*) failed in *: *", "assert", "check({1}) failed in {2}"},

    // libstdc++ and libc++. The text of what() is left to the report: it often holds values.
    {"*terminate called after throwing an instance of '*'", "exception", "uncaught exception {1}"},
    {"*terminating * uncaught exception of type *: *", "exception", "uncaught exception {2}"},
    {"*terminating * uncaught exception of type *", "exception", "uncaught exception {2}"},
    // This one goes on to call std::terminate.
    {"*pure virtual method called", "abort", "pure virtual method called"},
    {"*terminate called without an active exception", "abort", "std::terminate called"},

    // glibc's malloc. Which of its checks fails depends on the heap's layout, so titles omit that.
    {"*free(): double free detected*", "double-free", "double free"},
    {"*double free or corruption (*)", "double-free", "double free"},
    {"*free(): invalid pointer", "invalid-free", "invalid free"},
    {"*munmap_chunk(): invalid pointer", "invalid-free", "invalid free"},
    {"*free(): *", "heap-corruption", "heap corruption"},
    {"*alloc(): *", "heap-corruption", "heap corruption"},
    {"*malloc_consolidate(): *", "heap-corruption", "heap corruption"},
    {"*tcache_thread_shutdown(): *", "heap-corruption", "heap corruption"},
    {"*corrupted size vs. prev_size*", "heap-corruption", "heap corruption"},
    {"*corrupted double-linked list*", "heap-corruption", "heap corruption"},
    {"*Fatal glibc error: *malloc*", "heap-corruption", "heap corruption"},

    // -fstack-protector and _FORTIFY_SOURCE.
    {"* stack smashing detected *", "out-of-bounds", "stack corruption"},
    {"* buffer overflow detected *", "out-of-bounds", "buffer overflow"},
};

/// glibc prints "program: file:line: function: Assertion `expression' failed.", and libstdc++'s
/// checks the same with no program and another quote.
std::optional<std::string> assertion_title(std::string_view line) {
    std::optional<Captures> parts = match("*: Assertion `*' failed.", line);
    if (!parts) {
        parts = match("*: Assertion '*' failed.", line);
    }
    if (!parts) {
        return std::nullopt;
    }

    // No function's signature holds ": ".
    const std::string_view origin = parts->front();
    const size_t function_start = origin.rfind(": ");
    if (function_start == std::string_view::npos) {
        return fmt::format("assert({}) failed", parts->back());
    }

    // The file's folder depends on where it was compiled, and the line on every edit.
    std::string_view file = origin.substr(0, function_start);
    file = file.substr(0, file.rfind(':'));
    file.remove_prefix(file.find_last_of("/:") + 1);
    return fmt::format("assert({}) failed in {} ({})", parts->back(),
                       plain_name(origin.substr(function_start + 2)), trim(file));
}

std::optional<Failure> explain_abort(std::string_view output) {
    const std::vector<std::string_view> lines = lines_of(output);
    for (const std::string_view line : lines) {
        if (std::optional<std::string> title = assertion_title(line)) {
            return Failure{"assert", std::move(*title)};
        }
    }

    for (const AbortRule& rule : abort_rules) {
        for (const std::string_view line : lines) {
            if (const std::optional<Captures> captures = match(rule.line, line)) {
                return Failure{std::string(rule.kind), expand(rule.title, *captures)};
            }
        }
    }
    return std::nullopt;
}

Failure explain_signal(int signal, std::string_view output) {
    if (signal == SIGABRT) {
        if (std::optional<Failure> failure = explain_abort(output)) {
            return std::move(*failure);
        }
    }

    const char* const name = sigabbrev_np(signal);
    return {"signal", name == nullptr ? fmt::format("killed by signal {}", signal)
                                      : fmt::format("killed by SIG{}", name)};
}

} // namespace

std::optional<Failure> read_process_failure(int wait_status, std::string_view output) {
    const std::string_view last_output = last_lines(output, lines_kept);

    Failure failure;
    if (WIFSIGNALED(wait_status)) {
        failure = explain_signal(WTERMSIG(wait_status), last_output);
    } else if (WIFEXITED(wait_status) && WEXITSTATUS(wait_status) != 0) {
        failure = {"exit", fmt::format("exit status {}", WEXITSTATUS(wait_status))};
    } else {
        return std::nullopt;
    }

    failure.title = printable(failure.title.substr(0, longest_process_title));
    failure.report = failure.title + '\n';
    if (const auto title = failure.kind == "exit" ? title_of_failed_check(output) : std::nullopt) {
        failure.title = printable(title->substr(0, longest_process_title));
    }
    if (!last_output.empty()) {
        failure.report += "\nIts last output:\n" + printable(indent(last_output, "  "));
    }
    return failure;
}

std::string_view reason_for_exit(std::string_view output) {
    for (const std::string_view line : lines_of(output)) {
        if (contains(line, ": TCONF: ") || contains(line, ": TBROK: ")) {
            return trim(line);
        }
    }
    return trim(last_lines(output, 1));
}

bool is_skip(int wait_status) {
    return WIFEXITED(wait_status) && WEXITSTATUS(wait_status) == skip_status;
}

} // namespace baton
