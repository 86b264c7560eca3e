#include "target/kernel/self_test/self_test.h"

#include "runtime/linux/mailbox.h"
#include "support/digest.h"
#include "support/embedded.h"
#include "support/text.h"
#include "target/kernel/self_test/entry_points.h"
#include "target/kernel/self_test/expectations.h"
#include "target/unusable_kernel.h"

#include <fmt/core.h>

namespace baton {
namespace {

/// Raise it when the checks change and guest/self_test.c does not, so that kept answers are
/// dropped.
constexpr int checks_version = 1;

void check_ran_to_its_end(const Kernel& kernel, const Run& run) {
    const bool is_whole = run.losses.kept_control() && run.losses.unfinished_runs == 0;
    if (!run.failure && is_whole) {
        return;
    }

    const fs::path log = kernel.derived / "self-test.log";
    write_file(log, run.failure ? run.failure->report : run.console);
    throw UnusableKernel(
        ExitStatus::Broken,
        fmt::format("the kernel {} (Linux {}) fails Baton's self-test: {}", kernel.name,
                    kernel.release,
                    run.failure ? printable(run.failure->title) : "control was lost"),
        fmt::format("The self-test makes ordinary system calls in one thread. Unless your changes "
                    "break those, Baton does not support this kernel yet. The report is in {}",
                    log.string()));
}

/// The runtime's Kbuild has made the list.
std::vector<std::string> unknown_names(const Kernel& kernel) {
    const std::string names = read_file(kernel.objects / "kernel/baton/unknown.names");

    std::vector<std::string> sentences;
    for (const std::string_view name : lines_of(names)) {
        sentences.push_back(
            fmt::format("Baton's list of housekeeping work names {}, which is gone.", name));
    }
    return sentences;
}

std::string check(const Kernel& kernel, const Run& run) {
    check_ran_to_its_end(kernel, run);

    std::string text;
    for (const std::vector<std::string>& sentences :
         {unmet_expectations(run), unwrapped_entry_points(kernel), unknown_names(kernel)}) {
        for (const std::string& sentence : sentences) {
            text += sentence + "\n";
        }
    }
    return text;
}

} // namespace

std::vector<std::string> find_missing_hooks(const Kernel& kernel, Executor executor,
                                            const std::function<Run(GuestTest)>& execute) {
    const std::string image(embedded_file("guest/self-test"));
    const std::string name = "self-test-" + digest(fmt::format("{} {} {}", checks_version,
                                                               static_cast<int>(executor), image));

    std::optional<std::string> text = try_read_file(kernel.derived / name);
    if (!text) {
        text = try_read_file(kernel.owners_derived / name);
    }
    if (!text) {
        text = check(kernel,
                     execute({.path = "Baton's self-test", .files = {{BATON_TEST_PATH, image}}}));
        write_file(kernel.derived / name, *text);
    }

    const std::vector<std::string_view> lines = lines_of(*text);
    return {lines.begin(), lines.end()};
}

} // namespace baton
