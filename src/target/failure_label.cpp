#include "target/failure_label.h"

#include <fmt/format.h>

namespace baton {
namespace {

/// Says for each sleep or time-out that came early who had to be late for that.
std::string describe_delays(const Run& run) {
    std::string text;
    std::vector<bool> is_blocked(run.context_count, true);
    is_blocked.front() = false;

    for (const Record& record : run.records) {
        if (record.cause() == WakeCause::EagerTime) {
            std::vector<std::string> late;
            for (size_t number = 0; number < run.context_count; ++number) {
                if (!is_blocked[number]) {
                    late.push_back(context_label(context_at(number)));
                }
            }
            text +=
                fmt::format("\nThe sleep or time-out of {} ended first, so {} had to be {:g} ms "
                            "late.\n",
                            context_label(record.other()),
                            late.empty() ? "the others" : fmt::to_string(fmt::join(late, " and ")),
                            double(record.address()) / 1e6);
        }

        if (record.is(RecordKind::Block, RecordKind::Finish)) {
            is_blocked[index_of(record.context())] = true;
        } else if (record.is(RecordKind::Spawn, RecordKind::Woken)) {
            is_blocked[index_of(record.other())] = false;
        }
    }
    return text;
}

} // namespace

void label_failure(Run& run, const Settings& settings) {
    if (!run.failure) {
        return;
    }

    if (settings.eager_time_outs == true && was_woken_by(run, WakeCause::EagerTime)) {
        run.failure->title += ", after an eager time-out";
    } else if (was_woken_by(run, WakeCause::Spurious)) {
        run.failure->title += ", after a spurious wake-up";
    } else if (has_spurious_event(run)) {
        run.failure->title += ", after a weak exchange failed spuriously";
    }
    run.failure->report += describe_delays(run);
}

} // namespace baton
