#pragma once

#include "support/error.h"

#include <optional>
#include <string>
#include <toml++/toml.h>
#include <vector>

namespace baton {

/// As a TOML string, with what could steer a terminal made printable.
std::string quoted(const std::string& text);

/// A line of TOML, or nothing where there is no value.
std::string optional_line(std::string_view key, const std::optional<std::string>& value);

/// These two are for settings, which have to be read back as they were.
std::string exact_line(std::string_view key, const std::string& value);
std::string list_line(std::string_view key, std::vector<std::string> values);

/// Reads the values of a schedule file. A wrong one is bad input that names the file and the line.
class ValueReader {
public:
    explicit ValueReader(std::string origin) : origin_(std::move(origin)) {}

    Error error(const toml::source_region& where, std::string_view cause,
                std::string remedy = "docs/schedules.md describes the format.") const;

    const std::string& text(const toml::node& node) const;
    std::optional<std::string> text(const toml::table& table, std::string_view key) const;

    /// For what is compared with printable text, so that the file may have either spelling.
    std::optional<std::string> printable_text(const toml::table& table, std::string_view key) const;

    bool flag(const toml::table& table, std::string_view key) const;

    const std::string& origin() const { return origin_; }

private:
    std::string origin_;
};

} // namespace baton
