#include "cli/commands.h"
#include "fuzz/store.h"
#include "fuzz/summary.h"
#include "report/shard_results.h"

#include <CLI/CLI.hpp>
#include <fmt/core.h>

namespace baton {
namespace {

struct MergeOptions {
    std::string folder;
    bool json = false;
};

ExitStatus run_merge(const MergeOptions& options) {
    if (fuzz::is_campaign(options.folder)) {
        return fuzz::print_summary(fuzz::merge_campaign(options.folder), options.folder,
                                   options.json);
    }

    const MergedSearch merged = merge_searches(options.folder);
    fmt::print("{}", options.json ? merged.json : merged.text);
    return exit_status_of(merged.verdict);
}

} // namespace

void add_merge_command(CLI::App& app, Action& chosen) {
    const auto options = std::make_shared<MergeOptions>();

    CLI::App* command =
        app.add_subcommand("merge", "Join the results of a campaign's or a search's shards");
    command->footer("Example: baton merge baton-campaign");
    command->add_option("DIR", options->folder, "The shards' --out folder")
        ->required()
        ->type_name("");
    command->add_flag("--json", options->json, "Print one JSON object");

    command->callback([&chosen, options] {
        chosen = [options] {
            return run_merge(*options);
        };
    });
}

} // namespace baton
