// C++20's latch, barrier, counting_semaphore and atomic wait, which spin for a while and then wait
// on a futex.
#include <atomic>
#include <barrier>
#include <cassert>
#include <chrono>
#include <latch>
#include <semaphore>
#include <thread>

using namespace std::chrono_literals;

void count_down() {
    std::latch done(2);
    int result = 0;

    std::thread thread([&] {
        result = 42;
        done.count_down();
    });
    done.arrive_and_wait();
    assert(result == 42);

    thread.join();
}

void meet_twice() {
    int phases = 0;
    std::barrier barrier(2, [&]() noexcept { ++phases; });
    auto work = [&] {
        for (int phase = 1; phase <= 2; ++phase) {
            barrier.arrive_and_wait();
            assert(phases == phase);
        }
    };

    std::thread thread(work);
    work();
    thread.join();
}

// The semaphore of libstdc++ 12 can lose a wake-up when it is contended or released twice, so this
// has one waiter and one release.
void hand_over() {
    std::counting_semaphore<4> items(0);
    int item = 0;

    assert(!items.try_acquire());
    assert(!items.try_acquire_for(2ms));

    std::thread thread([&] {
        item = 42;
        items.release();
    });
    items.acquire();
    assert(item == 42);

    thread.join();
}

// An int is its own futex; other sizes wait on one from a shared table.
template <typename Integer>
void wait_for_change() {
    std::atomic<Integer> value = 0;

    std::thread thread([&] {
        value = 1;
        value.notify_all();
    });
    value.wait(0);
    assert(value == 1);

    thread.join();
}

int main() {
    count_down();
    meet_twice();
    hand_over();
    wait_for_change<int>();
    wait_for_change<long>();
}
