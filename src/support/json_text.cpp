#include "support/json_text.h"

#include "support/unicode.h"

namespace baton {

std::string json_text(const Json& value) {
    const auto as_json_escape = [](const Character& character) {
        const std::string quoted = Json(character.bytes).dump(-1, ' ', /*ensure_ascii=*/true);
        return quoted.substr(1, quoted.size() - 2);
    };

    const std::string text = value.dump(2, ' ', false, Json::error_handler_t::replace);
    return replace_unprintable(text, as_json_escape) + "\n";
}

} // namespace baton
