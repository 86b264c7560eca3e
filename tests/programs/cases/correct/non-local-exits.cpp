// Two threads leave nested calls by longjmp, again and again, and then by an exception, which
// releases the lock that the unwound frame held.
#include <cassert>
#include <csetjmp>
#include <mutex>
#include <stdexcept>
#include <thread>

std::mutex mutex;
int count = 0;

[[gnu::noinline]] void jump_from_depth(std::jmp_buf target, int depth) {
    if (depth > 0) {
        jump_from_depth(target, depth - 1);
    } else if (depth == 0) {
        std::longjmp(target, 1);
    }
}

[[gnu::noinline]] void jump_and_land() {
    std::jmp_buf target;

    if (setjmp(target) == 0) {
        jump_from_depth(target, 10);
        assert(false);
    }
}

[[gnu::noinline]] void count_and_throw() {
    std::lock_guard lock(mutex);
    ++count;
    throw std::runtime_error("unwind");
}

void work() {
    for (int i = 0; i < 30; ++i) {
        jump_and_land();
    }

    try {
        count_and_throw();
    } catch (const std::runtime_error&) {
        std::lock_guard lock(mutex);
        ++count;
    }
}

int main() {
    std::thread thread(work);
    work();
    thread.join();

    assert(count == 4);
}
