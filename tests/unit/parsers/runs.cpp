// Traces as a faulty kernel may leave them, and run files with any contents.

#include "model/saved_symbols.h"
#include "parsers/analyses.h"
#include "parsers/parsers.h"
#include "support/error.h"
#include "target/kernel/session/work_keys.h"

#include <array>
#include <zstd.h>

namespace baton {
namespace {

const std::vector<SavedRun>& sample_runs() {
    static const std::vector<SavedRun> runs = [] {
        std::vector<SavedRun> all;
        for (const std::string& bytes : files_in("formats", ".run")) {
            all.push_back(parse_run(bytes, "a sample"));
        }
        return all;
    }();
    return runs;
}

/// A record in few bytes, so that most changes to an input change what the analysis does. Each of
/// the wide fields is a small number, an extreme one, or that of one of a sample run's records.
struct Sketch {
    uint8_t kind, context, low_flags, high_flags, size, pc, address, value, point;
};

uint64_t widen(uint8_t choice, const Run& sample, uint64_t baton_record::* field) {
    constexpr std::array<uint64_t, 8> extremes = {
        UINT64_MAX, UINT64_MAX - 7, INT64_MAX,        uint64_t{1} << 32,
        UINT32_MAX, 1 << 24,        BATON_NO_CONTEXT, BATON_MAX_CONTEXTS - 1};
    constexpr size_t small_count = 64;

    if (choice < small_count) {
        return choice;
    }
    const size_t rest = choice - small_count;
    return rest < extremes.size() ? extremes[rest]
                                  : sample.records[rest % sample.records.size()].raw().*field;
}

baton_record record_of(const Sketch& sketch, const Run& sample) {
    return {.kind = sketch.kind,
            .context = sketch.context,
            .flags = static_cast<uint16_t>(sketch.low_flags | sketch.high_flags << 8),
            .size = static_cast<uint32_t>(widen(sketch.size, sample, &baton_record::value)),
            .pc = widen(sketch.pc, sample, &baton_record::pc),
            .address = widen(sketch.address, sample, &baton_record::address),
            .value = widen(sketch.value, sample, &baton_record::value),
            .point = widen(sketch.point, sample, &baton_record::point)};
}

uint8_t narrow(uint64_t number, const Run& sample, uint64_t baton_record::* field) {
    uint8_t choice = 0;
    while (choice < UINT8_MAX && widen(choice, sample, field) != number) {
        ++choice;
    }
    return choice;
}

/// The first byte chooses the sample whose code it has, the number of threads, and whether it
/// fails.
bool check_trace(std::string_view bytes) {
    const unsigned head = bytes.empty() ? 0 : static_cast<uint8_t>(bytes[0]);
    const SavedRun& sample = sample_runs()[head % 2];
    Run run = {.context_count = 1 + head / 2 % 4};
    if (head / 8 % 2 != 0) {
        run.failure = sample.run.failure.value_or(Failure{"panic", "a panic"});
    }

    for (size_t start = 1; start + sizeof(Sketch) <= bytes.size(); start += sizeof(Sketch)) {
        Sketch sketch;
        bytes.copy(reinterpret_cast<char*>(&sketch), sizeof sketch, start);
        run.records.emplace_back(record_of(sketch, sample.run));
    }
    WorkKeys().learn(run, 0);
    drop_damaged_records(run);

    auto code = std::make_unique<CodeMap>(
        std::make_unique<SavedSymbols>(dynamic_cast<const SavedSymbols&>(sample.code->symbols())),
        sample.code->rules());
    search_through(run, *code);

    const bool is_whole = run.losses.damaged_records == 0;
    show_in_every_way({"test.c", std::move(run), std::move(code)});
    return is_whole;
}

std::vector<std::string> sample_traces() {
    constexpr size_t most_records = 120;

    std::vector<std::string> traces;
    for (const SavedRun& saved : sample_runs()) {
        const Run& run = saved.run;
        std::string bytes(1, static_cast<char>(traces.size() + 2 * (run.context_count - 1) + 8));
        for (size_t index = 0; index < run.records.size(); ++index) {
            const baton_record& record = run.records[index].raw();
            const bool is_plain = record.kind <= BATON_RCU_UNLOCK;
            if (is_plain && index % (run.records.size() / most_records + 1) != 0) {
                continue;
            }

            const Sketch sketch = {record.kind,
                                   record.context,
                                   static_cast<uint8_t>(record.flags),
                                   static_cast<uint8_t>(record.flags >> 8),
                                   narrow(record.size, run, &baton_record::value),
                                   narrow(record.pc, run, &baton_record::pc),
                                   narrow(record.address, run, &baton_record::address),
                                   narrow(record.value, run, &baton_record::value),
                                   narrow(record.point, run, &baton_record::point)};
            bytes.append(reinterpret_cast<const char*>(&sketch), sizeof sketch);
        }
        traces.push_back(std::move(bytes));
    }
    return traces;
}

/// It takes what is inside the compression, which would refuse nearly every change.
bool check_run_file(std::string_view contents) {
    std::string bytes(ZSTD_compressBound(contents.size()), '\0');
    bytes.resize(ZSTD_compress(bytes.data(), bytes.size(), contents.data(), contents.size(), -9));

    std::optional<SavedRun> saved;
    try {
        saved = parse_run(bytes, "a.run");
    } catch (const Error& error) {
        require(error.status() == ExitStatus::BadInput, "a damaged file is bad input");
        return false;
    }
    show_in_every_way(std::move(*saved));
    return true;
}

std::vector<std::string> sample_run_files() {
    std::vector<std::string> files = files_in("formats", ".run");
    for (std::string& bytes : files) {
        std::string contents(ZSTD_getFrameContentSize(bytes.data(), bytes.size()), '\0');
        ZSTD_decompress(contents.data(), contents.size(), bytes.data(), bytes.size());
        bytes = std::move(contents);
    }
    return files;
}

} // namespace

const Parser trace_parser = {"trace", check_trace, sample_traces};
const Parser run_file_parser = {"run_file", check_run_file, sample_run_files};

} // namespace baton
