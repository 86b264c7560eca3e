#pragma once

#include "fuzz/store/ledger.h"

#include <nlohmann/json.hpp>

namespace baton::fuzz {

// As the database and the journals store them. A key that is missing reads as its default.

void to_json(nlohmann::json& object, const Finding& finding);
void from_json(const nlohmann::json& object, Finding& finding);
void to_json(nlohmann::json& object, const Sample& sample);
void from_json(const nlohmann::json& object, Sample& sample);
void to_json(nlohmann::json& object, const Ledger& ledger);
void from_json(const nlohmann::json& object, Ledger& ledger);

/// Bytes that are no UTF-8 become U+FFFD.
std::string on_one_line(const nlohmann::json& object);

} // namespace baton::fuzz
