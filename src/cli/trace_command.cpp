#include "cli/flags.h"
#include "cli/schedule_options.h"
#include "model/run_file.h"
#include "report/json.h"
#include "report/text.h"
#include "schedule/schedule_file.h"
#include "support/output_file.h"
#include "support/text.h"

#include <fmt/core.h>

namespace baton {
namespace {

struct TraceOptions {
    TestOptions test;
    std::string schedule;
    std::string save;
    ListOptions list;
};

ExitStatus run_trace(TraceOptions options) {
    Progress progress;
    const bool has_schedule = !options.schedule.empty();

    if (!options.save.empty()) {
        check_output_file(options.save);
    }
    const Schedule schedule =
        has_schedule ? open_schedule(options.schedule, options.test, progress) : Schedule{};
    const std::unique_ptr<Target> target = open_target(options.test, progress);

    Resolution resolution = resolve(*target, schedule);
    const Run run = run_in_order(*target, resolution, {}, progress);
    const Trace trace(run, target->code());
    const CallTree& calls = trace.calls();

    Replay result = {.order = verify_order(resolution, trace)};
    result.findings.add(resolution.plan, trace);
    if (!options.save.empty()) {
        Schedule followed = resolution.schedule;
        followed.test = fs::path(options.test.test).filename();
        followed.settings = target->info().complete(options.test.settings);

        const std::string text = format_schedule(followed, fs::path(options.save).parent_path());
        write_output_file(options.save, format_run(calls, followed.test, text));
    }

    const std::vector<ListedRecord> records = list_records(calls, options.list);
    if (options.test.json) {
        const auto order = has_schedule ? std::optional(result.order) : std::nullopt;
        fmt::print("{}", run_json(calls, records, result.verdict(), order));
    } else {
        fmt::print("{}{}", has_schedule ? order_text(result) : "",
                   run_text(run, listing_text(records)));
        if (const auto doubt = result.findings.reason_for_doubt(); doubt && !run.failure) {
            fmt::print("\nInconclusive: {}.\n", printable(*doubt));
        }
    }
    return exit_status_of(result.verdict());
}

} // namespace

void add_list_options(CLI::App& command, ListOptions& options) {
    command.add_flag("--all", options.everything, "Also allocations, and points that are private");
    command.add_flag_callback(
        "--housekeeping", [&] { options.housekeeping = Housekeeping::Show; },
        "Also what RCU, the allocators and the scheduler do");
}

void add_trace_command(CLI::App& app, CommandBody& chosen) {
    const auto options = std::make_shared<TraceOptions>();

    CLI::App* command =
        app.add_subcommand("trace", "Run a test once, and list where its threads communicate");
    command->footer("Example: baton trace examples/kernel/dup-vs-close.c");
    add_test_options(*command, options->test);
    add_list_options(*command, options->list);

    add_value(*command, "--schedule", "FILE", options->schedule,
              "The order (default: one after another)");
    command->add_flag("--any-test", options->test.any_test, "Take a schedule of another test");
    add_value(*command, "--save", "RUN", options->save, "Save the run, for `baton show`");

    run_if_named(*command, chosen, options, run_trace);
}

} // namespace baton
