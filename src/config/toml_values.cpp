#include "config/toml_values.h"

#include "support/text.h"

#include <fmt/format.h>
#include <sstream>

namespace baton {
namespace {

std::string exactly_quoted(const std::string& text) {
    // TOML's own escapes keep an invisible character, and yet show it.
    const toml::format_flags flags = printable(text) == text
                                         ? toml::format_flags::allow_unicode_strings
                                         : toml::format_flags::none;
    std::ostringstream stream;
    stream << toml::toml_formatter(toml::value(text), flags);
    return stream.str();
}

} // namespace

std::string quoted(const std::string& text) {
    return exactly_quoted(printable(text));
}

std::string optional_line(std::string_view key, const std::optional<std::string>& value) {
    return value ? fmt::format("{} = {}\n", key, quoted(*value)) : "";
}

std::string exact_line(std::string_view key, const std::string& value) {
    return fmt::format("{} = {}\n", key, exactly_quoted(value));
}

std::string list_line(std::string_view key, std::vector<std::string> values) {
    for (std::string& value : values) {
        value = exactly_quoted(value);
    }
    return values.empty() ? "" : fmt::format("{} = [{}]\n", key, fmt::join(values, ", "));
}

Error ValueReader::error(const toml::source_region& where, std::string_view cause,
                         std::string remedy) const {
    return bad_input(fmt::format("{}:{}: {}", origin_, where.begin.line, cause), std::move(remedy));
}

const std::string& ValueReader::text(const toml::node& node) const {
    if (!node.is_string()) {
        throw error(node.source(), "expected text in quotes");
    }
    return node.as_string()->get();
}

std::optional<std::string> ValueReader::text(const toml::table& table, std::string_view key) const {
    const toml::node* node = table.get(key);
    return node == nullptr ? std::nullopt : std::optional(text(*node));
}

std::optional<std::string> ValueReader::printable_text(const toml::table& table,
                                                       std::string_view key) const {
    const std::optional<std::string> value = text(table, key);
    return value ? std::optional(printable(*value)) : std::nullopt;
}

bool ValueReader::flag(const toml::table& table, std::string_view key) const {
    const toml::node* node = table.get(key);
    if (node != nullptr && !node->is_boolean()) {
        throw error(node->source(), "expected true or false");
    }
    return node != nullptr && node->as_boolean()->get();
}

} // namespace baton
