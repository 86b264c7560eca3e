// The format asks that the slices of a track nest, and binds each end of a flow to the slice that
// encloses it. So points are slices too, and every slice lies strictly inside the one around it.

#include "report/perfetto.h"

#include "model/turns.h"
#include "report/narrator.h"
#include "support/json_text.h"

#include <algorithm>
#include <fmt/core.h>

namespace baton {
namespace {

constexpr uint64_t record_time = 10;
constexpr int process_id = 1;

/// With names, values and locks for more points than this, the file gets too large to open.
constexpr size_t most_named_points = 5000;

uint64_t time_of(RecordIndex record) {
    return uint64_t{record} * record_time;
}

class Export {
public:
    Export(const CallTree& calls, const ListOptions& options)
        : calls_(calls), trace_(calls.trace()), options_(options),
          points_(find_communication(trace_, options.housekeeping)), has_slice_(trace_.size()) {}

    std::string write(const std::string& test) {
        add({{"ph", "M"},
             {"name", "process_name"},
             {"pid", process_id},
             {"args", {{"name", test}}}});
        for (size_t context = 0; context < trace_.run().context_count; ++context) {
            const std::string label = trace_.label(context_at(context));
            add({{"ph", "M"},
                 {"name", "thread_name"},
                 {"pid", process_id},
                 {"tid", thread_id(context)},
                 {"args", {{"name", label}}}});
        }

        add_calls();
        if (points_.size() <= most_named_points) {
            add_records();
        } else {
            add_bare_records();
        }
        add_flows();
        add_failure();
        return "{\"traceEvents\":[\n" + text_ + "\n]}\n";
    }

private:
    static size_t thread_id(size_t context) { return context + 1; }

    static Json event(const char* phase, const char* category, const std::string& name,
                      size_t context, uint64_t time) {
        return {{"ph", phase},       {"cat", category},           {"name", name},
                {"pid", process_id}, {"tid", thread_id(context)}, {"ts", time}};
    }

    void add(const Json& object) {
        text_ += text_.empty() ? "" : ",\n";
        text_ += object.dump(-1, ' ', false, Json::error_handler_t::replace);
    }

    /// An inlined call that the compiler has interleaved with its caller becomes several slices.
    void add_calls() {
        std::vector<std::vector<CallTree::NodeIndex>> open(trace_.run().context_count);
        std::vector<RecordIndex> latest(open.size());

        const auto close_to = [&](size_t context, size_t depth) {
            for (; open[context].size() > depth; open[context].pop_back()) {
                add(event("E", "call", calls_.node(open[context].back()).step->name, context,
                          time_of(latest[context] + 1) - 1));
            }
        };

        for (RecordIndex index = 0; index < trace_.size(); ++index) {
            const size_t context = index_of(trace_[index].context());
            std::vector<CallTree::NodeIndex> path = calls_.path_of(index);
            if (options_.housekeeping == Housekeeping::Hide) {
                const auto is_housekeeping = [&](CallTree::NodeIndex call) {
                    return calls_.node(call).step->is(Role::Housekeeping);
                };
                path.erase(std::ranges::find_if(path, is_housekeeping), path.end());
            }

            const auto fresh = std::ranges::mismatch(path, open[context]).in1;
            close_to(context, static_cast<size_t>(fresh - path.begin()));
            for (auto call = fresh; call != path.end(); ++call) {
                add(event("B", "call", calls_.node(*call).step->name, context, time_of(index)));
                open[context].push_back(*call);
            }
            latest[context] = index;
        }

        for (size_t context = 0; context < open.size(); ++context) {
            close_to(context, 0);
        }
    }

    void add_slice(RecordIndex record, const char* category, const std::string& name, Json facts) {
        Json slice =
            event("X", category, name, index_of(trace_[record].context()), time_of(record) + 1);
        slice["dur"] = record_time - 3;
        slice["args"] = std::move(facts);
        add(slice);
        has_slice_[record] = true;
    }

    void add_bare_records() {
        for (const CommunicationPoint& point : points_) {
            add_slice(point.point, "point", describe_point(calls_, point.point),
                      {{"id", point.point}});
        }
        for (const Turn& turn : trace_.turns().all()) {
            if (turn.reason != Reason::None) {
                add_slice(turn.last(), "hand-over", std::string(reason_word(turn.reason)),
                          {{"id", turn.last()}});
            }
        }
    }

    void add_records() {
        for (const ListedRecord& record : list_records(calls_, options_)) {
            Json facts = {{"id", record.id}};
            const auto note = [&](const char* key, const auto& value) {
                if (!value.empty()) {
                    facts[key] = value;
                }
            };

            note("name", record.name);
            note("location", record.location);
            note("value", record.value ? fmt::format("{:#x}", *record.value) : "");
            note("locks_held", record.locks_held);
            note("protection", record.protection);
            note("to", record.to);
            add_slice(record.id, record.reason.empty() ? "point" : "hand-over", record.description,
                      std::move(facts));
        }
    }

    void add_flow(const char* name, RecordIndex from, RecordIndex to) {
        ++flows_;

        Json start = event("s", name, name, index_of(trace_[from].context()), time_of(from) + 3);
        start["id"] = flows_;
        add(start);

        Json end = event("f", name, name, index_of(trace_[to].context()), time_of(to) + 2);
        end["id"] = flows_;
        end["bp"] = "e";
        add(end);
    }

    void add_flows() {
        for (const CommunicationPoint& point : points_) {
            if (point.predecessor != no_record && has_slice_[point.predecessor]) {
                add_flow("communication", point.predecessor, point.point);
            }
        }
    }

    void add_failure() {
        const std::optional<Failure>& failure = trace_.run().failure;
        if (!failure) {
            return;
        }

        Json mark = event("I", "failure", failure->title, 0, time_of(trace_.size()));
        if (const RecordIndex point = trace_.failing_point(); point != no_record) {
            mark["tid"] = thread_id(index_of(trace_[point].context()));
        }
        mark["s"] = "t";
        mark["args"] = {{"kind", failure->kind}, {"report", failure->report}};
        add(mark);
    }

    const CallTree& calls_;
    const Trace& trace_;
    ListOptions options_;
    std::vector<CommunicationPoint> points_;
    std::vector<bool> has_slice_;
    uint64_t flows_ = 0;
    std::string text_;
};

} // namespace

std::string perfetto_json(const CallTree& calls, const std::string& test,
                          const ListOptions& options) {
    return Export(calls, options).write(test);
}

} // namespace baton
