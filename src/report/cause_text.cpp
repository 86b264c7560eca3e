#include "report/cause_text.h"

#include "model/edges.h"
#include "model/hand_overs.h"
#include "model/interruption.h"
#include "model/places.h"
#include "model/race_report.h"
#include "model/window.h"
#include "report/columns.h"
#include "report/key_waits.h"
#include "report/narrator.h"
#include "support/files.h"

#include <algorithm>
#include <fmt/format.h>
#include <ranges>
#include <set>

namespace baton {
namespace {

constexpr const char* only_guessed = "Judging by this one run: ";

class Sentences {
public:
    explicit Sentences(const CallTree& calls)
        : calls_(calls), trace_(calls.trace()), narrator_(calls) {}

    std::string write() {
        if (failure_of(trace_.run()).kind == data_race_kind) {
            const std::optional<DataRace> race = find_failing_race(calls_);
            return race ? of_data_race(*race) : "";
        }
        if (!trace_.reorderings().empty()) {
            return of_reordering(trace_.reorderings().back());
        }
        if (std::string text = of_locks(); !text.empty()) {
            return text;
        }

        if (const auto handler = cause_.is_tested ? std::nullopt : find_interruption(trace_)) {
            return only_guessed + of_interruption(*handler);
        }

        const std::optional<Window> window = find_window(trace_, cause_);
        if (!window) {
            return waits_.empty() ? of_early_waking() : of_missing_notify();
        }
        return (cause_.is_tested ? "" : only_guessed) + of_window(*window);
    }

private:
    // Each of these leaves out what the last mention has said, so a sentence is built from left to
    // right.

    std::string who(RecordIndex record) const { return trace_.label(trace_[record].context()); }

    /// "`write x` in deposit (bank.c:17)", and then "`read y` (line 18)".
    std::string mention(const Place& place) {
        const size_t colon = place.location.rfind(':');
        const fs::path file = place.location.substr(0, colon);

        std::string text = "`" + place.action + "`";
        if (!place.function.empty() && (place.function != last_function_ || file != last_file_)) {
            text += " in " + place.function;
        }
        if (colon != std::string::npos) {
            // A commit message has no use for the folder of a build.
            const std::string line = place.location.substr(colon + 1);
            text += file == last_file_
                        ? fmt::format(" (line {})", line)
                        : fmt::format(" ({}:{})",
                                      (file.is_absolute() ? file.filename() : file).string(), line);
        }

        last_function_ = place.function;
        last_file_ = file;
        return text;
    }

    std::string what(RecordIndex record) {
        if (trace_[record].access() == RecordKind::Begin) {
            return "start";
        }

        Place place = place_of_point(calls_, record);
        if (trace_[record].access() > RecordKind::Free || narrator_.takes_lock(record)) {
            place.action = narrator_.describe_action(record);
        }
        return mention(place);
    }

    std::string own(RecordIndex record) {
        return (trace_[record].access() == RecordKind::Begin ? "its " : "") + what(record);
    }

    std::string whose(RecordIndex record) { return who(record) + "'s " + what(record); }

    std::string where(const Wait& wait) {
        if (wait.object != 0 && wait.call != no_record &&
            (wait.holder != no_record || !trace_[wait.call].is_access())) {
            return "at " + what(outside_lock(trace_, wait.call));
        }
        return "in " + function_around(calls_, wait.start);
    }

    std::string of_data_race(const DataRace& race) {
        std::string text = "Nothing orders " + whose(std::min(race.first, race.second));
        text += " and " + whose(std::max(race.first, race.second));
        return text + ". They touch the same memory, and at least one of them changes it.";
    }

    std::string of_reordering(Reordering reordering) {
        std::string text = "The window lies between " + whose(reordering.store);
        text += " and the moment when " + who(reordering.access) + " can see that.";
        return text + " What got into it is " + whose(reordering.access) + ".";
    }

    /// The context that stands in another's way has the window.
    std::string of_locks() {
        const auto waiter =
            std::ranges::find_if(waits_, [](const Wait& wait) { return wait.holder != no_record; });
        if (waiter == waits_.end()) {
            return "";
        }

        const ContextId holder = trace_[waiter->holder].context();
        const auto its = std::ranges::find(waits_, holder, &Wait::context);
        std::string text;
        if (its == waits_.end() || its == waiter) {
            text = "The window opens at " + whose(waiter->holder) + ", and never closes.";
        } else {
            text = "The window lies in " + who(waiter->holder) + ", between " + own(waiter->holder);
            text += " and its wait " + where(*its) + ".";
        }

        text += " In it, " + who(waiter->start);
        if (its != waits_.end() && its != waiter && its->holder != no_record &&
            trace_[its->holder].context() == waiter->context) {
            text += ", after " + what(its->holder) + ",";
        }
        return text + " waits " + where(*waiter) + ".";
    }

    std::string of_interruption(const Interruption& handler) {
        std::string text = "The window lies in " + who(handler.before);
        text += (handler.after == no_record ? ", after " : ", between ") + what(handler.before);
        text += handler.after == no_record ? "" : " and " + what(handler.after);
        return text + ". What got into it is a signal handler's " + what(handler.inside) + ".";
    }

    std::string of_early_waking() {
        for (const Wait& wait : trace_.waits() | std::views::reverse) {
            if (wait.cause == WakeCause::Spurious || wait.cause == WakeCause::EagerTime) {
                return fmt::format("In this run, {}'s wait {} {}. No other thread has woken it.",
                                   who(wait.start), where(wait),
                                   wait.cause == WakeCause::Spurious
                                       ? "ends spuriously"
                                       : "times out before others run");
            }
        }
        return "";
    }

    std::string of_missing_notify() {
        const auto is_for = [&](const Wait& wait) {
            return [&](const Record& record) {
                return record.is(RecordKind::Notify) && record.address() == wait.object;
            };
        };

        const std::vector<Record>& records = trace_.run().records;
        for (const Wait& wait : waits_ | std::views::reverse) {
            const auto last = std::find_if(records.rbegin(), records.rend(), is_for(wait));
            if (wait.object != 0 && last != records.rend()) {
                const auto notify = static_cast<RecordIndex>(records.rend() - last - 1);
                std::string text = "Nothing ends " + who(wait.start) + "'s wait " + where(wait);
                text += ". The last notify is " + whose(notify);
                return text + " " + narrator_.describe_woken(notify) + ".";
            }
        }
        return "";
    }

    std::string of_window(const Window& window) {
        const auto wait = std::ranges::find(waits_, window.context, &Wait::context);
        const bool is_closed = window.closing || window.late;
        if (window.opening && !is_closed && wait != waits_.end()) {
            std::string text = "The window opens at " + whose(window.opening->from);
            text += ", after which it waits " + where(*wait);
            return text + ". Then comes " + whose(window.opening->to) +
                   ", and no wake-up reaches the waiter.";
        }

        if (window.opening && !is_closed && window.stop == no_record) {
            const std::string text = "The failure needs " + whose(window.opening->from);
            return text + " to come before " + whose(window.opening->to) +
                   ". Nothing enforces the other order.";
        }

        const RecordIndex first = window.opening ? window.opening->from : no_record;
        const RecordIndex last = window.closing ? window.closing->to
                                 : window.late  ? no_record
                                                : window.stop;
        const std::string start = first == no_record ? "" : own(first) + its_call(first, last);
        const std::string end =
            window.late ? mention(window.late->place) : own(last) + its_call(last, first);
        const std::string extent =
            start.empty() ? "before " + end : fmt::format("between {} and {}", start, end);
        return fmt::format("The window lies in {}, {}. ", trace_.label(window.context), extent) +
               of_intruders(window);
    }

    /// If both ends of a window lie in two calls of one accessor, only those calls tell them apart.
    std::string its_call(RecordIndex end, RecordIndex other) const {
        if (other == no_record ||
            place_of_point(calls_, end).function != place_of_point(calls_, other).function) {
            return "";
        }

        const CallTree::Node& call = calls_.node(calls_.node_of(end));
        const CallTree::Node& caller = calls_.node(call.parent);
        if (calls_.node_of(end) == calls_.node_of(other) || call.call_site == nullptr ||
            caller.step == nullptr || caller.step->name == place_of_point(calls_, end).function) {
            return "";
        }
        return fmt::format(" as line {} of {} calls it", call.call_site->line, caller.step->name);
    }

    std::string of_intruders(const Window& window) {
        std::set<RecordIndex> points = {window.opening ? window.opening->to : no_record,
                                        window.closing ? window.closing->from : no_record,
                                        window.late ? window.late->early : no_record};
        if (points.size() == 1 && points.contains(no_record)) {
            points.insert(trace_.failing_point());
        }
        points.erase(no_record);
        if (points.empty()) {
            return "The run ended within it.";
        }

        const RecordIndex first = *points.begin();
        const RecordIndex last = *points.rbegin();
        std::string text = "What got into it is " + whose(first);
        if (last != first) {
            text += " and " + (who(last) == who(first) ? own(last) : whose(last));
        }
        return text + ".";
    }

    const CallTree& calls_;
    const Trace& trace_;
    Narrator narrator_;
    Cause cause_ = cause_of(trace_);
    std::vector<Wait> waits_ = is_stall(trace_.run()) ? final_waits(trace_) : std::vector<Wait>();
    std::string last_function_;
    fs::path last_file_;
};

} // namespace

std::string describe_cause(const CallTree& calls) {
    return calls.trace().run().failure ? lay_out_paragraph(Sentences(calls).write()) : "";
}

} // namespace baton
