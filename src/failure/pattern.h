#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace baton {

/// What each `*` of a pattern stood for.
using Captures = std::vector<std::string_view>;

/// Matches all of `text`. A `*` stands for any text, the shortest that fits. Never backtracks, so
/// no input makes it slow.
std::optional<Captures> match(std::string_view pattern, std::string_view text);

bool matches_any(std::span<const std::string_view> patterns, std::string_view text);

/// `text` with "{0}" to "{9}" replaced by those captures.
std::string expand(std::string_view text, const Captures& captures);

} // namespace baton
