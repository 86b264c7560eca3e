#include "fuzz/store/journal.h"

#include "fuzz/store/ledger_json.h"
#include "fuzz/store/store.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <fstream>
#include <unistd.h>

namespace baton::fuzz {
namespace {

constexpr const char* journal_extension = ".jsonl";

void add_line(Ledger& ledger, const std::string& line, const fs::path& path) {
    const nlohmann::json object = nlohmann::json::parse(line, nullptr, false);
    if (!object.is_object()) {
        return;
    }

    try {
        if (const int format = object.at("format"); format > campaign_format) {
            throw newer_format(path, format);
        }
        ledger.add(object.get<Ledger>());
    } catch (const nlohmann::json::exception& problem) {
        throw bad_input(fmt::format("{} has a damaged line: {}", path.string(), problem.what()),
                        "Delete that line, or the file.");
    }
}

} // namespace

fs::path journal_path(const fs::path& folder, Ledger::Shard shard) {
    return folder / "journals" / fmt::format("{}{}", shard, journal_extension);
}

JournalWriter::JournalWriter(fs::path path)
    : path_(std::move(path)), file_(open_file(path_, O_WRONLY | O_CREAT | O_APPEND)) {}

void JournalWriter::write(const Ledger& addition) {
    nlohmann::json object = addition;
    object["format"] = campaign_format;
    const std::string line =
        (std::exchange(is_first_, false) ? "\n" : "") + on_one_line(object) + "\n";

    // Other machines see only what has reached the server, and this one may be lost at any time.
    if (!write_all(file_, line) || (fdatasync(file_.get()) != 0 && errno != EINVAL)) {
        throw system_failure("write " + path_.string());
    }
}

JournalReader::JournalReader(const fs::path& folder)
    : folder_(journal_path(folder, 1).parent_path()) {}

Ledger JournalReader::read_news() {
    std::error_code none_yet;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder_, none_yet)) {
        if (entry.path().extension() == journal_extension) {
            offsets_.try_emplace(entry.path(), 0);
        }
    }

    Ledger news;
    for (auto& [path, offset] : offsets_) {
        std::ifstream file(path, std::ios::binary);
        file.seekg(offset);

        // A line without its end is still being written.
        for (std::string line; path != left_out_ && std::getline(file, line) && !file.eof();) {
            add_line(news, line, path);
            offset += std::ssize(line) + 1;
        }
    }
    return news;
}

} // namespace baton::fuzz
