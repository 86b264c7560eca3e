#include "cli/schedule_options.h"

#include "schedule/schedule_file.h"
#include "support/error.h"
#include "support/text.h"
#include "target/kernel/equipment_files.h"

#include <fmt/core.h>

namespace baton {
namespace {

/// A schedule that comes through a pipe or as /dev/stdin has no folder of its own.
fs::path own_folder_of(const fs::path& schedule) {
    const fs::path folder = real_path(schedule.parent_path());
    const bool is_stream = folder == "/dev" || folder.native().starts_with("/proc/");
    return is_stream ? "." : folder;
}

/// The options that give the whole of these settings, with paths from the current folder.
std::string options_giving(const Settings& settings, const std::vector<NamedPath>& paths) {
    std::set<SettingKey> which;
    for (const NamedPath& named : paths) {
        which.insert(named.setting);
    }
    return options_for(relative_to(overridden({}, settings, which).equipment, "."));
}

void refuse_escapes(const Settings& settings, const fs::path& schedule) {
    const AllowedFolders allowed(own_folder_of(schedule));
    const std::vector<NamedPath> escapes = escapes_from(allowed, settings.equipment);
    if (!escapes.empty()) {
        throw bad_input(fmt::format("{}: a path in it {}", schedule.string(),
                                    allowed.describe_escape(escapes.front().path)),
                        "If you trust the schedule with that file, give it on the command line:" +
                            options_giving(settings, escapes));
    }
}

} // namespace

Settings settings_for(const TestOptions& options, const Schedule& schedule, const fs::path& path) {
    Settings own = overridden(schedule.settings, {}, options.given);
    refuse_escapes(own, path);

    // These only say how a kernel's runtime is to control the test.
    if (options.user) {
        own = overridden(own, {},
                         {SettingKey::Target, SettingKey::Executor, SettingKey::Points,
                          SettingKey::Laps, SettingKey::MaxSyscalls});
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

std::string options_for(const Equipment& equipment) {
    std::string text;
    const auto add = [&](const char* option, const std::string& value) {
        text += value.empty() ? "" : fmt::format(" {} {}", option, shell_word(value));
    };

    for (const Module& module : equipment.modules) {
        add("--module", to_string(module));
    }
    for (const std::string& disk : equipment.disks) {
        add("--disk", disk);
    }
    for (const Copy& copy : equipment.copies) {
        add("--copy", to_string(copy));
    }
    for (const std::string& device : equipment.devices) {
        add("--device", device);
    }
    add("--append", equipment.boot_arguments);
    add("--setup", equipment.setup);
    return text;
}

std::string replay_command_for(const TestOptions& options, const fs::path& folder) {
    return fmt::format("{} replay {}{} --schedule", shell_word(program_invocation_name),
                       shell_word(options.test), replay_options_for(options, folder));
}

std::string replay_options_for(const TestOptions& options, const fs::path& folder) {
    const KernelTargetOptions usual;
    const KernelTargetOptions& target = options.target;
    std::string command;

    if (target.kernel != usual.kernel) {
        command += " --kernel " + shell_word(target.kernel);
    }
    command += options.user ? " --user" : "";
    command += target.allow_kvm ? "" : " --no-kvm";
    if (target.record_limit != usual.record_limit) {
        command += fmt::format(" --max-records {}", target.record_limit);
    }
    for (const std::string& flag : options.compiler_flags) {
        command += " --cflag=" + shell_word(flag);
    }
    for (const auto& [name, isolation] : isolation_names()) {
        if (isolation == target.isolation && isolation != usual.isolation) {
            command += " --isolation " + name;
        }
    }
    if (target.run_time_out != usual.run_time_out) {
        command += fmt::format(" --run-timeout {}", target.run_time_out);
    }
    if (target.setup_time_out != usual.setup_time_out) {
        command += fmt::format(" --setup-timeout {}", target.setup_time_out);
    }

    // The schedule has these too, but cannot be trusted with them.
    const Settings& settings = options.settings;
    return command +
           options_giving(settings, escapes_from(AllowedFolders(folder), settings.equipment));
}

} // namespace baton
