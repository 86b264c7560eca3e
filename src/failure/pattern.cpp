#include "failure/pattern.h"

#include <algorithm>

namespace baton {

std::optional<Captures> match(std::string_view pattern, std::string_view text) {
    constexpr size_t none = std::string_view::npos;

    const size_t first_star = pattern.find('*');
    if (first_star == none) {
        return pattern == text ? std::optional(Captures{}) : std::nullopt;
    }
    if (!text.starts_with(pattern.substr(0, first_star))) {
        return std::nullopt;
    }
    text.remove_prefix(first_star);
    pattern.remove_prefix(first_star + 1);

    Captures captures;
    for (size_t star = 0; (star = pattern.find('*')) != none;) {
        const size_t found = text.find(pattern.substr(0, star));
        if (found == none) {
            return std::nullopt;
        }
        captures.push_back(text.substr(0, found));
        text.remove_prefix(found + star);
        pattern.remove_prefix(star + 1);
    }

    if (!text.ends_with(pattern)) {
        return std::nullopt;
    }
    captures.push_back(text.substr(0, text.size() - pattern.size()));
    return captures;
}

bool matches_any(std::span<const std::string_view> patterns, std::string_view text) {
    return std::ranges::any_of(
        patterns, [&](std::string_view pattern) { return match(pattern, text).has_value(); });
}

std::string expand(std::string_view text, const Captures& captures) {
    std::string result;
    while (!text.empty()) {
        const bool is_field = text.size() >= 3 && text[0] == '{' && text[2] == '}';
        const size_t index = is_field ? static_cast<size_t>(text[1] - '0') : captures.size();
        if (index < captures.size()) {
            result += captures[index];
            text.remove_prefix(3);
        } else {
            result += text.front();
            text.remove_prefix(1);
        }
    }
    return result;
}

} // namespace baton
