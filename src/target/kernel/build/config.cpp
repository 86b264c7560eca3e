#include "target/kernel/build/config.h"

#include "support/error.h"
#include "support/text.h"

#include <algorithm>
#include <array>
#include <fmt/core.h>
#include <optional>
#include <set>

namespace baton {
namespace {

constexpr std::string_view option_prefix = "CONFIG_";
constexpr std::string_view digits = "0123456789";
constexpr std::string_view hex_digits = "0123456789abcdefABCDEF";
constexpr std::string_view name_letters =
    "0123456789_ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";

constexpr std::array derived_prefixes = {
    "ARCH_", "AS_",   "CC_HAS_", "CC_CAN_", "CC_IS_",  "CC_VERSION", "CLANG_",
    "GCC_",  "HAVE_", "LD_",     "LLD_",    "PAHOLE_", "RUSTC_",     "TOOLS_",
};

bool consists_of(std::string_view text, std::string_view letters) {
    return !text.empty() && text.find_first_not_of(letters) == std::string_view::npos;
}

bool is_option(std::string_view name) {
    return name.starts_with(option_prefix) &&
           consists_of(name.substr(option_prefix.size()), name_letters);
}

bool is_bare_value(std::string_view value) {
    if (value.starts_with("0x") || value.starts_with("0X")) {
        return consists_of(value.substr(2), hex_digits);
    }
    if (value.starts_with('-')) {
        return consists_of(value.substr(1), digits);
    }
    return value == "y" || value == "m" || value == "n" || consists_of(value, hex_digits);
}

/// The option of a comment that reads "# CONFIG_X is not set".
std::optional<std::string_view> unset_option(std::string_view comment) {
    std::vector<std::string_view> words;
    for (const std::string_view field : split(comment.substr(1), '\t')) {
        std::ranges::copy(split(field, ' '), std::back_inserter(words));
    }
    std::erase(words, "");

    if (words.size() >= 4 && is_option(words[0]) && words[1] == "is" && words[2] == "not" &&
        words[3] == "set") {
        return words[0];
    }
    return std::nullopt;
}

/// The length of the value at the start of `text`, or npos if a string is not closed.
size_t value_length(std::string_view text) {
    if (!text.starts_with('"')) {
        return std::min(text.find('#'), text.size());
    }

    for (size_t at = 1; at < text.size(); at += text[at] == '\\' ? 2 : 1) {
        if (text[at] == '"') {
            return at + 1;
        }
    }
    return std::string_view::npos;
}

Setting parse_assignment(std::string_view line, const std::string& file, size_t number) {
    const auto malformed = [&](std::string_view cause) {
        return bad_input(
            fmt::format("{}:{}: {}: {}", file, number, cause, printable(line.substr(0, 100))),
            "Write CONFIG_NAME=y (or m, n, a number or a \"string\"), or "
            "\"# CONFIG_NAME is not set\".");
    };

    const size_t equals = line.find('=');
    if (equals == std::string_view::npos) {
        throw malformed("the line has no '='");
    }

    const std::string_view option = trim(line.substr(0, equals));
    if (!is_option(option)) {
        throw malformed("an option's name is CONFIG_ and then letters, digits and underscores");
    }

    const std::string_view rest = trim(line.substr(equals + 1));
    const size_t length = value_length(rest);
    if (length == std::string_view::npos) {
        throw malformed("the string has no closing quote");
    }

    const std::string_view value = trim(rest.substr(0, length));
    const std::string_view after = trim(rest.substr(length));
    if (value.empty()) {
        throw malformed("the value is missing");
    }
    if (!value.starts_with('"') && !is_bare_value(value)) {
        throw malformed("the value is not y, m, n, a number or a string");
    }
    if (!after.empty() && !after.starts_with('#')) {
        throw malformed("text follows the string");
    }
    return {std::string(option), std::string(value), file, number};
}

/// The text without a byte order mark, with LF for every line end and plain spaces.
std::string normalised(std::string_view text) {
    constexpr std::string_view no_break_space = "\xc2\xa0";

    std::string result;
    bool in_string = false;

    // Fragments that were joined with cat can have a mark on any line.
    while (!(text = without_byte_order_mark(text)).empty()) {
        size_t length = 1;
        if (text.starts_with(no_break_space) && !in_string) {
            length = no_break_space.size();
            result += ' ';
        } else if (text.front() == '\r' || text.front() == '\n') {
            length = text.starts_with("\r\n") ? 2 : 1;
            in_string = false;
            result += '\n';
        } else {
            in_string = in_string != (text.front() == '"');
            result += text.front();
        }
        text.remove_prefix(length);
    }
    return result;
}

/// The last setting of each option, in the order given: within a choice, Kconfig takes the last.
std::vector<Setting> last_of_each(std::initializer_list<const std::vector<Setting>*> layers) {
    std::vector<Setting> all;
    for (const std::vector<Setting>* layer : layers) {
        all.insert(all.end(), layer->begin(), layer->end());
    }
    std::ranges::reverse(all);

    std::set<std::string> seen;
    std::vector<Setting> last;
    for (const Setting& setting : all) {
        if (seen.insert(setting.option).second) {
            last.push_back(setting);
        }
    }
    std::ranges::reverse(last);
    return last;
}

bool sets(const std::vector<Setting>& settings, const std::string& option) {
    return std::ranges::find(settings, option, &Setting::option) != settings.end();
}

/// Whether Kconfig works the option out from the tools or the architecture, whatever a file says.
bool is_derived(std::string_view option) {
    const std::string_view name = option.substr(option_prefix.size());
    return std::ranges::any_of(derived_prefixes,
                               [&](const char* prefix) { return name.starts_with(prefix); });
}

bool holds(const Setting& required, const ConfigValues& values) {
    // This is asked for as a way to tracepoints. Any real tracer is another, and hides it.
    if (required.option == "CONFIG_ENABLE_DEFAULT_TRACERS" &&
        value_of(values, "CONFIG_GENERIC_TRACER") == "y") {
        return true;
    }
    return value_of(values, required.option) == required.value;
}

void check_base(const ConfigValues& values, const ConfigLayers& layers, ConfigReport& report) {
    const std::vector<Setting> forced = last_of_each({&layers.adjustments, &layers.required});

    for (const Setting& setting : last_of_each({&layers.base})) {
        const std::string actual = value_of(values, setting.option);
        if (actual == setting.value || sets(layers.user, setting.option)) {
            continue;
        }

        if (sets(forced, setting.option)) {
            report.overridden.push_back({setting, actual});
        } else if (!is_derived(setting.option)) {
            report.dropped_from_base.push_back({setting, actual});
        }
    }

    for (const Setting& setting : forced) {
        const std::string actual = value_of(values, setting.option);
        if (actual == "n" || sets(layers.user, setting.option)) {
            continue;
        }

        if (actual != setting.value && !sets(layers.required, setting.option)) {
            report.dropped.push_back({setting, actual});
        } else if (actual != "\"\"" && !sets(layers.base, setting.option)) {
            report.overridden.push_back({{setting.option, "n", layers.base.front().file}, actual});
        }
    }
}

} // namespace

std::vector<Setting> parse_fragment(std::string_view text, const std::string& file) {
    if (text.find('\0') != std::string_view::npos) {
        throw bad_input(file + " is not plain text: it has NUL bytes, as UTF-16 and gzip files do",
                        "Save the fragment as ASCII or UTF-8.");
    }

    const std::string plain = normalised(text);
    std::vector<Setting> settings;
    size_t number = 0;
    for (std::string_view line : lines_of(plain)) {
        ++number;
        line = trim(line);

        if (line.starts_with('#')) {
            if (const std::optional<std::string_view> option = unset_option(line)) {
                settings.push_back({std::string(*option), "n", file, number});
            }
        } else if (!line.empty()) {
            settings.push_back(parse_assignment(line, file, number));
        }
    }
    return settings;
}

ConfigValues parse_config(std::string_view text) {
    ConfigValues values;
    for (const std::string_view line : lines_of(text)) {
        const size_t equals = line.find('=');
        if (line.starts_with(option_prefix) && equals != std::string_view::npos) {
            values[std::string(line.substr(0, equals))] = line.substr(equals + 1);
        }
    }
    return values;
}

std::string value_of(const ConfigValues& values, std::string_view option) {
    const auto found = values.find(option);
    return found == values.end() ? "n" : found->second;
}

std::string merge_config(std::string_view base, const ConfigLayers& layers) {
    const std::vector<Setting> settings = last_of_each(
        {&layers.defaults, &layers.base, &layers.adjustments, &layers.user, &layers.required});

    std::string text;
    for (const std::string_view line : lines_of(base)) {
        const std::string_view option =
            line.starts_with('#') ? unset_option(line).value_or("") : split(line, '=').front();
        if (!sets(settings, std::string(option))) {
            text += fmt::format("{}\n", line);
        }
    }

    for (const Setting& setting : settings) {
        text += setting.value == "n" ? fmt::format("# {} is not set\n", setting.option)
                                     : fmt::format("{}={}\n", setting.option, setting.value);
    }
    return text;
}

ConfigReport check_config(const ConfigValues& values, const ConfigLayers& layers) {
    ConfigReport report;
    for (const Setting& setting : last_of_each({&layers.defaults, &layers.user})) {
        const std::string actual = value_of(values, setting.option);
        if (actual == setting.value) {
            continue;
        }

        if (!sets(layers.required, setting.option)) {
            report.dropped.push_back({setting, actual});
        } else if (sets(layers.user, setting.option)) {
            report.overridden.push_back({setting, actual});
        }
    }

    if (!layers.base.empty()) {
        check_base(values, layers, report);
    }

    for (const Setting& setting : layers.required) {
        if (!holds(setting, values)) {
            report.missing.push_back({setting, value_of(values, setting.option)});
        }
    }
    for (const Setting& setting : layers.essential) {
        if (!holds(setting, values)) {
            report.unsupported.push_back({setting, value_of(values, setting.option)});
        }
    }
    return report;
}

std::string describe(const std::vector<UnmetSetting>& settings) {
    std::string text;
    for (const auto& [wanted, actual] : settings) {
        const std::string asked = wanted.line == 0
                                      ? fmt::format("{} lacks {}", wanted.file, wanted.option)
                                      : fmt::format("{}:{}: {}={}", wanted.file, wanted.line,
                                                    wanted.option, wanted.value);
        text += fmt::format("{}  {}, but it is {}", text.empty() ? "" : "\n", asked,
                            actual == "n" ? "not set" : actual);
    }
    return printable(text);
}

} // namespace baton
