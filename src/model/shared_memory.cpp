#include "model/shared_memory.h"

#include "model/numbering.h"

#include <algorithm>
#include <bit>

namespace baton {
namespace {

/// One word has a bit for each byte of a line.
constexpr uint64_t line_size = 64;

enum class Effect : uint8_t {
    Reads,
    Changes,
    Allocates,
};

/// 0 for a record that has nothing to do with memory.
uint32_t size_of(const Record& record) {
    switch (record.kind()) {
    case RecordKind::Read:
    case RecordKind::Write:
    case RecordKind::Free:
    case RecordKind::Lock:
    case RecordKind::Allocate:
    case RecordKind::Wait:
    case RecordKind::Notify:
    case RecordKind::Queue:
    case RecordKind::Cancel:
    case RecordKind::Flush:
    case RecordKind::Begin:
    case RecordKind::Call:
        return record.size();
    case RecordKind::Unlock:
        return std::max(record.size(), 1U);
    case RecordKind::Acquired:
    case RecordKind::Order:
        return record.address() == 0
                   ? 0
                   : std::max(record.is(RecordKind::Order) ? record.size() : 0, 1U);
    default:
        return 0;
    }
}

Effect effect_of(const Record& record) {
    if (record.is(RecordKind::Allocate)) {
        return Effect::Allocates;
    }
    return record.only_reads() ? Effect::Reads : Effect::Changes;
}

/// What a Touch does not say of a record, and the search for cells needs.
struct Edges {
    uint8_t first_byte;
    uint8_t last_byte;
    Effect effect;
};

/// A line in which some record begins or ends.
struct Line {
    uint64_t address;
    /// The bytes at which a cell begins.
    uint64_t cuts;
    uint32_t number;
};

struct Moment {
    RecordIndex record = no_record;
    Phase phase = 0;
};

/// A Line, or all that lies between two of them.
struct Region {
    uint64_t cuts = 1;
    Moment last_use;
    Moment last_change;
    Cell first_cell = 0;
    bool has_concurrent_uses = false;
    bool is_shared = false;

    Cell cell_after(uint64_t bytes) const { return first_cell + std::popcount(cuts & bytes); }
};

} // namespace

/// Until find_cells(), a touch's `first` and `end` are the lines of its first and last byte.
class SharedMemoryBuilder {
public:
    explicit SharedMemoryBuilder(SharedMemory& memory) : memory_(memory) {}

    void find_lines(const Run& run) {
        ContextClocks clocks(run.context_count);
        std::array<Phase, BATON_MAX_CONTEXTS> phases{};
        const auto begin_phase = [&](size_t context) {
            phases[context] = static_cast<Phase>(memory_.phases_.size());
            memory_.phases_.push_back(clocks.of(context_at(context)));
        };

        for (size_t context = 0; context < run.context_count; ++context) {
            begin_phase(context);
        }
        memory_.touches_.reserve(run.records.size());
        edges_.reserve(run.records.size());

        for (RecordIndex index = 0; const Record& record : run.records) {
            if (clocks.add(index, record)) {
                begin_phase(index_of(record.context()));
                begin_phase(index_of(record.other()));
            } else if (const uint32_t size = size_of(record); size != 0) {
                add_touch({index, phases[index_of(record.context())]}, record, size);
            }
            ++index;
        }
    }

    void lay_out_regions() {
        std::ranges::sort(lines_, {}, &Line::address);
        region_of_line_.resize(lines_.size());
        regions_.reserve(2 * lines_.size());

        uint64_t next_address = 0;
        for (const Line& line : lines_) {
            if (line.address != next_address) {
                regions_.emplace_back();
            }
            region_of_line_[line.number] = static_cast<uint32_t>(regions_.size());
            regions_.push_back({.cuts = line.cuts});
            next_address = line.address + line_size;
        }
    }

    void find_shared_regions() {
        for (size_t number = 0; number < edges_.size(); ++number) {
            const Touch& touch = memory_.touches_[number];
            const Effect effect = edges_[number].effect;
            if (effect == Effect::Allocates) {
                continue;
            }

            const uint32_t last = region_of_line_[touch.end];
            for (uint32_t region = region_of_line_[touch.first]; region <= last; ++region) {
                use(regions_[region], {touch.record, touch.phase}, effect);
            }
        }
    }

    void find_cells(bool keep_all) {
        for (Region& region : regions_) {
            region.is_shared |= keep_all;
            region.cuts = region.is_shared ? region.cuts : 0;
            region.first_cell = memory_.cell_count_;
            memory_.cell_count_ += std::popcount(region.cuts);
        }

        size_t kept = 0;
        for (size_t number = 0; number < edges_.size(); ++number) {
            Touch touch = memory_.touches_[number];
            const Region& first = regions_[region_of_line_[touch.first]];
            const Region& last = regions_[region_of_line_[touch.end]];
            if (&first == &last && !first.is_shared) {
                continue;
            }

            touch.first = first.cell_after((uint64_t{1} << edges_[number].first_byte) - 1);
            touch.end = last.cell_after((uint64_t{2} << edges_[number].last_byte) - 1);
            if (touch.first != touch.end) {
                memory_.touches_[kept++] = touch;
            }
        }
        memory_.touches_.resize(kept);
    }

private:
    uint32_t line_at(uint64_t address) {
        const uint32_t number = line_numbers_.number_of(address / line_size);
        if (number == lines_.size()) {
            lines_.push_back({address - address % line_size, 1, number});
        }
        return number;
    }

    void add_touch(Moment moment, const Record& record, uint32_t size) {
        const uint64_t first = record.address();
        const uint64_t last = first + std::min<uint64_t>(size - 1, UINT64_MAX - first);
        const uint32_t first_line = line_at(first);
        const uint32_t last_line = (first ^ last) < line_size ? first_line : line_at(last);

        const Edges edges = {static_cast<uint8_t>(first % line_size),
                             static_cast<uint8_t>(last % line_size), effect_of(record)};
        lines_[first_line].cuts |= uint64_t{1} << edges.first_byte;
        lines_[last_line].cuts |= uint64_t{2} << edges.last_byte;

        memory_.touches_.push_back({moment.record, moment.phase, first_line, last_line});
        edges_.push_back(edges);
    }

    bool is_concurrent(Moment earlier, Moment now) const {
        return earlier.phase != now.phase && earlier.record != no_record &&
               !memory_.precedes(earlier.record, earlier.phase, now.phase);
    }

    /// While each use is ordered after the last, it is ordered after all of them.
    void use(Region& region, Moment now, Effect effect) const {
        if (region.is_shared) {
            return;
        }

        region.has_concurrent_uses |= is_concurrent(region.last_use, now);
        region.last_use = now;
        if (effect == Effect::Reads) {
            region.is_shared = is_concurrent(region.last_change, now);
        } else {
            region.is_shared = region.has_concurrent_uses;
            region.last_change = now;
        }
    }

    SharedMemory& memory_;
    std::vector<Edges> edges_;
    Numbering line_numbers_;
    std::vector<Line> lines_;
    std::vector<uint32_t> region_of_line_;
    std::vector<Region> regions_;
};

SharedMemory::SharedMemory(const Run& run, bool keep_all) {
    SharedMemoryBuilder builder(*this);
    builder.find_lines(run);
    builder.lay_out_regions();
    builder.find_shared_regions();
    builder.find_cells(keep_all);
}

} // namespace baton
