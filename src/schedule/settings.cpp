#include "schedule/settings.h"

#include "support/text.h"

namespace baton {
namespace {

std::vector<std::string*> paths_in(Equipment& equipment) {
    std::vector<std::string*> paths;
    for (Module& module : equipment.modules) {
        if (is_path(module.source)) {
            paths.push_back(&module.source);
        }
    }
    for (std::string& disk : equipment.disks) {
        if (is_path(disk)) {
            paths.push_back(&disk);
        }
    }
    for (Copy& copy : equipment.copies) {
        paths.push_back(&copy.source);
    }
    if (!equipment.setup.empty()) {
        paths.push_back(&equipment.setup);
    }
    return paths;
}

/// Absolute, with no link in it and no slash at its end.
fs::path real_path(const fs::path& path) {
    const fs::path absolute = fs::absolute(path.empty() ? "." : path);
    std::error_code problem;
    fs::path real = fs::weakly_canonical(absolute, problem);
    if (problem) {
        real = absolute.lexically_normal();
    }
    return real.has_filename() ? real : real.parent_path();
}

fs::path find_from(const fs::path& folder, const fs::path& written) {
    std::error_code ignored;
    fs::path meant = real_path(folder / written);
    if (fs::exists(meant, ignored) || *written.begin() != "..") {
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

template <typename Value>
void fill_in(Value& value, const Value& saved) {
    if (value == Value()) {
        value = saved;
    }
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

Module parse_module(std::string_view text) {
    const size_t equals = text.find('=', text.find(' '));
    if (equals == std::string_view::npos) {
        return {.source = std::string(trim(text))};
    }

    const size_t space = text.rfind(' ', equals);
    return {std::string(trim(text.substr(0, space))), std::string(trim(text.substr(space)))};
}

std::string to_string(const Module& module) {
    return module.parameters.empty() ? module.source : module.source + " " + module.parameters;
}

Copy parse_copy(std::string_view text) {
    const size_t colon = text.rfind(':');
    if (colon == std::string_view::npos) {
        return {.source = std::string(text)};
    }
    return {std::string(text.substr(0, colon)), std::string(text.substr(colon + 1))};
}

std::string to_string(const Copy& copy) {
    const bool needs_colon = !copy.place.empty() || contains(copy.source, ":");
    return needs_colon ? copy.source + ":" + copy.place : copy.source;
}

Equipment anchored(Equipment equipment, const fs::path& folder) {
    for (std::string* path : paths_in(equipment)) {
        *path = find_from(real_path(folder), *path);
    }
    return equipment;
}

Equipment relative_to(Equipment equipment, const fs::path& folder) {
    for (std::string* path : paths_in(equipment)) {
        const std::string relative = real_path(*path).lexically_relative(real_path(folder));
        *path = is_path(relative) ? relative : "./" + relative;
    }
    return equipment;
}

Settings with_defaults(Settings settings, const Settings& saved) {
    fill_in(settings.arguments, saved.arguments);
    fill_in(settings.fail_on_output, saved.fail_on_output);
    fill_in(settings.fail_on_race, saved.fail_on_race);
    fill_in(settings.eager_time_outs, saved.eager_time_outs);
    fill_in(settings.spurious_wake_ups, saved.spurious_wake_ups);
    fill_in(settings.interrupts_sleeps, saved.interrupts_sleeps);
    fill_in(settings.input, saved.input);
    fill_in(settings.failing_allocations, saved.failing_allocations);
    fill_in(settings.executor, saved.executor);
    fill_in(settings.grain, saved.grain);
    fill_in(settings.on_kernel, saved.on_kernel);
    fill_in(settings.environment, saved.environment);
    fill_in(settings.bounds.laps, saved.bounds.laps);
    fill_in(settings.bounds.syscalls, saved.bounds.syscalls);

    Equipment& equipment = settings.equipment;
    fill_in(equipment.modules, saved.equipment.modules);
    fill_in(equipment.setup, saved.equipment.setup);
    fill_in(equipment.boot_arguments, saved.equipment.boot_arguments);
    fill_in(equipment.devices, saved.equipment.devices);
    fill_in(equipment.disks, saved.equipment.disks);
    fill_in(equipment.copies, saved.equipment.copies);
    return settings;
}

} // namespace baton
