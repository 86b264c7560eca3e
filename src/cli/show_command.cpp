#include "cli/commands.h"
#include "report/diagram.h"
#include "report/json.h"
#include "report/perfetto.h"
#include "report/run_file.h"
#include "report/text.h"
#include "ui/page.h"
#include "ui/workbench.h"

#include <CLI/CLI.hpp>
#include <fmt/core.h>

namespace baton {
namespace {

struct ShowOptions {
    std::string path;
    bool points = false;
    std::string format = "text";
    ListOptions list;
    fs::path source;
};

std::string html_of(const ShowOptions& options) {
    ui::Workbench bench(options.path, {.source = options.source});
    const bool housekeeping = options.list.housekeeping == Housekeeping::Show;
    if (options.list.everything || housekeeping) {
        bench.outline().set_filter(
            {.kind = ui::Filter::Kind::Everything, .housekeeping = housekeeping});
    }
    return ui::report_page(bench);
}

ExitStatus run_show(const ShowOptions& options) {
    if (options.format == "html") {
        fmt::print("{}", html_of(options));
        return ExitStatus::Pass;
    }

    const SavedRun saved = read_run(options.path);
    const Trace trace(saved.run, *saved.code);
    const CallTree calls(trace);

    if (options.format == "perfetto") {
        fmt::print("{}", perfetto_json(calls, saved.test, options.list));
        return ExitStatus::Pass;
    }
    if (options.format == "json") {
        Replay result;
        result.findings.add({}, trace);
        fmt::print("{}", run_json(calls, list_records(calls, options.list), result.verdict(), {}));
        return ExitStatus::Pass;
    }

    const bool lists = options.points || options.list.everything ||
                       options.list.housekeeping == Housekeeping::Show;
    const std::string body =
        lists ? listing_text(list_records(calls, options.list)) : draw_diagram(calls);
    fmt::print("{}", run_text(saved.run, body));
    return ExitStatus::Pass;
}

} // namespace

void add_source_option(CLI::App& command, fs::path& folder) {
    command.add_option("--source", folder, "Where the source of a saved run is now")
        ->check(CLI::Validator(CLI::ExistingDirectory).description(""))
        ->type_name("DIR");
}

void add_show_command(CLI::App& app, Action& chosen) {
    const auto options = std::make_shared<ShowOptions>();

    CLI::App* command = app.add_subcommand("show", "Draw the diagram of a saved run");
    command->footer("Example: baton show baton-out/outcome-3.run");
    command->add_option("RUN", options->path, "A .run file")->required()->type_name("");
    command->add_flag("--points", options->points, "List its communication points instead");
    add_list_options(*command, options->list);
    command->add_option("--format", options->format, "What to print (default: text)")
        ->check(CLI::IsMember({"text", "json", "perfetto", "html"}).description(""))
        ->type_name("text|json|perfetto|html");
    add_source_option(*command, options->source);
    command
        ->add_flag_callback(
            "--json", [options] { options->format = "json"; }, "The same as --format json")
        ->excludes("--format");

    command->callback([&chosen, options] {
        chosen = [options] {
            return run_show(*options);
        };
    });
}

} // namespace baton
