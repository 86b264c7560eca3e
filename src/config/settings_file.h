#pragma once

#include "config/options.h"
#include "config/toml_values.h"

namespace baton {

/// `others`, and the keys under which a schedule file has its settings.
std::vector<std::string_view> with_settings_keys(std::vector<std::string_view> others);

std::string settings_lines(const Settings& settings);

/// Paths stay as they are written.
Settings read_settings(const ValueReader& reader, const toml::table& file);

} // namespace baton
