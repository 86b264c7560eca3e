#include "schedule/settings.h"

#include "support/text.h"

namespace baton {
namespace {

std::vector<std::pair<SettingKey, std::string*>> paths_in(Equipment& equipment) {
    std::vector<std::pair<SettingKey, std::string*>> paths;
    for (Module& module : equipment.modules) {
        if (is_path(module.source)) {
            paths.emplace_back(SettingKey::Modules, &module.source);
        }
    }
    for (std::string& disk : equipment.disks) {
        if (is_path(disk)) {
            paths.emplace_back(SettingKey::Disks, &disk);
        }
    }
    for (Copy& copy : equipment.copies) {
        paths.emplace_back(SettingKey::Copies, &copy.source);
    }
    if (!equipment.setup.empty()) {
        paths.emplace_back(SettingKey::Setup, &equipment.setup);
    }
    return paths;
}

fs::path find_from(const fs::path& folder, const fs::path& written) {
    std::error_code ignored;
    fs::path meant = real_path(folder / written);
    if (fs::exists(meant, ignored) || written.empty() || *written.begin() != "..") {
        return meant;
    }

    fs::path rest;
    for (const fs::path& part : written.lexically_normal()) {
        rest /= part == ".." ? "" : part;
    }
    for (fs::path above = folder; !rest.empty(); above = above.parent_path()) {
        if (fs::exists(above / rest, ignored)) {
            return real_path(above / rest);
        }
        if (!above.has_relative_path()) {
            break;
        }
    }
    return meant;
}

/// The length of the longest part of `text` that is a file's path, and that the end of the text or
/// a separator follows.
std::optional<size_t> length_of_path(std::string_view text, char separator,
                                     const PathExists& exists) {
    for (size_t end = text.size(); exists && end != 0 && end != std::string_view::npos;
         end = text.rfind(separator, end - 1)) {
        if (exists(std::string(text.substr(0, end)))) {
            return end;
        }
    }
    return std::nullopt;
}

} // namespace

const std::map<std::string, Executor>& executor_names() {
    static const std::map<std::string, Executor> names = {{"spin", Executor::Spin},
                                                          {"sched-ext", Executor::SchedExt}};
    return names;
}

const std::map<std::string, baton_grain>& grain_names() {
    static const std::map<std::string, baton_grain> names = {
        {"all", BATON_GRAIN_ALL}, {"locks", BATON_GRAIN_LOCKS}, {"syscalls", BATON_GRAIN_SYSCALLS}};
    return names;
}

bool is_path(std::string_view word) {
    return contains(word, "/") || word == "." || word == "..";
}

fs::path real_path(const fs::path& path) {
    const fs::path absolute = fs::absolute(path.empty() ? "." : path);
    std::error_code problem;
    fs::path real = fs::weakly_canonical(absolute, problem);
    if (problem) {
        real = absolute.lexically_normal();
    }
    return real.has_filename() ? real : real.parent_path();
}

Module parse_module(std::string_view text, const PathExists& exists) {
    const size_t equals = text.find('=', text.find(' '));
    if (equals == std::string_view::npos) {
        return {.source = std::string(trim(text))};
    }

    const size_t end = length_of_path(text, ' ', exists).value_or(text.rfind(' ', equals));
    return {std::string(trim(text.substr(0, end))), std::string(trim(text.substr(end)))};
}

std::string to_string(const Module& module) {
    return module.parameters.empty() ? module.source : module.source + " " + module.parameters;
}

Copy parse_copy(std::string_view text, const PathExists& exists) {
    const size_t end = length_of_path(text, ':', exists).value_or(text.rfind(':'));
    if (end >= text.size()) {
        return {.source = std::string(text)};
    }
    return {std::string(text.substr(0, end)), std::string(text.substr(end + 1))};
}

std::string to_string(const Copy& copy) {
    const bool needs_colon = !copy.place.empty() || contains(copy.source, ":");
    return needs_colon ? copy.source + ":" + copy.place : copy.source;
}

std::vector<NamedPath> named_paths(Equipment equipment) {
    std::vector<NamedPath> paths;
    for (const auto& [setting, path] : paths_in(equipment)) {
        paths.push_back({setting, *path});
    }
    return paths;
}

Equipment anchored(Equipment equipment, const fs::path& folder) {
    const auto exists = [&](const std::string& written) {
        std::error_code ignored;
        return fs::exists(find_from(real_path(folder), written), ignored);
    };

    // The file was parsed without a look at the disk, so a path may have been cut short.
    for (Module& module : equipment.modules) {
        module = parse_module(to_string(module), [&](const std::string& written) {
            return is_path(written) && exists(written);
        });
    }
    for (Copy& copy : equipment.copies) {
        copy = parse_copy(to_string(copy), exists);
    }

    for (const auto& [setting, path] : paths_in(equipment)) {
        *path = find_from(real_path(folder), *path);
    }
    return equipment;
}

Equipment relative_to(Equipment equipment, const fs::path& folder) {
    for (const auto& [setting, path] : paths_in(equipment)) {
        const std::string relative = real_path(*path).lexically_relative(real_path(folder));
        *path = is_path(relative) ? relative : "./" + relative;
    }
    return equipment;
}

Settings overridden(Settings settings, const Settings& other, const std::set<SettingKey>& which) {
    const auto take = [&](SettingKey setting, auto& value, const auto& replacement) {
        if (which.contains(setting)) {
            value = replacement;
        }
    };

    take(SettingKey::Arguments, settings.arguments, other.arguments);
    take(SettingKey::FailOnOutput, settings.fail_on_output, other.fail_on_output);
    take(SettingKey::FailOnRace, settings.fail_on_race, other.fail_on_race);
    take(SettingKey::TimeOuts, settings.eager_time_outs, other.eager_time_outs);
    take(SettingKey::SpuriousWakeUps, settings.spurious_wake_ups, other.spurious_wake_ups);
    take(SettingKey::InterruptSleeps, settings.interrupts_sleeps, other.interrupts_sleeps);
    take(SettingKey::Input, settings.input, other.input);
    take(SettingKey::FailingAllocations, settings.failing_allocations, other.failing_allocations);
    take(SettingKey::Executor, settings.executor, other.executor);
    take(SettingKey::Points, settings.grain, other.grain);
    take(SettingKey::Target, settings.on_kernel, other.on_kernel);
    take(SettingKey::Environment, settings.environment, other.environment);
    take(SettingKey::Laps, settings.bounds.laps, other.bounds.laps);
    take(SettingKey::MaxSyscalls, settings.bounds.syscalls, other.bounds.syscalls);

    Equipment& equipment = settings.equipment;
    take(SettingKey::Modules, equipment.modules, other.equipment.modules);
    take(SettingKey::Setup, equipment.setup, other.equipment.setup);
    take(SettingKey::BootArguments, equipment.boot_arguments, other.equipment.boot_arguments);
    take(SettingKey::Devices, equipment.devices, other.equipment.devices);
    take(SettingKey::Disks, equipment.disks, other.equipment.disks);
    take(SettingKey::Copies, equipment.copies, other.equipment.copies);
    return settings;
}

} // namespace baton
