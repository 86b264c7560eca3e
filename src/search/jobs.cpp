// A target's symbols are not safe to share, so each run is handed to the dispatcher by the thread
// that made it. Until its turn has come, that thread goes on to other plans.

#include "search/jobs.h"

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

namespace baton {
namespace {

/// Plans are asked for this far ahead, so that a target seldom waits for a slower one.
constexpr unsigned plans_per_job = 3;

/// After so many runs, a single target makes the next while the last is analysed. Before that, each
/// plan is worth what the last run has taught.
constexpr uint64_t runs_in_step = 64;

struct Ticket {
    uint64_t number;
    Plan plan;
};

struct FinishedRun {
    FinishedRun(Ticket ticket, Run run, const CodeMap& code)
        : number(ticket.number), seen(std::move(ticket.plan), std::move(run), code) {}

    uint64_t number;
    Observation seen;
};

class Jobs {
public:
    Jobs(Dispatcher& dispatcher, unsigned count, const Target& first)
        : dispatcher_(dispatcher), window_(count == 1 ? 1 : count * plans_per_job),
          works_ahead_(count == 1 && first.info().can_prefetch) {
        issue(ask_for_plans());
    }

    /// Calls `body`, and ends all jobs if that throws.
    void guard(const std::function<void()>& body) {
        try {
            body();
        } catch (...) {
            const std::scoped_lock lock(mutex_);
            error_ = error_ ? error_ : std::current_exception();
            changed_.notify_all();
        }
    }

    void work(Target& target) {
        std::deque<FinishedRun> finished;
        std::unique_lock lock(mutex_);

        while (!error_ && taken_ < issued_) {
            if (!finished.empty() && finished.front().number == taken_) {
                hand_in(finished.front().seen, target, lock);
                finished.pop_front();
            } else if (!waiting_.empty()) {
                Ticket ticket = std::move(waiting_.front());
                waiting_.pop_front();
                const Plan* following =
                    works_ahead_ && !waiting_.empty() ? &waiting_.front().plan : nullptr;
                lock.unlock();
                Run run = target.execute(ticket.plan);
                if (following != nullptr) {
                    target.prefetch(*following);
                }
                dispatcher_.prepare(
                    finished.emplace_back(std::move(ticket), std::move(run), target.code()).seen);
                lock.lock();
            } else {
                changed_.wait(lock);
            }
        }
    }

    void rethrow() const {
        if (error_) {
            std::rethrow_exception(error_);
        }
    }

private:
    std::vector<Plan> ask_for_plans() {
        std::vector<Plan> plans;
        const unsigned window = works_ahead_ && issued_ >= runs_in_step ? 2 : window_;
        for (; outstanding_ < window; ++outstanding_) {
            std::optional<Plan> plan = dispatcher_.next();
            if (!plan) {
                break;
            }
            plans.push_back(std::move(*plan));
        }
        return plans;
    }

    void issue(std::vector<Plan> plans) {
        for (Plan& plan : plans) {
            waiting_.push_back({issued_++, std::move(plan)});
        }
    }

    /// Only one run's turn has come, so the dispatcher needs no lock.
    void hand_in(const Observation& seen, Target& target, std::unique_lock<std::mutex>& lock) {
        lock.unlock();
        --outstanding_;
        has_ended_ |= !dispatcher_.take(seen, target);
        std::vector<Plan> plans = has_ended_ ? std::vector<Plan>() : ask_for_plans();
        lock.lock();

        if (has_ended_) {
            issued_ -= waiting_.size();
            waiting_.clear();
        }
        issue(std::move(plans));
        ++taken_;
        changed_.notify_all();
    }

    Dispatcher& dispatcher_;
    unsigned window_;
    bool works_ahead_;
    unsigned outstanding_ = 0;
    bool has_ended_ = false;

    std::mutex mutex_;
    std::condition_variable changed_;
    std::deque<Ticket> waiting_;
    uint64_t issued_ = 0;
    uint64_t taken_ = 0;
    std::exception_ptr error_;
};

} // namespace

void run_jobs(Dispatcher& dispatcher, Target& first, unsigned count, const AnotherTarget& open) {
    Jobs jobs(dispatcher, count, first);
    {
        std::vector<std::jthread> others;
        jobs.guard([&] {
            while (others.size() + 1 < count) {
                others.emplace_back([&] { jobs.guard([&] { jobs.work(*open()); }); });
            }
            jobs.work(first);
        });
    }
    jobs.rethrow();
}

} // namespace baton
