// Promises, shared futures, async and packaged tasks, with values, exceptions and timed waits.
// These wait on futexes inside libstdc++.
#include <cassert>
#include <chrono>
#include <future>
#include <stdexcept>
#include <thread>
#include <utility>

using namespace std::chrono_literals;

void pass_value() {
    std::promise<int> promise;
    std::shared_future<int> input = promise.get_future().share();
    auto doubled = std::async(std::launch::async, [input] { return 2 * input.get(); });

    assert(doubled.wait_for(5ms) == std::future_status::timeout);
    promise.set_value(21);
    assert(doubled.wait_for(5s) == std::future_status::ready);
    assert(doubled.get() == 42);
}

void pass_exception() {
    std::packaged_task<void()> task([] { throw std::runtime_error("refused"); });
    std::future<void> result = task.get_future();
    std::thread thread(std::move(task));
    bool caught = false;

    try {
        result.get();
    } catch (const std::runtime_error&) {
        caught = true;
    }

    thread.join();
    assert(caught);
}

void pass_value_at_thread_exit() {
    std::promise<int> promise;
    std::future<int> result = promise.get_future();
    std::thread thread([&] { promise.set_value_at_thread_exit(7); });

    assert(result.get() == 7);
    thread.join();
}

int main() {
    pass_value();
    pass_exception();
    pass_value_at_thread_exit();
}
