#include "fuzz/store/database.h"

#include "fuzz/store/ledger_json.h"
#include "fuzz/store/store.h"

#include <array>
#include <fmt/core.h>
#include <sqlite3.h>

namespace baton::fuzz {
namespace {

constexpr std::array tables = {
    "facts (name TEXT PRIMARY KEY, value TEXT NOT NULL)",
    "corpus (input TEXT PRIMARY KEY)",
    "branches (build TEXT, raced INTEGER, branch INTEGER, PRIMARY KEY (build, raced, branch))",
    "pairs (build TEXT, pair INTEGER, PRIMARY KEY (build, pair))",
    "tries (build TEXT, kind INTEGER, count INTEGER NOT NULL, PRIMARY KEY (build, kind))",
    "findings (shard INTEGER, title TEXT, json TEXT NOT NULL, PRIMARY KEY (shard, title))",
    "samples (shard INTEGER, number INTEGER, json TEXT NOT NULL, PRIMARY KEY (shard, number))",
};

} // namespace

class Database::Row {
public:
    explicit Row(sqlite3_stmt* statement) : statement_(statement) {}

    template <typename Number>
    Number number(int column) const {
        return static_cast<Number>(sqlite3_column_int64(statement_, column));
    }

    std::string text(int column) const {
        const auto* bytes = static_cast<const char*>(sqlite3_column_blob(statement_, column));
        return bytes == nullptr ? "" : std::string(bytes, sqlite3_column_bytes(statement_, column));
    }

private:
    sqlite3_stmt* statement_;
};

Database::Database(const fs::path& path, fs::path name)
    : name_(std::move(name)), handle_(nullptr, sqlite3_close) {
    sqlite3* handle = nullptr;
    const int result = sqlite3_open(fs::absolute(path).c_str(), &handle);
    handle_.reset(handle);
    if (result != SQLITE_OK) {
        throw failure();
    }

    int format = 0;
    run("PRAGMA user_version", {}, [&](const Row& row) { format = row.number<int>(0); });
    if (format > campaign_format) {
        throw newer_format(name_, format);
    }

    // A commit then outlives the process without waiting for the disk.
    run("PRAGMA journal_mode = WAL");
    run("PRAGMA synchronous = NORMAL");
    if (format == 0) {
        run("BEGIN");
        for (const char* table : tables) {
            run(fmt::format("CREATE TABLE {} WITHOUT ROWID", table));
        }
        run(fmt::format("PRAGMA user_version = {}", campaign_format));
        run("COMMIT");
    }
}

Error Database::failure() const {
    const int code = sqlite3_errcode(handle_.get());
    const std::string cause =
        fmt::format("cannot use {}: {}", name_.string(), sqlite3_errmsg(handle_.get()));
    if (code == SQLITE_FULL || sqlite3_extended_errcode(handle_.get()) == SQLITE_IOERR_SHMSIZE) {
        return full_disk(cause);
    }
    return code == SQLITE_NOTADB || code == SQLITE_CORRUPT || code == SQLITE_ERROR
               ? bad_input(cause, "Move it away to start afresh. The findings' files stay.")
               : broken(cause, "Check the disk. The campaign goes on from where it was.");
}

void Database::run(const std::string& sql, std::initializer_list<Argument> arguments,
                   const std::function<void(const Row&)>& on_row) {
    Statement& kept = statements_.try_emplace(sql, nullptr, sqlite3_finalize).first->second;
    sqlite3_stmt* statement = kept.get();
    if (statement == nullptr) {
        if (sqlite3_prepare_v2(handle_.get(), sql.c_str(), -1, &statement, nullptr) != SQLITE_OK) {
            throw failure();
        }
        kept.reset(statement);
    }

    sqlite3_reset(statement);
    int place = 0;
    for (const Argument& argument : arguments) {
        if (const std::string* text = std::get_if<std::string>(&argument)) {
            sqlite3_bind_text(statement, ++place, text->data(), static_cast<int>(text->size()),
                              nullptr);
        } else {
            sqlite3_bind_int64(statement, ++place, std::get<int64_t>(argument));
        }
    }

    for (int result = sqlite3_step(statement); result != SQLITE_DONE;
         result = sqlite3_step(statement)) {
        if (result != SQLITE_ROW) {
            throw failure();
        }
        if (on_row) {
            on_row(Row(statement));
        }
    }
}

Ledger Database::read() {
    Ledger ledger;
    run("SELECT name, value FROM facts", {},
        [&](const Row& row) { ledger.facts[row.text(0)] = row.text(1); });
    run("SELECT input FROM corpus", {}, [&](const Row& row) { ledger.corpus.insert(row.text(0)); });

    run("SELECT build, raced, branch FROM branches", {}, [&](const Row& row) {
        Knowledge& known = ledger.builds[row.text(0)];
        (row.number<bool>(1) ? known.raced_branches : known.branches)
            .insert(row.number<uint32_t>(2));
    });
    run("SELECT build, pair FROM pairs", {},
        [&](const Row& row) { ledger.builds[row.text(0)].pairs.insert(row.number<uint64_t>(1)); });
    run("SELECT build, kind, count FROM tries", {}, [&](const Row& row) {
        ledger.builds[row.text(0)].tries[row.number<uint32_t>(1)] = row.number<uint8_t>(2);
    });

    try {
        run("SELECT shard, title, json FROM findings", {}, [&](const Row& row) {
            nlohmann::json::parse(row.text(2))
                .get_to(ledger.findings[{row.number<unsigned>(0), row.text(1)}]);
        });
        run("SELECT shard, number, json FROM samples", {}, [&](const Row& row) {
            nlohmann::json::parse(row.text(2))
                .get_to(ledger.samples[{row.number<unsigned>(0), row.number<unsigned>(1)}]);
        });
    } catch (const nlohmann::json::exception& problem) {
        throw bad_input(fmt::format("{} has a damaged row: {}", name_.string(), problem.what()),
                        "Delete that row, or move the file away to start afresh.");
    }
    return ledger;
}

void Database::write_knowledge(const std::string& build, const Knowledge& knowledge) {
    for (const int64_t raced : {0, 1}) {
        for (const int64_t branch : raced != 0 ? knowledge.raced_branches : knowledge.branches) {
            run("REPLACE INTO branches VALUES (?, ?, ?)", {build, raced, branch});
        }
    }
    for (const uint64_t pair : knowledge.pairs) {
        run("REPLACE INTO pairs VALUES (?, ?)", {build, static_cast<int64_t>(pair)});
    }
    for (const auto& [kind, count] : knowledge.tries) {
        run("REPLACE INTO tries VALUES (?, ?, ?)", {build, int64_t{kind}, int64_t{count}});
    }
}

void Database::write(const Ledger& addition) {
    // After a write that failed.
    if (sqlite3_get_autocommit(handle_.get()) == 0) {
        run("ROLLBACK");
    }

    run("BEGIN");
    for (const auto& [name, value] : addition.facts) {
        run("REPLACE INTO facts VALUES (?, ?)", {name, value});
    }
    for (const std::string& input : addition.corpus) {
        run("REPLACE INTO corpus VALUES (?)", {input});
    }
    for (const auto& [build, knowledge] : addition.builds) {
        write_knowledge(build, knowledge);
    }

    for (const auto& [key, finding] : addition.findings) {
        run("REPLACE INTO findings VALUES (?, ?, ?)",
            {int64_t{key.first}, key.second, on_one_line(finding)});
    }
    for (const auto& [key, sample] : addition.samples) {
        run("REPLACE INTO samples VALUES (?, ?, ?)",
            {int64_t{key.first}, int64_t{key.second}, on_one_line(sample)});
    }
    run("COMMIT");
}

} // namespace baton::fuzz
