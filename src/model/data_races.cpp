#include "model/data_races.h"

#include "model/happens_before.h"
#include "model/histories.h"
#include "model/numbering.h"

#include <algorithm>
#include <ranges>

namespace baton {
namespace {

bool is_access(const Record& record) {
    return (record.kind == BATON_READ || record.kind == BATON_WRITE || record.kind == BATON_FREE) &&
           !has_flag(record, BATON_INSIDE_LOCK);
}

class RaceSearch {
public:
    RaceSearch(const Run& run, const SharedMemory& memory)
        : run_(run), memory_(memory), order_(run, memory), cells_(memory.cell_count()) {}

    std::vector<DataRace> run() {
        RecordIndex next = 0;
        for (const Touch& touch : memory_.touches()) {
            for (; next <= touch.record; ++next) {
                order_.add(next, run_.records[next]);
            }

            const Record& record = run_.records[touch.record];
            order_.add_touch(touch, record);
            if (record.kind == BATON_ALLOCATE) {
                forget(touch);
            } else if (is_access(record)) {
                add_access(touch, record);
            }
        }
        return std::move(races_);
    }

private:
    /// The last plain write or free, and what has come since.
    struct CellHistory {
        RecordIndex write = no_record;
        Strand writer = no_strand;
        Histories::List reads;
        Histories::List atomic_reads;
        Histories::List atomic_writes;
    };

    void forget(const Touch& touch) {
        for (Cell cell = touch.first; cell < touch.end; ++cell) {
            clear(cells_[cell]);
        }
    }

    void clear(CellHistory& history) {
        history.write = no_record;
        histories_.clear(history.reads);
        histories_.clear(history.atomic_reads);
        histories_.clear(history.atomic_writes);
    }

    void add_access(const Touch& touch, const Record& record) {
        current_ = touch.record;
        clock_ = &order_.clock_of(context_of(record));

        const bool is_plain_write = record.kind != BATON_READ && !has_flag(record, BATON_ATOMIC);
        const uint32_t manner = is_plain_write ? 0 : manner_of(record);
        for (Cell cell = touch.first; cell < touch.end; ++cell) {
            CellHistory& history = cells_[cell];
            if (history.write != no_record) {
                check(history.writer, history.write);
            }

            if (is_plain_write) {
                add_plain_write(history);
            } else if (!has_flag(record, BATON_ATOMIC)) {
                check(history.atomic_writes, histories_.add(history.reads, manner, current_));
            } else if (record.kind == BATON_READ) {
                histories_.add(history.atomic_reads, manner, current_);
            } else {
                check(history.reads, histories_.add(history.atomic_writes, manner, current_));
            }
        }
    }

    void add_plain_write(CellHistory& history) {
        check(history.reads, Histories::none);
        check(history.atomic_reads, Histories::none);
        check(history.atomic_writes, Histories::none);

        clear(history);
        history.write = current_;
        history.writer = clock_->owner();
    }

    uint32_t manner_of(const Record& record) {
        const Strand strand = clock_->owner();
        const uint32_t number = manners_.number_of(record.pc, static_cast<uint32_t>(strand));
        if (number == strands_by_manner_.size()) {
            strands_by_manner_.push_back(strand);
        }
        return number;
    }

    /// What came before `checked`, the strand's last access by this instruction, is no news.
    void check(const Histories::List& list, Histories::Step checked) {
        histories_.for_each(list, checked, [&](const Histories::Visitor& visitor) {
            check(strands_by_manner_[visitor.manner], visitor.latest);
        });
    }

    void check(Strand strand, RecordIndex earlier) {
        if (!clock_->includes(strand, earlier) && races_.size() < max_data_races) {
            add_race({earlier, current_});
        }
    }

    void add_race(DataRace race) {
        const auto [low, high] =
            std::minmax(run_.records[race.first].pc, run_.records[race.second].pc);
        if (pairs_.number_of(low, instructions_.number_of(high)) == races_.size()) {
            races_.push_back(race);
        }
    }

    const Run& run_;
    const SharedMemory& memory_;
    HappensBefore order_;
    Histories histories_;
    std::vector<CellHistory> cells_;
    Numbering manners_;
    std::vector<Strand> strands_by_manner_;

    RecordIndex current_ = no_record;
    const Clock* clock_ = nullptr;

    Numbering instructions_;
    Numbering pairs_;
    std::vector<DataRace> races_;
};

bool is_weak_atomic(const Record& record) {
    return has_flag(record, BATON_WEAK) && has_flag(record, BATON_ATOMIC) && is_access(record);
}

class WeakSearch {
public:
    explicit WeakSearch(const Run& run) : run_(run), memory_(run) {}

    std::vector<RecordIndex> run() {
        sweep(memory_.touches());
        if (std::ranges::find(found_, no_record) != found_.end()) {
            sweep(memory_.touches() | std::views::reverse);
        }

        std::erase(found_, no_record);
        std::ranges::sort(found_);
        return std::move(found_);
    }

private:
    struct CellHistory {
        Histories::List reads;
        Histories::List writes;
    };

    /// Finds the atomics that conflict with something earlier in `touches`.
    template <typename Touches>
    void sweep(const Touches& touches) {
        Histories histories;
        std::vector<CellHistory> cells(memory_.cell_count());

        for (Histories::Step step = 0; step < touches.size(); ++step) {
            const Touch& touch = touches[step];
            const Record& record = run_.records[touch.record];
            RecordIndex* found = is_weak_atomic(record) ? &found_at(record.pc) : nullptr;
            const auto meet = [&](const Histories::Visitor& visitor) {
                if (memory_.are_concurrent(touch, touches[visitor.latest])) {
                    *found = touch.record;
                }
            };

            for (Cell cell = touch.first; cell < touch.end; ++cell) {
                CellHistory& history = cells[cell];
                if (found != nullptr && *found == no_record) {
                    histories.for_each(history.writes, Histories::none, meet);
                    if (record.kind != BATON_READ) {
                        histories.for_each(history.reads, Histories::none, meet);
                    }
                }

                if (record.kind == BATON_ALLOCATE) {
                    histories.clear(history.reads);
                    histories.clear(history.writes);
                } else if (is_access(record)) {
                    histories.add(record.kind == BATON_READ ? history.reads : history.writes,
                                  static_cast<uint32_t>(memory_.strand_of(touch)), step);
                }
            }
        }
    }

    RecordIndex& found_at(uint64_t pc) {
        const uint32_t number = instructions_.number_of(pc);
        if (number == found_.size()) {
            found_.push_back(no_record);
        }
        return found_[number];
    }

    const Run& run_;
    SharedMemory memory_;
    Numbering instructions_;
    std::vector<RecordIndex> found_;
};

} // namespace

std::vector<DataRace> find_data_races(const Run& run) {
    const SharedMemory memory(run);
    return RaceSearch(run, memory).run();
}

std::vector<RecordIndex> find_weak_communication(const Run& run) {
    if (std::ranges::none_of(run.records, is_weak_atomic)) {
        return {};
    }
    return WeakSearch(run).run();
}

} // namespace baton
