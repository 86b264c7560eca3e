#pragma once

#include "suite/runner.h"

namespace baton {

// What `baton test` prints. No text from a test, nor a file's name, can change its structure.

/// "pass", "fail", "inconclusive" or "error".
std::string_view verdict_word(ExitStatus status);

/// The same, or "skip".
std::string_view verdict_of(const Judgement& judgement);

/// What `baton test --list` prints, as text and as JSON.
std::string listing_text(const std::vector<Entry>& entries);
std::string listing_json(const std::vector<Entry>& entries);

/// The reasons, as one paragraph.
std::string reason_of(const Judgement& judgement);

/// The version and the plan.
std::string ktap_head(size_t count);

/// The diagnostic lines, and then the result. `number` counts from 1.
std::string ktap_result(const Judgement& judgement, size_t number);

std::string ktap_totals(const std::vector<Judgement>& judgements);

std::string junit_xml(const std::vector<Judgement>& judgements, double seconds);

std::string suite_json(const std::vector<Judgement>& judgements, double seconds);

} // namespace baton
