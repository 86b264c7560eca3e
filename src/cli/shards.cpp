#include "cli/shards.h"

#include "cli/flags.h"
#include "cli/test_options.h"
#include "support/process.h"
#include "support/text.h"

#include <charconv>
#include <fmt/format.h>
#include <sched.h>

namespace baton {
namespace {

constexpr unsigned most_shards = 10000;

Shard parse_shard(const std::string& text) {
    const std::vector<std::string_view> parts = split(text, '/');
    const auto number = [](std::string_view digits) {
        unsigned value = 0;
        return std::from_chars(digits.begin(), digits.end(), value).ptr == digits.end() ? value : 0;
    };

    const Shard shard = {number(parts.front()), number(parts.back())};
    if (parts.size() != 2 || shard.number < 1 || shard.number > shard.count ||
        shard.count > most_shards) {
        throw CLI::ValidationError("--shard", text + " is not I/N, with I from 1 to N, as in 2/8");
    }
    return shard;
}

std::string batch_script(unsigned count) {
    const std::string placeholder = "SHARD";
    std::vector<std::string> words = command_of_shard(placeholder, {"--slurm", "--sbatch"});
    const auto shard = std::ranges::find(words, "--shard") + 1;

    std::ranges::transform(words, words.begin(), shell_word);
    *shard = fmt::format("\"$SLURM_ARRAY_TASK_ID/{}\"", count);
    return fmt::format("#!/bin/sh\nexec {}\n", fmt::join(words, " "));
}

/// In the name of a log, Slurm reads % as the start of a pattern.
std::string as_slurm_pattern(const fs::path& path) {
    std::string pattern;
    for (const char letter : path.native()) {
        pattern.append(letter == '%' ? 2 : 1, letter);
    }
    return pattern;
}

} // namespace

unsigned usable_cores() {
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0
               ? std::min<unsigned>(CPU_COUNT(&cores), most_jobs)
               : 1;
}

void add_shard_options(CLI::App& command, ShardOptions& options) {
    command
        .add_option_function<std::string>(
            "--shard", [&](const std::string& text) { options.shard = parse_shard(text); },
            "Do one of N parts; `baton merge` joins their results")
        ->type_name("I/N");
    add_number(command, "--slurm", options.slurm, "Submit N shards as a Slurm job array", 1,
               most_shards)
        ->excludes("--shard");
    add_value(command, "--sbatch", "OPTION", options.sbatch_options,
              "An option for sbatch: --sbatch=--mem=2G")
        ->needs("--slurm")
        ->allow_extra_args(false);
}

std::vector<std::string> command_of_shard(const std::string& shard,
                                          const std::vector<std::string>& left_out) {
    const std::string line = read_file("/proc/self/cmdline");
    std::vector<std::string_view> words = split(line, '\0');
    words.pop_back();

    std::vector<std::string> command = {fs::read_symlink("/proc/self/exe"),
                                        std::string(words.at(1)), "--shard", shard};
    const auto end = std::ranges::find(words, "--");
    for (auto word = words.begin() + 2; word < end; ++word) {
        const auto option = std::ranges::find_if(left_out, [&](const std::string& name) {
            return *word == name || word->starts_with(name.size() == 2 ? name : name + "=");
        });
        if (option == left_out.end()) {
            command.emplace_back(*word);
        } else if (*word == *option) {
            ++word;
        }
    }
    command.insert(command.end(), end, words.end());
    return command;
}

ExitStatus submit_to_slurm(const ShardOptions& options, const fs::path& folder, bool as_json) {
    const fs::path script = fs::absolute(folder / "job.sh");
    std::vector<std::string> command = {
        require_program("sbatch", "slurm-client"),
        "--parsable",
        "--job-name=baton",
        fmt::format("--array=1-{}", options.slurm),
        "--requeue",
        "--open-mode=append",
        fmt::format("--output={}/%a.log", as_slurm_pattern(fs::absolute(folder / "logs")))};
    std::ranges::copy(options.sbatch_options, std::back_inserter(command));
    command.push_back(script);

    fs::create_directories(folder / "logs");
    write_file(script, batch_script(options.slurm));
    const CommandResult result = run_command({command});
    if (!result.succeeded) {
        throw broken("Slurm did not take the job:\n" + indent(last_lines(result.output, 5), "  "),
                     "Pass what it lacks with --sbatch, as in --sbatch=--partition=NAME.");
    }

    // The last line reads "JOB" or "JOB;CLUSTER".
    const std::string_view line = trim(last_lines(result.output, 1));
    const std::string_view job = line.substr(0, line.find_first_not_of("0123456789"));
    if (as_json) {
        fmt::print(R"({{"format": 1, "job": "{}", "shards": {}}})"
                   "\n",
                   job, options.slurm);
    } else {
        fmt::print("Submitted job {}, of {}. For the results, at any time: baton merge {}\n", job,
                   counted(options.slurm, "shard"), shell_word(folder.native()));
    }
    return ExitStatus::Pass;
}

} // namespace baton
