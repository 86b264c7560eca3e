#pragma once

#include "fuzz/store/ledger.h"
#include "support/error.h"
#include "support/files.h"

#include <memory>

namespace baton::fuzz {

/// Where one process keeps its part of a campaign. Nobody else writes there while it lives.
class Store {
public:
    virtual ~Store() = default;

    /// What the folder has that no earlier call has returned.
    virtual Ledger read_news() = 0;

    /// Once it returns, the addition outlives the process. It is stored whole or not at all.
    virtual void write(const Ledger& addition) = 0;
};

/// The database for shard 0, and else the shard's journal. Creates what is missing.
std::unique_ptr<Store> open_store(const fs::path& folder, Ledger::Shard shard);

bool is_campaign(const fs::path& folder);

/// The database with all journals, whoever is writing to them.
Ledger read_campaign(const fs::path& folder);

/// Brings the journals into the database, and returns all that it then has.
Ledger merge_campaign(const fs::path& folder);

Error newer_format(const fs::path& file, int format);

} // namespace baton::fuzz
