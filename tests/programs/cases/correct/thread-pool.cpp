// A pool of jthreads that wait on a condition_variable_any with a stop token. Its destructor asks
// them to stop, and they finish the queued jobs first.
#include <atomic>
#include <cassert>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <queue>
#include <stop_token>
#include <thread>
#include <utility>
#include <vector>

class Pool {
public:
    explicit Pool(int size) {
        for (int i = 0; i < size; ++i) {
            workers.emplace_back([this](std::stop_token stop) { work(stop); });
        }
    }

    void submit(std::function<void()> job) {
        std::lock_guard lock(mutex);
        jobs.push(std::move(job));
        submitted.notify_one();
    }

private:
    void work(const std::stop_token& stop) {
        while (auto job = take(stop)) {
            job();
        }
    }

    std::function<void()> take(const std::stop_token& stop) {
        std::unique_lock lock(mutex);
        submitted.wait(lock, stop, [this] { return !jobs.empty(); });
        if (jobs.empty()) {
            return nullptr;
        }

        auto job = std::move(jobs.front());
        jobs.pop();
        return job;
    }

    std::mutex mutex;
    std::condition_variable_any submitted;
    std::queue<std::function<void()>> jobs;

    // Last, so that the workers are joined before what they use is destroyed.
    std::vector<std::jthread> workers;
};

int main() {
    std::atomic<int> total = 0;

    {
        Pool pool(2);
        for (int amount = 1; amount <= 3; ++amount) {
            pool.submit([&total, amount] { total += amount; });
        }
    }

    assert(total == 6);
}
