#include "target/kernel/build/make.h"

#include "support/error.h"
#include "support/interrupt.h"
#include "support/process.h"
#include "support/text.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <csignal>
#include <fcntl.h>
#include <fmt/core.h>
#include <thread>
#include <unistd.h>

namespace baton {
namespace {

/// When Baton dies, only its own child is told, and make does not pass a signal on to a compiler
/// that runs under a shell. This passes it to the whole process group.
constexpr const char* group_leader =
    R"(trap 'trap "" TERM; kill -TERM 0; wait; exit 143' TERM; "$@" & wait $!)";

constexpr std::chrono::milliseconds poll_interval(20);
constexpr size_t error_context_lines = 8;

constexpr std::array error_markers = {"error:", "Error:", "ERROR:",         "syntax error",
                                      "*** ",   "FAILED", "can't open file"};

std::string read_available(const Descriptor& file) {
    std::string text;
    std::array<char, 16384> buffer;
    for (ssize_t count = 0; (count = read(file.get(), buffer.data(), buffer.size())) > 0;) {
        text.append(buffer.data(), static_cast<size_t>(count));
    }
    return text;
}

/// Whether it is one of Kbuild's own, such as "  CC      fs/file.o".
bool is_step(std::string_view line) {
    return line.size() > 3 && line.starts_with("  ") && line[2] >= 'A' && line[2] <= 'Z';
}

bool is_error(std::string_view line) {
    // A compiler indents the source that it quotes, and that may say anything.
    if (line.starts_with(' ') || line.starts_with('\t') || contains(line, "warning:")) {
        return false;
    }
    return std::ranges::any_of(error_markers,
                               [&](const char* marker) { return contains(line, marker); });
}

} // namespace

bool Make::run(const std::string& target,
               const std::function<void(std::string_view)>& watch) const {
    Command command = {
        .arguments = {"/bin/sh", "-c", group_leader, "sh", "make", fmt::format("-j{}", jobs),
                      "LLVM=" + toolchain.llvm, "HOSTCC=gcc",
                      fmt::format("O={}", objects_folder_name),
                      // With these fixed, the same source gives the same vmlinux.
                      "KBUILD_BUILD_TIMESTAMP=1970-01-01", "KBUILD_BUILD_USER=baton",
                      "KBUILD_BUILD_HOST=baton", "KBUILD_BUILD_VERSION=1", target},
        .directory = folder.tree(),
        .environment = plain_environment(),
        .inherited = {lock.get()},
        .orphan_signal = SIGTERM,
    };
    command.arguments.insert(command.arguments.end(), variables.begin(), variables.end());
    command.environment.push_back("PATH=" + toolchain.search_path);

    // A file, not a pipe: SIGPIPE would end an orphaned make before it deletes its partial targets.
    const Descriptor writer = open_file(log, O_WRONLY | O_CREAT | O_APPEND);
    const Descriptor reader = open_file(log, O_RDONLY);
    lseek(reader.get(), 0, SEEK_END);
    Child child(command, writer);

    std::string pending;
    while (true) {
        const std::optional<int> status = child.poll();

        pending += read_available(reader);
        const size_t whole_lines = pending.rfind('\n') + 1;
        watch(std::string_view(pending).substr(0, whole_lines));
        pending.erase(0, whole_lines);

        check_interrupt();
        if (status) {
            return *status == 0;
        }
        std::this_thread::sleep_for(poll_interval);
    }
}

std::string first_error(std::string_view log) {
    const std::vector<std::string_view> lines = lines_of(log);
    auto line = std::ranges::find_if(lines, is_error);

    if (line == lines.end()) {
        return std::string(last_lines(log, error_context_lines));
    }

    // Make's own "*** [target] Error 1" gives no cause; what comes before it may.
    if (contains(*line, "*** [")) {
        const std::string_view before = log.substr(0, log.find(*line));
        return fmt::format("{}{}\n", last_lines(before, error_context_lines), *line);
    }

    std::string text = fmt::format("{}\n", *line);
    for (size_t count = 0; ++line != lines.end() && count < error_context_lines; ++count) {
        const bool explains = line->starts_with(' ') || line->starts_with('\t') ||
                              line->starts_with(">>>") || contains(*line, "note:");
        if (!explains || is_step(*line)) {
            break;
        }
        text += fmt::format("{}\n", *line);
    }
    return text;
}

bool runtime_is_at_fault(std::string_view error) {
    const std::string_view line = error.substr(0, error.find('\n'));

    // The runtime refuses some configs itself, and then names the options to set.
    if (contains(line, "Set CONFIG_")) {
        return false;
    }

    // The linker names the file that needs a missing symbol on the lines that follow.
    return contains(line, "kernel/baton/") ||
           (contains(line, "undefined symbol") && contains(error, "kernel/baton/"));
}

bool machine_is_at_fault(std::string_view log) {
    return reports_full_disk(log) || contains(log, "Killed\n") || contains(log, "] Error 137") ||
           contains(log, "Cannot allocate memory") || contains(log, "LLVM ERROR: out of memory");
}

} // namespace baton
