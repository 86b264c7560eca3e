#pragma once

#include "fuzz/store/ledger.h"
#include "support/error.h"
#include "support/files.h"

#include <memory>
#include <variant>

struct sqlite3;
struct sqlite3_stmt;

namespace baton::fuzz {

/// A campaign's SQLite file.
class Database {
public:
    /// Creates it if need be. Messages call it `name`.
    Database(const fs::path& path, fs::path name);

    Ledger read();
    void write(const Ledger& addition);

private:
    using Argument = std::variant<int64_t, std::string>;
    using Statement = std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>;
    class Row;

    Error failure() const;
    void run(const std::string& sql, std::initializer_list<Argument> arguments = {},
             const std::function<void(const Row&)>& on_row = {});
    void write_knowledge(const std::string& build, const Knowledge& knowledge);

    fs::path name_;
    std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_;
    std::map<std::string, Statement> statements_;
};

} // namespace baton::fuzz
