#pragma once

#include <nlohmann/json.hpp>
#include <string>

namespace baton {

using Json = nlohmann::ordered_json;

/// Of all that commands print for scripts.
constexpr int json_format = 1;

/// With a newline at its end. Bytes that are no UTF-8 become U+FFFD.
/// Invisible characters are written as JSON's escapes, since people read this too.
std::string json_text(const Json& value);

inline Json or_null(const std::string& text) {
    return text.empty() ? Json() : Json(text);
}

} // namespace baton
