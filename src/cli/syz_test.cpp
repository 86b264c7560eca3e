#include "cli/syz_test.h"

#include "fuzz/calls/test_writer.h"
#include "fuzz/syzkaller/needs.h"
#include "support/text.h"
#include "target/kernel/build/kernel.h"
#include "target/wrapped_target.h"

#include <algorithm>
#include <fmt/format.h>

namespace baton {
namespace {

/// A program that a fuzzer has made up may well exit, crash or stop itself. Only what the kernel
/// does is a failure.
class KernelFailuresOnly final : public WrappedTarget {
public:
    KernelFailuresOnly(std::unique_ptr<Target> inner, std::vector<std::string> warnings)
        : WrappedTarget(std::move(inner)), warnings_(std::move(warnings)) {}

    Run execute(const Plan& plan) override {
        Run run = inner().execute(plan);
        const std::string kind = run.failure ? run.failure->kind : "";
        if (is_one_of(kind, {"exit", "signal", "abort"})) {
            run.failure.reset();
            ++run.losses.early_exits;
        }

        run.notes.insert(run.notes.end(), warnings_.begin(), warnings_.end());
        return run;
    }

private:
    std::vector<std::string> warnings_;
};

fs::path checkout_for(const TestOptions& options) {
    const char* variable = std::getenv("SYZKALLER");
    const std::string_view folder =
        options.syzkaller.empty() && variable != nullptr ? variable : options.syzkaller.c_str();
    if (folder.empty()) {
        throw bad_input(options.test + " cannot be read without syzkaller's descriptions",
                        "Name a checkout of syzkaller with --syzkaller DIR, or in $SYZKALLER. It "
                        "need not be built.");
    }
    return folder;
}

} // namespace

SyzTest::SyzTest(TestOptions options, Progress& progress)
    : options_(std::move(options)), progress_(progress),
      file_(fuzz::read_program_file(options_.test, checkout_for(options_))),
      warnings_(file_.warnings) {
    if (options_.user) {
        throw bad_input(options_.test + " is a program of syzkaller's, which runs only in a VM",
                        "Leave --user out.");
    }

    // Its calls were never meant to return.
    options_.settings.interrupts_sleeps = true;
}

fuzz::AsyncCalls SyzTest::given_async_calls() const {
    fuzz::AsyncCalls async;
    for (const std::string& word : options_.settings.async_calls) {
        for (const std::string_view part : split(word, ',')) {
            const std::string number(trim(part));
            if (number == fuzz::word_for_end) {
                async.push_back(fuzz::end_of_program);
                continue;
            }
            if (!check_whole_number(number, 1, file_.calls.size()).empty()) {
                throw bad_input(
                    fmt::format("{} has no call number {}", options_.test, number),
                    fmt::format("It has {}, which --async counts from 1. It also takes `end`.",
                                counted(file_.calls.size(), "call")));
            }
            async.push_back(std::stoull(number));
        }
    }

    std::ranges::sort(async);
    return async;
}

void SyzTest::check_kernel() {
    const Kernel kernel = reopen_kernel(options_.kernel, progress_);
    const ConfigValues config = parse_config(read_file(kernel.objects / ".config"));
    std::vector<std::string> lacks;
    std::string flags;

    for (const fuzz::Need& need : fuzz::needs_of_kernel(file_.calls)) {
        std::vector<std::string> missing;
        for (const Setting& setting : parse_fragment(need.settings, need.fragment)) {
            if (value_of(config, setting.option) == "n") {
                missing.push_back(setting.option);
            }
        }

        if (!missing.empty()) {
            lacks.push_back(fmt::format("{} for {}", fmt::join(missing, ", "), need.call));
            flags += " --config " + need.fragment;
        }
    }

    if (!lacks.empty()) {
        lack_ = printable(fmt::format("the kernel lacks {}", fmt::join(lacks, ", and ")));
        warnings_.push_back(fmt::format("The kernel lacks options that the program needs. To have "
                                        "them, give `baton kernel build --name NAME`{}.",
                                        flags));
    }
}

std::unique_ptr<Target> SyzTest::open_source(std::string_view source) {
    const TemporaryDirectory scratch;
    TestOptions written = options_;
    written.test = scratch.path() / fs::path(options_.test).filename().replace_extension(".c");
    written.settings.async_calls.clear();
    write_file(written.test, source);

    std::unique_ptr<Target> target = open_target(written, progress_);
    if (!std::exchange(has_opened_, true)) {
        check_kernel();
    }
    options_.target.is_kernel_open = true;
    return std::make_unique<KernelFailuresOnly>(std::move(target), warnings_);
}

std::unique_ptr<Target> SyzTest::open_race(const fuzz::AsyncCalls& async) {
    return open_source(
        fuzz::write_test_case(fuzz::in_threads(file_, async), *file_.descriptions, ""));
}

std::unique_ptr<Target> open_syz_test(const TestOptions& options, Progress& progress) {
    SyzTest test(options, progress);
    const fuzz::AsyncCalls given = test.given_async_calls();
    if (given.empty() && test.file().async_calls.empty()) {
        throw bad_input(options.test + " does not say which of its calls race",
                        "`baton explore` finds them. Or name each with --async NUMBER.");
    }
    return test.open_race(given.empty() ? test.file().async_calls : given);
}

} // namespace baton
