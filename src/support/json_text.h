#pragma once

#include <nlohmann/json.hpp>
#include <string>

namespace baton {

using Json = nlohmann::ordered_json;

/// Of all that commands print for scripts.
constexpr int json_format = 1;

/// With a newline at its end. Bytes that are no UTF-8 become U+FFFD.
inline std::string json_text(const Json& value) {
    return value.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

inline Json or_null(const std::string& text) {
    return text.empty() ? Json() : Json(text);
}

} // namespace baton
