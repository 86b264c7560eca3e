#include "cli/flags.h"
#include "cli/schedule_options.h"
#include "report/json.h"
#include "report/text.h"
#include "schedule/cycles.h"
#include "schedule/schedule_file.h"
#include "support/output_file.h"
#include "support/text.h"

#include <algorithm>
#include <charconv>
#include <fmt/core.h>

namespace baton {
namespace {

struct ReplayOptions {
    TestOptions test;
    std::string schedule;
    std::vector<std::pair<std::string, std::string>> before;
    std::string save;
    uint64_t repeat = 1;
    std::string folder;
    bool gdb = false;
    OrderSearchOptions search;
};

bool is_id(std::string_view word) {
    return !word.empty() && word.find_first_not_of("0123456789") == std::string_view::npos;
}

/// An id is left for names_for_ids(), as only a run can tell what it means.
Name point_in(const std::string& word) {
    try {
        return is_id(word) ? Name{.short_form = word} : parse_point(word);
    } catch (const std::invalid_argument& problem) {
        throw bad_input(fmt::format("--before: \"{}\" is a bad point: {}", word, problem.what()),
                        "Give an id or a name from `baton trace`, FUNCTION: FIELD or FILE:LINE.");
    }
}

Name name_of_id(const CallTree& calls, const std::string& word) {
    RecordIndex id = no_record;
    std::from_chars(word.data(), word.data() + word.size(), id);
    if (id >= calls.trace().size() || !calls.trace()[id].is_point()) {
        throw bad_input(fmt::format("--before: {} is not the id of a point", word),
                        "Take the ids from `baton trace` with the same test and options.");
    }
    return calls.name_of(id);
}

/// Makes the run that `baton trace` makes with this schedule.
void names_for_ids(std::vector<Constraint>& constraints, Target& target, const Schedule& schedule,
                   Progress& progress) {
    std::vector<Name*> ids;
    for (Constraint& constraint : constraints) {
        for (Name* name : {&constraint.first, &constraint.then}) {
            if (is_id(name->short_form)) {
                ids.push_back(name);
            }
        }
    }
    if (ids.empty()) {
        return;
    }

    Resolution resolution = resolve(target, schedule);
    const Run run = run_in_order(target, resolution, {}, progress);
    const Trace trace(run, target.code());
    const CallTree& calls = trace.calls();
    for (Name* name : ids) {
        const std::string id = name->short_form;
        *name = name_of_id(calls, id);
        progress.say(printable(fmt::format("{} is {}", id, to_string(*name))));
    }
}

/// On the command line, a point that is unclear is a wrong call, and not a schedule gone stale.
void refuse_unclear_points(const Resolution& resolution) {
    if (resolution.ambiguous) {
        throw bad_input(resolution.missing.front(),
                        "Give one of these names, or add the thread, the access or a count.");
    }
    for (const Constraint& constraint : resolution.schedule.constraints) {
        refuse_one_context(constraint);
    }
}

void save_schedule(Schedule schedule, const Findings& findings, const Target& target,
                   const ReplayOptions& options) {
    schedule.test = fs::path(options.test.test).filename();
    schedule.settings = target.info().complete(options.test.settings);

    const Example* example = nullptr;
    if (!findings.failures.empty()) {
        example = &findings.failures.front().example;
    } else if (!findings.outcomes.empty() && findings.outcomes.front().example) {
        const Outcome& outcome = findings.outcomes.front();
        example = &*outcome.example;
    }

    if (example != nullptr) {
        const Trace trace(example->run, target.code());
        const CallTree& calls = trace.calls();

        // One worker of a pool may have done both jobs, which only switches can say.
        if (std::ranges::any_of(schedule.constraints, [](const Constraint& constraint) {
                return constraint.first.context == constraint.then.context;
            })) {
            schedule.switches = describe_order(example->plan, calls).switches;
            schedule.constraints.clear();
        }
        describe_starts(schedule, calls);
        describe_result(schedule, example->run);
    }
    write_output_file(options.save,
                      format_schedule(schedule, fs::path(options.save).parent_path()));
}

void point_at_copies(std::vector<Exhibit>& exhibits) {
    for (Exhibit& exhibit : exhibits) {
        exhibit.schedule =
            exhibit.run.empty() ? "" : fs::path(exhibit.run).replace_extension(".toml");
    }
}

ExitStatus run_replay(ReplayOptions options) {
    const Stopwatch watch;
    Progress progress;

    if (options.schedule.empty() && options.before.empty()) {
        throw bad_input("there is no order to replay", "Give --schedule FILE or --before A B.");
    }
    if (!options.folder.empty()) {
        check_output_folder(options.folder);
    }
    if (!options.save.empty()) {
        check_output_file(options.save);
    }

    std::vector<Constraint> added;
    added.reserve(options.before.size());
    for (const auto& [first, then] : options.before) {
        added.push_back({.first = point_in(first), .then = point_in(then), .origin = "--before"});
    }
    Schedule schedule = options.schedule.empty()
                            ? Schedule()
                            : open_schedule(options.schedule, options.test, progress);
    const std::unique_ptr<Target> target = open_target(options.test, progress);

    names_for_ids(added, *target, schedule, progress);
    for (const Constraint& constraint : added) {
        refuse_one_context(constraint);
        schedule.constraints.push_back(constraint);
        schedule.failure.reset();
        schedule.output.reset();
    }
    refuse_cycles(schedule.constraints);

    Resolution resolution = resolve(*target, schedule);
    if (!added.empty()) {
        refuse_unclear_points(resolution);
    }
    Replay result = replay(*target, resolution, options.repeat, progress, options.search);

    // A pipe cannot be read again.
    std::string path =
        added.empty() && fs::is_regular_file(options.schedule) ? options.schedule : "";
    if (!options.save.empty() && (result.order.ordering == Ordering::Stale || result.interrupted)) {
        progress.say(printable(options.save) + " was not written, as the order did not happen.");
    } else if (!options.save.empty()) {
        save_schedule(resolution.schedule, result.findings, *target, options);
        progress.say("Saved " + printable(options.save) + ".");
        path = options.save;
    }

    // What is saved beside a run has to be the whole order.
    const TemporaryDirectory scratch;
    const bool is_unsaved = path.empty() && !options.folder.empty();
    if (is_unsaved) {
        options.save = scratch.path() / "schedule.toml";
        save_schedule(resolution.schedule, result.findings, *target, options);
        path = options.save;
    }

    Results results = prepare_results(result.findings, *target,
                                      {.test = options.test.test,
                                       .folder = options.folder,
                                       .schedule = path,
                                       .settings = options.test.settings});
    results.total_seconds = watch.seconds();
    if (is_unsaved) {
        point_at_copies(results.failures);
        point_at_copies(results.outcomes);
    }

    fmt::print("{}",
               options.test.json ? replay_json(result, results) : replay_text(result, results));
    if (options.gdb && !result.interrupted) {
        std::fflush(stdout);
        target->debug(resolution.plan);
    }
    return exit_status_of(result.verdict());
}

} // namespace

void add_replay_command(CLI::App& app, CommandBody& chosen) {
    const auto options = std::make_shared<ReplayOptions>();

    CLI::App* command =
        app.add_subcommand("replay", "Run a test in the order that a schedule gives");
    command->footer("Example: baton replay examples/kernel/dup-vs-close.c --schedule "
                    "baton-out/outcome-3.toml --repeat 100");
    add_test_options(*command, options->test);

    add_value(*command, "--schedule", "FILE", options->schedule, "The order");
    add_value(*command, "--before", "A B", options->before,
              "Point A happens before point B: names, short forms or ids from `baton trace`")
        ->allow_extra_args(false);
    add_value(*command, "--save", "FILE", options->save,
              "Save the order, with this build's full names");
    command->add_flag("--any-test", options->test.any_test, "Take a schedule of another test");
    add_number(*command, "--repeat", options->repeat, "How many runs (default: 1)");
    add_number(*command, "--preemptions", options->search.preemptions,
               "The bound of the search for a run that meets the constraints", 0)
        ->type_name("K");
    add_number(*command, "--max-runs", options->search.max_runs, "Stop that search after so many");
    add_seconds(*command, "--timeout", options->search.time_out,
                "Stop that search after this long");
    add_value(*command, "--out", "DIR", options->folder,
              "Save a run of each failure and outcome here");
    command->add_flag("--gdb", options->gdb, "Then run a program under gdb, up to its failure")
        ->excludes("--json");

    run_if_named(*command, chosen, options, run_replay);
}

} // namespace baton
