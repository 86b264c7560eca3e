#include "cli/flags.h"
#include "fuzz/campaign/summary.h"
#include "fuzz/store/store.h"
#include "report/shard_results.h"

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

void add_merge_command(CLI::App& app, CommandBody& chosen) {
    const auto options = std::make_shared<MergeOptions>();

    CLI::App* command =
        app.add_subcommand("merge", "Join the results of a campaign's or a search's shards");
    command->footer("Example: baton merge baton-campaign");
    add_value(*command, "DIR", "", options->folder, "The shards' --out folder")->required();
    command->add_flag("--json", options->json, "Print one JSON object");

    run_if_named(*command, chosen, options, run_merge);
}

} // namespace baton
