#pragma once

#include "search/findings.h"
#include "search/strategy.h"
#include "support/files.h"

namespace baton {

/// In a shard's folder: the JSON of its search.
constexpr const char* shard_result_name = "result.json";

fs::path folder_of_shard(const fs::path& folder, Shard shard);

struct MergedSearch {
    Verdict verdict = Verdict::Inconclusive;
    std::string text;
    std::string json;
};

/// Adds up the searches of the shards in a folder. One that has no result yet makes it
/// inconclusive.
MergedSearch merge_searches(const fs::path& folder);

} // namespace baton
