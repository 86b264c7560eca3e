#include "cli/schedule_options.h"

#include "schedule/schedule_file.h"
#include "support/error.h"
#include "support/text.h"
#include "target/kernel/vm/vm_files.h"

#include <fmt/core.h>

namespace baton {
namespace {

/// A schedule that comes through a pipe or as /dev/stdin has no folder of its own.
fs::path own_folder_of(const fs::path& schedule) {
    const fs::path folder = real_path(schedule.parent_path());
    const bool is_stream = folder == "/dev" || folder.native().starts_with("/proc/");
    return is_stream ? "." : folder;
}

/// Only the settings that name these paths, spelled from the current folder.
Settings settings_naming(const Settings& settings, const std::vector<NamedPath>& paths) {
    OptionKeys keys;
    for (const NamedPath& named : paths) {
        keys.insert(named.key);
    }
    return relative_to(overridden({}, settings, keys), ".");
}

void refuse_escapes(const Settings& settings, const fs::path& schedule) {
    const AllowedFolders allowed(own_folder_of(schedule));
    const std::vector<NamedPath> escapes = escapes_from(allowed, settings);
    if (!escapes.empty()) {
        throw bad_input(fmt::format("{}: a path in it {}", schedule.string(),
                                    allowed.describe_escape(escapes.front().path)),
                        "If you trust the schedule with that file, give it on the command line:" +
                            flags_for({settings_naming(settings, escapes)}));
    }
}

} // namespace

Settings settings_for(const TestOptions& options, const Schedule& schedule, const fs::path& path) {
    Settings own = overridden(schedule.settings, {}, options.given);
    refuse_escapes(own, path);

    // The names in a schedule count from where its runs began.
    if (schedule.settings.on_kernel && !own.bounds.start) {
        own.bounds.start = ProgramStart::FirstTask;
    }
    if (options.user) {
        own = overridden(own, {}, keys_with(Option::DroppedByUser));
    }
    return overridden(own, options.settings, options.given);
}

Schedule open_schedule(const fs::path& path, TestOptions& options, Progress& progress) {
    Schedule schedule = read_schedule(path, options.any_test ? "" : options.test);
    options.settings = settings_for(options, schedule, path);

    if (options.any_test && !schedule.test.empty() &&
        fs::path(schedule.test).stem() != fs::path(options.test).stem()) {
        progress.say(
            printable(fmt::format("Warning: {} was made for {}.", path.string(), schedule.test)));
    }
    return schedule;
}

std::string replay_command_for(const TestOptions& options, const fs::path& folder) {
    return fmt::format("{} replay {}{} --schedule", shell_word(program_invocation_name),
                       shell_word(options.test), replay_options_for(options, folder));
}

std::string replay_options_for(const TestOptions& options, const fs::path& folder) {
    // The schedule has the settings, but cannot be trusted with paths that lead out of its folders.
    RunOptions repeated = static_cast<const RunOptions&>(options);
    repeated.settings =
        settings_naming(options.settings, escapes_from(AllowedFolders(folder), options.settings));
    return flags_for(repeated);
}

} // namespace baton
