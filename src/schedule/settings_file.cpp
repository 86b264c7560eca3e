#include "schedule/settings_file.h"

#include "support/text.h"

#include <algorithm>
#include <fmt/format.h>
#include <ranges>

namespace baton {
namespace {

template <typename Item>
std::vector<std::string> as_texts(const std::vector<Item>& items) {
    std::vector<std::string> texts;
    texts.reserve(items.size());
    for (const Item& item : items) {
        texts.push_back(to_string(item));
    }
    return texts;
}

std::string bound_line(std::string_view key, uint32_t bound) {
    return bound == 0 ? "" : fmt::format("{} = {}\n", key, bound);
}

std::string equipment_lines(const Equipment& equipment) {
    std::string text = list_line("modules", as_texts(equipment.modules));
    text += list_line("copy", as_texts(equipment.copies));
    text += list_line("disks", equipment.disks);
    text += list_line("devices", equipment.devices);
    text += equipment.boot_arguments.empty() ? "" : exact_line("append", equipment.boot_arguments);
    text += equipment.setup.empty() ? "" : exact_line("setup", equipment.setup);
    return text;
}

std::vector<std::string> words(const ValueReader& reader, const toml::table& file,
                               std::string_view key, std::string_view example) {
    std::vector<std::string> values = reader.texts(file, key, example);
    if (std::ranges::any_of(values, [](std::string_view value) { return trim(value).empty(); })) {
        throw reader.error(file.get(key)->source(), "the list has an empty entry");
    }
    return values;
}

Equipment read_equipment(const ValueReader& reader, const toml::table& file) {
    Equipment equipment = {.setup = reader.text(file, "setup").value_or(""),
                           .boot_arguments = reader.text(file, "append").value_or(""),
                           .devices = words(reader, file, "devices", R"(["edu"])"),
                           .disks = words(reader, file, "disks", R"(["64M", "./ext4.img"])")};

    for (const std::string& module : words(reader, file, "modules", R"(["./driver debug=1"])")) {
        equipment.modules.push_back(parse_module(module));
    }
    for (const std::string& copy : words(reader, file, "copy", R"(["./data:input"])")) {
        equipment.copies.push_back(parse_copy(copy));
    }
    return equipment;
}

template <typename Value>
std::optional<Value> choice(const ValueReader& reader, const toml::table& file,
                            std::string_view key, const std::map<std::string, Value>& names) {
    const std::optional<std::string> word = reader.text(file, key);
    if (word && !names.contains(*word)) {
        throw reader.error(
            file.get(key)->source(),
            fmt::format("expected \"{}\"", fmt::join(std::views::keys(names), R"(" or ")")));
    }
    return word ? std::optional(names.at(*word)) : std::nullopt;
}

uint32_t bound(const ValueReader& reader, const toml::table& file, std::string_view key) {
    const toml::node* node = file.get(key);
    const int64_t number = node == nullptr ? 0 : node->value_exact<int64_t>().value_or(0);
    if (node != nullptr && (number < 1 || number > UINT32_MAX)) {
        throw reader.error(node->source(), "expected a whole number from 1, with no quotes");
    }
    return static_cast<uint32_t>(number);
}

std::string read_input(const ValueReader& reader, const toml::table& file) {
    const std::optional<std::string> bytes = from_hex(reader.text(file, "input").value_or(""));
    if (!bytes || bytes->size() > BATON_MAX_INPUT) {
        throw reader.error(file.get("input")->source(),
                           R"(expected up to 16,384 bytes in hex, as in "01ff")");
    }
    return *bytes;
}

} // namespace

std::vector<std::string_view> with_settings_keys(std::vector<std::string_view> others) {
    others.insert(others.end(), {"arguments",
                                 "fail-on-output",
                                 "fail-on-race",
                                 "timeouts",
                                 "spurious-wakeups",
                                 "modules",
                                 "disks",
                                 "devices",
                                 "append",
                                 "setup",
                                 "fail-allocations",
                                 "target",
                                 "executor",
                                 "points",
                                 "environment",
                                 "copy",
                                 "laps",
                                 "max-syscalls",
                                 "interrupt-sleeps",
                                 "input"});
    return others;
}

std::string settings_lines(const Settings& settings) {
    std::string text = settings.on_kernel ? "target = \"kernel\"\n" : "";
    text += optional_line("executor", name_in(executor_names(), settings.executor));
    text += settings.grain ? optional_line("points", name_in(grain_names(), *settings.grain)) : "";
    text += list_line("arguments", settings.arguments);
    text += list_line("environment", settings.environment);
    text += bound_line("laps", settings.bounds.laps);
    text += bound_line("max-syscalls", settings.bounds.syscalls);
    text += settings.fail_on_output ? exact_line("fail-on-output", *settings.fail_on_output) : "";
    text += settings.fail_on_race ? "fail-on-race = true\n" : "";
    text += settings.eager_time_outs ? "timeouts = \"eager\"\n" : "";
    text += settings.spurious_wake_ups ? "spurious-wakeups = true\n" : "";
    text += settings.interrupts_sleeps ? "interrupt-sleeps = true\n" : "";
    text += settings.input.empty() ? "" : optional_line("input", to_hex(settings.input));
    text += list_line("fail-allocations", settings.failing_allocations);
    return text + equipment_lines(settings.equipment);
}

Settings read_settings(const ValueReader& reader, const toml::table& file) {
    const std::string time_outs = reader.text(file, "timeouts").value_or("idle");
    if (time_outs != "idle" && time_outs != "eager") {
        throw reader.error(file.get("timeouts")->source(), R"(expected "idle" or "eager")");
    }
    const std::map<std::string, bool> targets = {{"kernel", true}, {"process", false}};

    return {.arguments = reader.texts(file, "arguments", R"(["--size", "3"])"),
            .fail_on_output = reader.text(file, "fail-on-output"),
            .fail_on_race = reader.flag(file, "fail-on-race"),
            .eager_time_outs = time_outs == "eager",
            .spurious_wake_ups = reader.flag(file, "spurious-wakeups"),
            .interrupts_sleeps = reader.flag(file, "interrupt-sleeps"),
            .input = read_input(reader, file),
            .equipment = read_equipment(reader, file),
            .failing_allocations =
                words(reader, file, "fail-allocations", R"(["alloc_pipe_info"])"),
            .executor = choice(reader, file, "executor", executor_names()).value_or(Executor::None),
            .grain = choice(reader, file, "points", grain_names()),
            .on_kernel = choice(reader, file, "target", targets).value_or(false),
            .environment = words(reader, file, "environment", R"(["DEBUG=1"])"),
            .bounds = {bound(reader, file, "laps"), bound(reader, file, "max-syscalls")}};
}

} // namespace baton
