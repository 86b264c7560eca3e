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

/// Its members refer to each other, so it stays where it is made.
struct Execution {
    Execution(Ticket ticket, Target& target, const Plan* following)
        : number(ticket.number), plan(std::move(ticket.plan)),
          run(execute(plan, target, following)), trace(run, target.code()), seen(plan, trace) {}

    static Run execute(Plan& plan, Target& target, const Plan* following) {
        Run run = target.execute(plan);
        if (following != nullptr) {
            target.prefetch(*following);
        }
        if (plan.is_random()) {
            plan = make_directed(plan, run);
        }
        return run;
    }

    uint64_t number;
    Plan plan;
    Run run;
    Trace trace;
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
        std::deque<Execution> finished;
        std::unique_lock lock(mutex_);

        while (!error_ && taken_ < issued_) {
            if (!finished.empty() && finished.front().number == taken_) {
                hand_in(finished.front(), target, lock);
                finished.pop_front();
            } else if (!waiting_.empty()) {
                Ticket ticket = std::move(waiting_.front());
                waiting_.pop_front();
                const Plan* following =
                    works_ahead_ && !waiting_.empty() ? &waiting_.front().plan : nullptr;
                lock.unlock();
                dispatcher_.prepare(
                    finished.emplace_back(std::move(ticket), target, following).seen);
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
    void hand_in(const Execution& execution, Target& target, std::unique_lock<std::mutex>& lock) {
        lock.unlock();
        --outstanding_;
        has_ended_ |= !dispatcher_.take(execution.seen, target);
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
