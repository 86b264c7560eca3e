// SQLite's locks are not safe in a folder that machines share. So shards write journals, and
// whoever may be on another machine reads and writes the database through a copy.

#include "fuzz/store/store.h"

#include "fuzz/store/database.h"
#include "fuzz/store/journal.h"

#include <fmt/core.h>
#include <utility>

namespace baton::fuzz {
namespace {

constexpr const char* database_name = "campaign.db";
constexpr const char* log_name = "campaign.db-wal";

Descriptor claim(const fs::path& folder, Ledger::Shard shard) {
    const fs::path lock =
        shard == 0 ? folder / ".lock" : journal_path(folder, shard).replace_extension(".lock");
    fs::create_directories(lock.parent_path());
    return lock_file(lock, LockMode::Exclusive, [&] {
        throw bad_input(fmt::format("another Baton is working on {}{}",
                                    shard == 0 ? "" : fmt::format("shard {} of ", shard),
                                    folder.string()),
                        "Wait for it, or give another --out or --shard.");
    });
}

/// A copy that is made during a write can be torn, and the next one is then made.
Ledger read_copy_of_database(const fs::path& folder) {
    constexpr unsigned most_tries = 5;

    for (unsigned tries = 1; fs::exists(folder / database_name); ++tries) {
        const TemporaryDirectory scratch;
        const auto changed = fs::last_write_time(folder / database_name);
        write_file(scratch.path() / database_name, read_file(folder / database_name));
        write_file(scratch.path() / log_name, try_read_file(folder / log_name).value_or(""));

        if (changed == fs::last_write_time(folder / database_name) || tries == most_tries) {
            return Database(scratch.path() / database_name, folder / database_name).read();
        }
    }
    return {};
}

class DatabaseStore final : public Store {
public:
    explicit DatabaseStore(const fs::path& folder)
        : lock_(claim(folder, 0)), database_(folder / database_name, folder / database_name),
          journals_(folder) {}

    Ledger read_news() override {
        Ledger news = std::exchange(is_read_, true) ? Ledger() : database_.read();
        news.add(journals_.read_news());
        return news;
    }

    void write(const Ledger& addition) override { database_.write(addition); }

private:
    Descriptor lock_;
    Database database_;
    JournalReader journals_;
    bool is_read_ = false;
};

class JournalStore final : public Store {
public:
    JournalStore(const fs::path& folder, Ledger::Shard shard)
        : folder_(folder), lock_(claim(folder, shard)), journal_(journal_path(folder, shard)),
          journals_(folder) {}

    Ledger read_news() override {
        Ledger news = std::exchange(is_read_, true) ? Ledger() : read_copy_of_database(folder_);
        news.add(journals_.read_news());
        journals_.leave_out(journal_.path());
        return news;
    }

    void write(const Ledger& addition) override { journal_.write(addition); }

private:
    fs::path folder_;
    Descriptor lock_;
    JournalWriter journal_;
    JournalReader journals_;
    bool is_read_ = false;
};

} // namespace

std::unique_ptr<Store> open_store(const fs::path& folder, Ledger::Shard shard) {
    if (shard == 0) {
        return std::make_unique<DatabaseStore>(folder);
    }
    return std::make_unique<JournalStore>(folder, shard);
}

bool is_campaign(const fs::path& folder) {
    std::error_code ignored;
    return fs::exists(folder / database_name, ignored) ||
           fs::is_directory(journal_path(folder, 1).parent_path(), ignored);
}

Ledger read_campaign(const fs::path& folder) {
    Ledger ledger = read_copy_of_database(folder);
    ledger.add(JournalReader(folder).read_news());
    return ledger;
}

Ledger merge_campaign(const fs::path& folder) {
    const Descriptor lock = claim(folder, 0);
    Ledger ledger = read_campaign(folder);

    const TemporaryDirectory scratch;
    Database(scratch.path() / database_name, folder / database_name).write(ledger);

    // A log that a killed fuzzer has left would be played into the new file. Its own database has
    // to take it in first, or a kill between the two steps would lose it.
    if (fs::exists(folder / log_name)) {
        Database(folder / database_name, folder / database_name).read();
    }
    write_file(folder / database_name, read_file(scratch.path() / database_name));
    return ledger;
}

Error newer_format(const fs::path& file, int format) {
    return bad_input(fmt::format("{} has format {}, and this Baton reads only {}", file.string(),
                                 format, campaign_format),
                     "Use the Baton that made it, or a later one.");
}

} // namespace baton::fuzz
