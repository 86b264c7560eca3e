// Two threads race to initialise static locals and to call_once. Where the first attempt throws,
// the next one takes over.
#include <cassert>
#include <mutex>
#include <stdexcept>
#include <thread>

int constructions = 0;
int static_attempts = 0;
int once_attempts = 0;
std::once_flag once;

void throw_the_first_time(int& attempts) {
    if (++attempts == 1) {
        throw std::runtime_error("not yet");
    }
}

struct Registry {
    Registry() { ++constructions; }
};

struct Connection {
    Connection() { throw_the_first_time(static_attempts); }
};

void use_registry() {
    static Registry registry;
    assert(constructions == 1);
}

void use_connection() {
    static Connection connection;
    assert(static_attempts == 2);
}

void use_once() {
    std::call_once(once, [] { throw_the_first_time(once_attempts); });
    assert(once_attempts == 2);
}

void retry(void (*action)()) {
    try {
        action();
    } catch (const std::runtime_error&) {
        action();
    }
}

void work() {
    use_registry();
    retry(use_connection);
    retry(use_once);
}

int main() {
    std::thread thread(work);
    work();
    thread.join();
}
