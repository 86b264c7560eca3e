#pragma once

#include "fuzz/store/ledger.h"
#include "support/files.h"

namespace baton::fuzz {

// A journal is a shard's file in a shared folder. It only grows, by a line of JSON for each
// addition. A line that a kill has torn is no JSON, and is skipped.

fs::path journal_path(const fs::path& folder, Ledger::Shard shard);

class JournalWriter {
public:
    explicit JournalWriter(fs::path path);

    const fs::path& path() const { return path_; }
    void write(const Ledger& addition);

private:
    fs::path path_;
    Descriptor file_;
    /// The last writer may have left its line open.
    bool is_first_ = true;
};

/// Follows all journals of a campaign as they come and grow.
class JournalReader {
public:
    explicit JournalReader(const fs::path& folder);

    Ledger read_news();
    void leave_out(const fs::path& journal) { left_out_ = journal; }

private:
    fs::path folder_;
    fs::path left_out_;
    std::map<fs::path, std::streamoff> offsets_;
};

} // namespace baton::fuzz
