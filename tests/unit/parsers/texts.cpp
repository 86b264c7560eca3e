// What a kernel or a program prints, and the files that users write.

#include "failure/given_report.h"
#include "failure/kernel_report.h"
#include "failure/process_failure.h"
#include "fuzz/calls/parser.h"
#include "fuzz/calls/test_writer.h"
#include "fuzz/syzkaller/program_file.h"
#include "model/saved_symbols.h"
#include "parsers/parsers.h"
#include "schedule/schedule_file.h"
#include "support/text.h"

#include <csignal>

namespace baton {
namespace {

/// Returns whether `read` accepted its input.
template <typename Read>
bool is_accepted(Read read) {
    try {
        read();
        return true;
    } catch (const Error& error) {
        require(error.status() == ExitStatus::BadInput, "a wrong file is bad input");
        return false;
    }
}

void check_failure(const std::optional<Failure>& failure) {
    if (failure) {
        require(!failure->title.empty() && failure->title.find('\n') == std::string::npos,
                "a title is one line");
        require(printable(failure->title) == failure->title &&
                    printable(failure->report) == failure->report,
                "a failure is safe to print");
    }
}

bool check_console(std::string_view text) {
    const std::optional<Failure> failure = read_kernel_failure(text, SavedSymbols());
    check_failure(failure);
    check_failure(read_process_failure(SIGABRT, text));

    is_accepted([&] {
        const GivenReport given = parse_given_report(text, "report.txt");
        matches(given, failure.value_or(Failure()));
    });
    return failure.has_value();
}

std::vector<std::string> sample_consoles() {
    std::vector<std::string> consoles = files_in("unit/failure/consoles", ".txt");
    std::erase_if(consoles, [](const std::string& text) { return !check_console(text); });
    return consoles;
}

bool check_name(std::string_view text) {
    Name name;
    try {
        name = parse_point(text);
    } catch (const std::invalid_argument&) {
        return false;
    }
    require(parse_point(to_string(name)) == name, "a name that is written reads back the same");
    return true;
}

std::vector<std::string> sample_names() {
    return {
        "thread 1: dup > alloc_fd#2: read fdt->open_fds #3",
        "work 3: flush > Queue<int>::operator()(a > b): atomic write this->items[i > 2] (stack)",
        "hrtimer 4: end",
        "thread 2: main: mark ready #2",
        "deposit: balance",
        "thread 2: bank.c:17: write"};
}

bool check_schedule(std::string_view text) {
    Schedule schedule;
    if (!is_accepted([&] { schedule = parse_schedule(text, "a.toml"); })) {
        return false;
    }

    const std::string written = format_schedule(schedule);
    require(format_schedule(parse_schedule(written, "b.toml")) == written,
            "a schedule that is written reads back the same");
    return true;
}

std::vector<std::string> sample_schedules() {
    return files_in("formats", ".toml");
}

/// Up to where the C compiler takes over.
bool check_description(std::string_view text) {
    fuzz::Descriptions all = {.subsystems = {{"test"}}};
    fuzz::Scope others;
    const auto use = [&](const std::string&, const fuzz::Origin&) -> const fuzz::Scope& {
        return others;
    };

    others = parse_description({"others.calls", "resource fd\ntype length = 0..9\n"}, 0, all, use);
    return is_accepted([&] { parse_description({"test.calls", std::string(text)}, 0, all, use); });
}

std::vector<std::string> sample_descriptions() {
    return files_in("../descriptions", ".calls");
}

void write_as_test_case(const fs::path& program, const fs::path& checkout) {
    const fuzz::ProgramFile file = fuzz::read_program_file(program, checkout);
    write_test_case(file.calls, *file.descriptions, "");
}

/// A declaration is read only for a program that uses it.
bool check_syzlang(std::string_view text) {
    const TemporaryDirectory checkout;
    write_file(checkout.path() / "a.txt", text);
    write_file(checkout.path() / "b.txt", "resource fd[int32]\n");
    write_file(checkout.path() / "a.txt.const", "__NR_ioctl = 16\n");

    std::string program;
    for (const std::string_view line : lines_of(text)) {
        if (line.starts_with("ioctl$")) {
            program += std::string(line.substr(0, line.find('('))) + "(&AUTO=AUTO)\n";
        }
    }
    write_file(checkout.path() / "a.syz", program);
    return is_accepted([&] { write_as_test_case(checkout.path() / "a.syz", checkout.path()); });
}

std::vector<std::string> sample_syzlang() {
    return {read_file(BATON_TESTS_DIR "/syzlang/layouts.txt")};
}

bool check_syz_program(std::string_view text) {
    const TemporaryDirectory scratch;
    write_file(scratch.path() / "a.syz", text);
    return is_accepted(
        [&] { write_as_test_case(scratch.path() / "a.syz", BATON_TESTS_DIR "/syzlang"); });
}

std::vector<std::string> sample_syz_programs() {
    return files_in("syzlang", ".syz");
}

} // namespace

const Parser console_parser = {"console", check_console, sample_consoles};
const Parser name_parser = {"name", check_name, sample_names};
const Parser schedule_parser = {"schedule", check_schedule, sample_schedules};
const Parser description_parser = {"description", check_description, sample_descriptions};
const Parser syzlang_parser = {"syzlang", check_syzlang, sample_syzlang};
const Parser syz_program_parser = {"syz_program", check_syz_program, sample_syz_programs};

} // namespace baton
