#include "failure/given_frames.h"

#include "failure/pattern.h"
#include "failure/stack.h"
#include "support/text.h"
#include "symbols/demangle.h"

#include <algorithm>
#include <cctype>
#include <charconv>

namespace baton {
namespace {

using Frame = GivenReport::Frame;

// clang-format off
constexpr std::string_view kernel_entries[] = {
    "entry_*", "do_syscall_*", "x64_sys_call", "__*_sys_*", "SyS_*", "SYSC_*", "ret_from_fork*",
    "kthread", "worker_thread", "process_one_work", "process_scheduled_works", "smpboot_thread_fn",
    "run_ksoftirqd", "handle_softirqs", "*do_softirq*", "invoke_softirq", "*irq_exit*", "rcu_core*",
    "rcu_do_batch", "*sysvec_*", "*common_interrupt", "*kcsan_*", "__tsan_*", "stack_trace_save",
    "save_stack*", "set_track", "poison_*", "print_*"};

constexpr std::string_view library_functions[] = {
    "*interceptor_*", "__asan*", "__tsan*", "__sanitizer*", "asan_thread_start", "__libc_*",
    "__GI_*", "_start", "start_thread", "*clone", "*clone3", "std::*", "__gnu_cxx::*", "operator new*",
    "operator delete*", "malloc", "calloc", "realloc", "free", "memcpy", "memmove", "memset",
    "memcmp", "strlen", "strcpy", "strcmp", "pthread_*", "__pthread_*", "raise", "abort",
    "__assert_fail*", "<null>"};
// clang-format on

constexpr std::string_view library_files[] = {"*/libsanitizer/*", "*/compiler-rt/*",
                                              "*/include/c++/*"};

/// Takes "fs/file.c:12" or "/my work/a.c:12:5" off the end of the text.
bool take_place(std::string_view& text, Frame& frame) {
    const size_t space = std::min(text.find(" /"), text.rfind(' '));
    if (space == std::string_view::npos) {
        return false;
    }

    const std::string_view word = text.substr(space + 1);
    const size_t colon = word.find(':');
    if (colon == std::string_view::npos || !contains(word.substr(0, colon), ".") ||
        std::from_chars(word.begin() + colon + 1, word.end(), frame.line).ec != std::errc{}) {
        return false;
    }

    frame.file = word.substr(0, colon);
    text = trim(text.substr(0, space));
    return true;
}

/// "#0 0x4011d6 in take(Queue*) /src/queue.cc:12:5", or "#0 take queue.c:12 (test+0x11d6)".
std::optional<Frame> sanitizer_frame(std::string_view text) {
    text = trim(text.substr(std::min(text.find(' '), text.size())));
    if (const std::optional<Captures> parts = match("0x* in *", text)) {
        text = parts->back();
    } else if (text.starts_with("0x")) {
        return std::nullopt;
    }

    text = text.substr(0, text.find(" (BuildId: "));
    if (const size_t module = text.rfind(" (");
        module != std::string_view::npos && contains(text.substr(module), "+0x")) {
        text = text.substr(0, module);
    }

    Frame frame;
    if (!take_place(text, frame)) {
        // It may still name a file, or an object.
        const size_t last = text.rfind(' ');
        const bool has_file = last != std::string_view::npos && contains(text.substr(last), ".") &&
                              !text.ends_with(')');
        text = text.substr(
            0, std::min({text.find(" <null>"), text.find(" /"), has_file ? last : text.size()}));
    }
    frame.function = plain_name(text);
    return frame.function.empty() ? std::nullopt : std::optional(frame);
}

bool is_name(std::string_view text) {
    return !text.empty() && std::isdigit(static_cast<unsigned char>(text.front())) == 0 &&
           !text.ends_with(':') && !contains(text, " ");
}

} // namespace

std::optional<Frame> read_frame(std::string_view line) {
    std::string_view text = trim(line);
    if (text.size() > 1 && text[0] == '#' && std::isdigit(static_cast<uint8_t>(text[1])) != 0) {
        return sanitizer_frame(text);
    }

    for (const std::string_view before : {"RIP: 0010:*", "pc : *", "[<*>] *"}) {
        const std::optional<Captures> parts = match(before, text);
        text = parts ? trim(parts->back()) : text;
    }

    Frame frame{.is_inlined = text.ends_with(" [inline]")};
    const std::optional<PrintedSymbol> symbol = find_printed_symbol(text);
    text = text.substr(0, text.rfind(" [inline]"));
    const bool has_place = take_place(text, frame);

    if (symbol && text.starts_with(symbol->function)) {
        frame.function = function_name(symbol->function);
    } else if (has_place && is_name(text)) {
        frame.function = function_name(text);
    } else {
        return std::nullopt;
    }
    return frame;
}

bool is_plumbing(const Frame& frame, bool in_kernel) {
    if (in_kernel) {
        return matches_any(kernel_entries, frame.function) ||
               !is_suspect({.function = frame.function, .file = frame.file});
    }
    return matches_any(library_functions, frame.function) || matches_any(library_files, frame.file);
}

} // namespace baton
