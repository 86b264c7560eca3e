#include "config/settings_file.h"

#include "support/text.h"

#include <fmt/format.h>

namespace baton {
namespace {

/// Anything but a number gives a word that no number accepts.
std::string number_as_word(const toml::node& node) {
    if (const auto* whole = node.as_integer()) {
        return std::to_string(whole->get());
    }
    const auto* real = node.as_floating_point();
    return real == nullptr ? "" : fmt::format("{:#}", real->get());
}

std::vector<std::string> words_of(const Option& option, const ValueReader& reader,
                                  const toml::table& file) {
    const toml::node& node = *file.get(option.key);
    switch (option.value.type) {
    case OptionValue::Type::Boolean:
        return {reader.flag(file, option.key) ? "true" : "false"};
    case OptionValue::Type::Number:
        return {number_as_word(node)};
    case OptionValue::Type::Text:
        return {reader.text(node)};
    case OptionValue::Type::List:
        break;
    }

    if (!node.is_array()) {
        throw reader.error(node.source(), "expected a list, such as " + option.value.expected);
    }
    std::vector<std::string> words;
    for (const toml::node& element : *node.as_array()) {
        words.push_back(reader.text(element));
        if (!option.value.is_verbatim && trim(words.back()).empty()) {
            throw reader.error(node.source(), "the list has an empty entry");
        }
    }
    return words;
}

} // namespace

std::vector<std::string_view> with_settings_keys(std::vector<std::string_view> others) {
    RunOptions defaults;
    for (const Option& option : option_table(defaults)) {
        if (!option.key.empty()) {
            others.push_back(option.key);
        }
    }
    return others;
}

std::string settings_lines(const Settings& settings) {
    RunOptions options = {settings};
    std::string text;

    for (const Option& option : options_in_use(options)) {
        const std::vector<std::string> words = option.value.spell();
        if (option.value.type == OptionValue::Type::List) {
            text += list_line(option.key, words);
        } else if (option.value.type == OptionValue::Type::Text) {
            text += exact_line(option.key, words.front());
        } else {
            text += fmt::format("{} = {}\n", option.key, words.front());
        }
    }
    return text;
}

Settings read_settings(const ValueReader& reader, const toml::table& file) {
    RunOptions options;
    for (const Option& option : option_table(options)) {
        if (option.key.empty() || !file.contains(option.key)) {
            continue;
        }
        const OptionValue& value = option.value;
        for (const std::string& word : words_of(option, reader, file)) {
            if ((value.check && !value.check(word).empty()) ||
                (value.fits_schedule && !value.fits_schedule(word))) {
                throw reader.error(file.get(option.key)->source(), "expected " + value.expected);
            }
            value.parse(word, OptionValue::Source::FromKey);
        }
    }
    return options.settings;
}

} // namespace baton
