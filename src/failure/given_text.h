#pragma once

// A report reaches the user through terminals, logs and mails. Each may colour its lines, and put
// any text before them. Baton knows no such prefix: it looks for a report's own words in each line.

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace baton {

/// Without colours or a byte order mark, with LF for every line end and with plain spaces.
std::string without_styling(std::string_view text);

/// Matches a pattern of `match` against the end of a line, from the start of any word on. Returns
/// that part of the line.
std::optional<std::string_view> find_phrase(std::string_view pattern, std::string_view line);

bool has_any_phrase(std::span<const std::string_view> patterns, std::string_view line);

} // namespace baton
