// The standard library's locks: scoped_lock in opposite orders, recursive, timed and shared
// mutexes, and a generous wait_for that must not expire.
#include <cassert>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <shared_mutex>
#include <thread>

using namespace std::chrono_literals;

void lock_in_opposite_orders() {
    std::mutex plain;
    std::recursive_mutex recursive;
    int count = 0;

    std::thread thread([&] {
        std::scoped_lock both(plain, recursive);
        std::lock_guard again(recursive);
        ++count;
    });
    {
        std::scoped_lock both(recursive, plain);
        ++count;
    }

    thread.join();
    assert(count == 2);
}

void read_while_writing() {
    std::shared_mutex mutex;
    int width = 0;
    int height = 0;

    std::thread writer([&] {
        std::unique_lock lock(mutex);
        ++width;
        ++height;
    });
    {
        std::shared_lock lock(mutex);
        assert(width == height);
    }

    writer.join();
}

void time_out() {
    std::timed_mutex timed;
    std::shared_timed_mutex shared;
    std::lock_guard timed_lock(timed);
    std::shared_lock shared_lock(shared);

    std::thread thread([&] {
        assert(!timed.try_lock_for(5ms));
        assert(!shared.try_lock_for(5ms));
        assert(shared.try_lock_shared_for(5s));
        shared.unlock_shared();
    });
    thread.join();
}

void wait_generously() {
    std::mutex mutex;
    std::condition_variable changed;
    bool done = false;

    std::thread thread([&] {
        std::this_thread::sleep_for(10ms);
        std::lock_guard lock(mutex);
        done = true;
        changed.notify_one();
    });
    {
        std::unique_lock lock(mutex);
        assert(changed.wait_for(lock, 5s, [&] { return done; }));
    }

    thread.join();
}

int main() {
    lock_in_opposite_orders();
    read_while_writing();
    time_out();
    wait_generously();
}
