#pragma once

#include "search/strategy.h"
#include "support/error.h"
#include "support/files.h"

namespace CLI {
class App;
} // namespace CLI

namespace baton {

/// Each is a process or a VM, and more than this only slow each other down.
constexpr unsigned most_jobs = 256;

unsigned usable_cores();

struct ShardOptions {
    std::optional<Shard> shard;
    /// How many shards to submit, or 0.
    unsigned slurm = 0;
    std::vector<std::string> sbatch_options;
};

void add_shard_options(CLI::App& command, ShardOptions& options);

/// This very command for one shard. `left_out` are options with a value that it is not to have.
std::vector<std::string> command_of_shard(const std::string& shard,
                                          const std::vector<std::string>& left_out);

/// Submits this command as a job array, and says how to get its results from `folder`.
ExitStatus submit_to_slurm(const ShardOptions& options, const fs::path& folder, bool as_json);

} // namespace baton
