// An uncaught exception by a race: two threads see the last job, and the slower one throws
// std::out_of_range when it comes to take it.
#include <mutex>
#include <stdexcept>
#include <thread>

std::mutex mutex;
int jobs = 1;

bool has_job() {
    std::lock_guard lock(mutex);
    return jobs > 0;
}

void take_job() {
    std::lock_guard lock(mutex);
    if (jobs == 0) {
        throw std::out_of_range("no job left");
    }
    --jobs;
}

void work() {
    if (has_job()) {
        take_job();
    }
}

int main() {
    std::thread first(work);
    std::thread second(work);
    first.join();
    second.join();
}
