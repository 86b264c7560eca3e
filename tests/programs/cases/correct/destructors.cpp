// Destructors that take a lock as a thread ends: of a thread_local, of a pthread key, and of an
// object whose last shared_ptr may be in either thread. All have run when join returns.
#include <cassert>
#include <memory>
#include <mutex>
#include <pthread.h>
#include <thread>

std::mutex mutex;
int total = 0;
pthread_key_t key;

void add(int amount) {
    std::lock_guard lock(mutex);
    total += amount;
}

struct Tally {
    int amount = 0;

    ~Tally() { add(amount); }
};

thread_local Tally own_tally;

void destroy_tally(void* tally) {
    delete static_cast<Tally*>(tally);
}

void work(std::shared_ptr<Tally> shared) {
    own_tally.amount += 1;
    pthread_setspecific(key, new Tally{10});
    assert(shared->amount == 100);
}

int main() {
    pthread_key_create(&key, destroy_tally);
    auto shared = std::make_shared<Tally>();
    shared->amount = 100;
    std::weak_ptr<Tally> weak = shared;

    std::thread first(work, shared);
    std::thread second(work, shared);
    shared.reset();
    if (auto survivor = weak.lock()) {
        assert(survivor->amount == 100);
    }

    first.join();
    second.join();
    assert(weak.expired());
    assert(total == 122);
}
