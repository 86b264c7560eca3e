#include "fuzz/syzkaller/checkout.h"

#include "support/text.h"

#include <algorithm>
#include <charconv>
#include <fmt/core.h>
#include <set>

namespace baton::fuzz::syzlang {
namespace {

constexpr std::string_view architecture = "amd64";

/// What every description may use. The names that start with ANY are those of a program that gives
/// a structure as bare bytes.
constexpr std::string_view built_in_descriptions = R"(
type bool8 int8[0:1]
type bool16 int16[0:1]
type bool32 int32[0:1]
type bool64 int64[0:1]
type boolptr intptr[0:1]
type fileoff[INTEGER] INTEGER
type filename string[filename]
type buffer[DIRECTION] ptr[DIRECTION, array[int8]]
type optional[TYPE] [
    val TYPE
    void void
] [varlen]

resource ANYRES8[int8]: -1
resource ANYRES16[int16]: -1
resource ANYRES32[int32]: -1
resource ANYRES64[int64]: -1
type ANY ptr[inout, array[ANYUNION]]
ANYUNION [
    ANYBLOB array[int8]
    ANYPTR ANY
    ANYPTR64 ANY
    ANYRES8 ANYRES8
    ANYRES16 ANYRES16
    ANYRES32 ANYRES32
    ANYRES64 ANYRES64
    ANYRESDEC fmt[dec, ANYRES64]
    ANYRESHEX fmt[hex, ANYRES64]
    ANYRESOCT fmt[oct, ANYRES64]
] [varlen]

# From descriptor 200 on lie the devices that Baton has set up, which outlast a program.
close_range$exit(first const[3], last const[199], flags const[0])
syz_unmount_all(flags const[0])
)";

constexpr std::string_view built_in_constants = "PTR_SIZE = 8\n__NR_close_range = 436\n";

/// Whether a line has a list of architectures without ours. `start` begins such a line.
bool excludes_us(std::string_view line, std::string_view start) {
    return line.starts_with(start) && !contains(line, architecture);
}

bool opens_aggregate(std::string_view line) {
    const std::string_view code = trim(line.substr(0, line.find('#')));
    return (code.ends_with('{') || code.ends_with('[')) && !contains(code, "\"");
}

/// "4, arm:arm64:8, 386:???" has a value for most architectures, and then the exceptions.
std::optional<uint64_t> our_value(std::string_view values) {
    std::string_view chosen;
    for (const std::string_view entry : split(values, ',')) {
        const std::vector<std::string_view> words = split(trim(entry), ':');
        if (words.size() == 1 || std::ranges::count(words, architecture) > 0) {
            chosen = words.back();
        }
    }

    uint64_t value = 0;
    const auto result = std::from_chars(chosen.data(), chosen.data() + chosen.size(), value);
    return result.ec == std::errc() ? std::optional(value) : std::nullopt;
}

} // namespace

Checkout::Checkout(const fs::path& folder)
    : folder_(fs::is_directory(folder / "sys/linux") ? folder / "sys/linux" : folder) {
    std::set<fs::path> paths;
    std::error_code problem;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder_, problem)) {
        paths.insert(entry.path());
    }

    // An old checkout has a file of constants for each architecture.
    for (const fs::path& path : paths) {
        const std::string& name = path.native();
        if (name.ends_with(".txt")) {
            add_descriptions(files_.emplace_back(File{path, read_input_file(path, "description")}));
        } else if (name.ends_with(".txt.const") || name.ends_with("_amd64.const")) {
            add_constants(files_.emplace_back(File{path, read_input_file(path, "description")}));
        }
    }

    if (calls_.empty() || constants_.empty()) {
        throw bad_input(fmt::format("{} has no {} of syzkaller's", folder.string(),
                                    calls_.empty() ? "descriptions" : "files of constants"),
                        "Give --syzkaller a checkout of syzkaller, or its folder sys/linux.");
    }
    add_descriptions(files_.emplace_back(File{"built in", std::string(built_in_descriptions)}));
    add_constants(files_.emplace_back(File{"built in", std::string(built_in_constants)}));
}

std::map<std::string_view, std::string_view> Checkout::files_of_calls() const {
    std::map<std::string_view, std::string_view> files;
    for (const auto& [name, entry] : calls_) {
        files.emplace(name, entry.file->path);
    }
    return files;
}

std::optional<uint64_t> Checkout::constant(std::string_view name) const {
    const auto known = constants_.find(name);
    return known == constants_.end() ? std::nullopt : std::optional(known->second);
}

const Declaration* Checkout::find(Entries& entries, std::string_view name) {
    const auto known = entries.find(name);
    if (known == entries.end()) {
        return nullptr;
    }

    Entry& entry = known->second;
    if (!entry.parsed) {
        entry.parsed = std::make_unique<Declaration>(
            parse_declaration(entry.text, {entry.file->path, entry.line}));
    }
    return entry.parsed.get();
}

void Checkout::add_declaration(Entry entry) {
    std::string_view name = entry.text.substr(0, name_length(entry.text));
    const std::string_view after = trim(entry.text.substr(name.size()));

    if (after.starts_with('(')) {
        calls_.try_emplace(name, std::move(entry));
    } else if (after.starts_with('=')) {
        flags_.try_emplace(name, std::move(entry));
    } else if (name == "type" || name == "resource") {
        types_.try_emplace(after.substr(0, name_length(after)), std::move(entry));
    } else if (name != "include" && name != "incdir" && name != "define" && name != "meta") {
        types_.try_emplace(name, std::move(entry));
    }
}

void Checkout::add_descriptions(const File& file) {
    const std::vector<std::string_view> lines = lines_of(without_byte_order_mark(file.text));
    if (std::ranges::any_of(lines, [](auto line) { return excludes_us(line, "meta arches"); })) {
        return;
    }

    for (size_t first = 0; first < lines.size(); ++first) {
        const std::string_view head = trim(lines[first]);
        if (name_length(head) == 0) {
            continue;
        }

        size_t last = first;
        while (opens_aggregate(head) && last + 1 < lines.size() &&
               trim(lines[last]).find_first_of("}]") != 0) {
            ++last;
        }
        add_declaration(
            {{head.begin(), lines[last].end()}, &file, static_cast<unsigned>(first + 1)});
        first = last;
    }
}

void Checkout::add_constants(const File& file) {
    for (const std::string_view line : lines_of(without_byte_order_mark(file.text))) {
        if (excludes_us(line, "arches =")) {
            return;
        }

        const size_t sign = line.find('=');
        const std::optional<uint64_t> value =
            sign == std::string_view::npos ? std::nullopt : our_value(line.substr(sign + 1));
        if (value) {
            constants_.try_emplace(trim(line.substr(0, sign)), *value);
        }
    }
}

} // namespace baton::fuzz::syzlang
