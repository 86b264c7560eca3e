#include "failure/given_frames.h"

#include "failure/given_text.h"
#include "failure/pattern.h"
#include "failure/stack.h"
#include "support/text.h"
#include "symbols/demangle.h"
#include "symbols/tokens.h"

#include <algorithm>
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

/// After these words a function is only mentioned.
constexpr std::string_view words_before_mention[] = {"in", "at", "at:", "is", "by", "from", "/"};

/// The kernel's lines that have a function's address, and yet are no part of a stack.
constexpr std::string_view lines_with_mention[] = {"*irqs last *abled at *", "lr : *", "ra : *",
                                                   "LR [*", "Workqueue: *"};

constexpr std::string_view decimal_digits = "0123456789";
constexpr size_t nowhere = std::string_view::npos;

std::string_view last_word(std::string_view text) {
    text = trim(text);
    return text.substr(text.rfind(' ') + 1);
}

/// The part of `text` that comes before `part`, which lies within it.
std::string_view text_before(std::string_view text, std::string_view part) {
    return text.substr(0, static_cast<size_t>(part.data() - text.data()));
}

/// The name of the function that `text` ends with. Empty if it ends otherwise.
std::string_view last_name(std::string_view text) {
    const std::string_view word = last_word(text);
    size_t start = std::min(word.rfind("operator"), word.size());
    while (start > 0) {
        if (word.substr(0, start).ends_with("::")) {
            start -= 2;
        } else if (is_word_letter(word[start - 1]) || contains(".~{}", word.substr(start - 1, 1))) {
            --start;
        } else {
            break;
        }
    }

    const std::string_view name = word.substr(start);
    const bool ends_path = word.substr(0, start).ends_with('/');
    return ends_path || name.find_first_of("0123456789.:") == 0 ? word.substr(word.size()) : name;
}

bool is_mention(std::string_view line, std::string_view name) {
    // Older kernels print "[<ffffffff8104a2bd>]" before each name.
    std::string_view before = trim(text_before(line, name));
    if (before.ends_with(">]")) {
        before = before.substr(0, before.rfind("[<"));
    }

    // A question mark says that the unwinder is unsure of the function.
    return before.ends_with('?') ||
           std::ranges::count(words_before_mention, last_word(before)) > 0 ||
           has_any_phrase(lines_with_mention, line);
}

/// "fs/file.c:12" or "a.c:12:5", as parts of the text that it was found in.
struct PrintedPlace {
    /// Only the last word of a path that has spaces.
    std::string_view file;
    unsigned line = 0;
    std::string_view after;
};

std::optional<PrintedPlace> place_in_word(std::string_view text, std::string_view word) {
    // The colon of a drive, as in "C:\src\a.c:12", comes before any dot.
    const size_t colon = word.find(':', word.find('.'));
    PrintedPlace place = {.file = word.substr(0, colon)};
    if (colon == nowhere || !is_word_letter(place.file.back()) ||
        contains(decimal_digits, place.file.substr(place.file.rfind('.') + 1, 1)) ||
        std::from_chars(word.begin() + colon + 1, word.end(), place.line).ec != std::errc{}) {
        return std::nullopt;
    }

    const size_t end =
        text.find_first_not_of("0123456789:", text_before(text, word).size() + colon);
    place.after = text.substr(std::min(end, text.size()));
    return place;
}

std::optional<PrintedPlace> last_place(std::string_view text) {
    std::optional<PrintedPlace> last;
    for (const std::string_view word : split(text, ' ')) {
        if (const std::optional<PrintedPlace> place = place_in_word(text, word)) {
            last = place;
        }
    }
    return last;
}

/// The whole of an absolute path that has spaces, such as "/my work/a.c", from its last word.
std::string_view whole_path(std::string_view text, std::string_view file) {
    const std::string_view before = text_before(text, file);
    const size_t space = before.rfind(" /");
    if (file.starts_with('/') || space == nowhere || contains(before.substr(space), ":")) {
        return file;
    }
    return {before.begin() + space + 1, file.end()};
}

struct NumberedLine {
    bool is_indented = false;
    std::string_view rest;
};

/// Splits a line at its last "#3 ". Docker's builds number their own lines like that too, and go on
/// with the time.
NumberedLine split_at_frame_number(std::string_view line) {
    for (size_t mark = line.size(); mark > 0 && (mark = line.rfind('#', mark - 1)) != nowhere;) {
        const size_t end = line.find_first_not_of(decimal_digits, mark + 1);
        if (end != nowhere && end > mark + 1 && line[end] == ' ') {
            const std::string_view rest = trim(line.substr(end));
            const bool is_time = rest.find_first_of(decimal_digits) == 0 && !rest.starts_with("0x");
            return {line.substr(0, mark).ends_with("  "), is_time ? "" : rest};
        }
    }
    return {};
}

/// "#0 0x4011d6 in take(Queue*) /src/queue.cc:12:5", or "#0 take queue.c:12 (test+0x11d6)". gdb's
/// "#0  take (queue=0x0) at queue.c:12" is close enough.
std::optional<Frame> sanitizer_frame(std::string_view line) {
    auto [is_indented, text] = split_at_frame_number(line);
    const std::optional<Captures> after_address = match("0x* in *", text);
    text = after_address ? after_address->back() : text;

    const size_t offset = text.rfind("+0x");
    const size_t module = offset == nowhere ? nowhere : text.rfind(" (", offset);
    text = text.substr(0, std::min(module, text.find(" (BuildId: ")));

    const std::optional<PrintedPlace> place = last_place(text);
    const bool ends_with_place = place && !contains(place->after, ")");

    // A number alone proves nothing: a kernel's version has "#1 SMP".
    const bool is_frame = is_indented || after_address || module != nowhere || ends_with_place;
    if (!is_frame || text.starts_with("0x")) {
        return std::nullopt;
    }

    Frame frame;
    if (ends_with_place) {
        const std::string_view file = whole_path(text, place->file);
        frame.file = file;
        frame.line = place->line;
        text = trim(text_before(text, file));
    } else {
        // It may still name a file, or an object.
        const size_t last = text.rfind(' ');
        const bool has_file =
            last != nowhere && contains(text.substr(last), ".") && !text.ends_with(')');
        text = text.substr(
            0, std::min({text.find(" <null>"), text.find(" /"), has_file ? last : text.size()}));
    }

    if (text.ends_with(") at") || text.ends_with(") from")) {
        text = text.substr(0, text.find(" ("));
    }
    frame.function = plain_name(text);
    return frame.function.empty() ? std::nullopt : std::optional(frame);
}

/// The last place within the bracket that `text` starts with. decode_stacktrace.sh lists the places
/// of inlined functions first, without their names, and the function's own place last.
PrintedPlace place_in_brackets(std::string_view text) {
    size_t end = 0;
    for (int depth = 0; end < text.size(); ++end) {
        depth += text[end] == '(' ? 1 : text[end] == ')' ? -1 : 0;
        if (depth == 0) {
            // The script prints "??:?" or "file.c:?" where it does not know.
            return last_place(text.substr(1, end - 1)).value_or(PrintedPlace());
        }
    }

    // A mail has wrapped the line, so its last place is missing.
    return {};
}

/// "take+0x1c/0x70 [queue]", with "lib/queue.c:12" after it if it was symbolised.
std::optional<Frame> kernel_frame(std::string_view line, const PrintedSymbol& symbol) {
    if (is_mention(line, symbol.function)) {
        return std::nullopt;
    }

    const std::string_view rest = trim({symbol.text.end(), line.end()});
    const PrintedPlace place =
        rest.starts_with('(') ? place_in_brackets(rest) : last_place(rest).value_or(PrintedPlace());
    return Frame{function_name(symbol.function), std::string(place.file), place.line};
}

/// "take (include/linux/list.h:150 lib/queue.c:12) queue", from decode_stacktrace.sh.
std::optional<Frame> decoded_frame(std::string_view line) {
    constexpr size_t longest_place = 512;

    for (size_t space = line.size();
         space > 0 && (space = line.rfind(" (", space - 1)) != nowhere;) {
        const std::string_view inside = line.substr(space + 2, longest_place);
        const std::string_view first = inside.substr(0, inside.find_first_of(" )"));
        if (!place_in_word(first, first) && !first.ends_with(":?") && !first.starts_with("??:")) {
            continue;
        }

        const std::string_view name = last_name(line.substr(0, space));
        if (name.empty() || is_mention(line, name)) {
            return std::nullopt;
        }
        const PrintedPlace place = place_in_brackets(line.substr(space + 1));
        return Frame{function_name(name), std::string(place.file), place.line};
    }
    return std::nullopt;
}

/// "  take lib/queue.c:12", as Baton prints it, and as syzbot does with " [inline]" after it. Prose
/// can end like that too, so the frame must be marked, be indented, or continue a stack.
std::optional<Frame> plain_frame(std::string_view line, bool follows_stack) {
    const std::optional<PrintedPlace> place = last_place(line);
    const bool is_inlined = place && contains(place->after, " [inline]");
    if (!place || (!is_inlined && !place->after.empty())) {
        return std::nullopt;
    }

    // After an indented function, all the rest is its file, spaces and all.
    std::string_view file = place->file;
    const size_t gap = text_before(line, file).rfind("  ");
    if (gap != nowhere && !is_inlined) {
        const std::string_view indented = line.substr(gap + 2);
        const std::string_view word = indented.substr(0, indented.find(' '));
        if (word.end() < file.begin() && last_name(word) == word) {
            const std::string_view path = {word.end() + 1, file.end()};
            const bool is_path = follows_stack || path.starts_with('/') || contains(file, "/");
            file = is_path && !contains(path, ":") && !contains(path, " at ") ? path : file;
        }
    }

    const std::string_view name = last_name(text_before(line, file));
    const std::string_view before = text_before(line, name);
    const bool stands_out = before.ends_with("  ") || std::ranges::none_of(before, is_word_letter);
    if (name.empty() || std::ranges::count(words_before_mention, name) > 0 ||
        is_mention(line, name) || (!is_inlined && !stands_out && !follows_stack)) {
        return std::nullopt;
    }
    return Frame{function_name(name), std::string(file), place->line, is_inlined};
}

std::optional<FoundFrame> written_by(ReportWriter writer, std::optional<Frame> frame) {
    return frame ? std::optional(FoundFrame{std::move(*frame), writer}) : std::nullopt;
}

} // namespace

std::optional<FoundFrame> find_frame(std::string_view line, bool follows_stack) {
    if (const std::optional<PrintedSymbol> symbol = find_printed_symbol(line)) {
        return written_by(ReportWriter::Kernel, kernel_frame(line, *symbol));
    }
    if (std::optional<Frame> frame = sanitizer_frame(line)) {
        return written_by(ReportWriter::Sanitizer, std::move(frame));
    }
    if (std::optional<Frame> frame = decoded_frame(line)) {
        return written_by(ReportWriter::Kernel, std::move(frame));
    }
    return written_by(ReportWriter::Baton, plain_frame(line, follows_stack));
}

bool is_plumbing(const Frame& frame, bool in_kernel) {
    if (in_kernel) {
        return matches_any(kernel_entries, frame.function) ||
               !is_suspect({.function = frame.function, .file = frame.file});
    }
    return matches_any(library_functions, frame.function) || matches_any(library_files, frame.file);
}

} // namespace baton
