#include "target/process/build/driver.h"

#include "runtime/linux/mailbox.h"
#include "target/test/test_case.h"

#include <fmt/core.h>

namespace baton {
namespace {

constexpr const char* head = R"(#undef main
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef __clang__
#define UNINSTRUMENTED __attribute__((disable_sanitizer_instrumentation))
#else
#define UNINSTRUMENTED __attribute__((no_sanitize_thread))
#endif

#define FIND(name) (c_##name ? c_##name : cxx_##name)

typedef void (*function)(void);

)";

constexpr const char* body = R"(
UNINSTRUMENTED static void *baton_start_thread(void *thread_function)
{
    (*(function *)thread_function)();
    return NULL;
}

UNINSTRUMENTED int main(void)
{
    function setup = FIND(test_setup);
    function end = FIND(test_end);
    function functions[] = {THREAD_FUNCTIONS NULL};
    pthread_t threads[sizeof(functions) / sizeof(functions[0])];
    int index;

    if (setup)
        setup();

    for (index = 1; functions[index]; index++) {
        int error = pthread_create(&threads[index], NULL, baton_start_thread, &functions[index]);

        if (error) {
            fprintf(stderr, "cannot start test_thread%d: %s\n", index + 1, strerror(error));
            exit(EXIT_FAILURE);
        }
    }

    functions[0]();
    for (index = 1; functions[index]; index++)
        pthread_join(threads[index], NULL);

    if (end)
        end();
    return 0;
}
)";

std::string declarations_of(const std::string& function) {
    return fmt::format("void c_{0}(void) __asm__(\"{0}\") __attribute__((weak));\n"
                       "void cxx_{0}(void) __asm__(\"{1}\") __attribute__((weak));\n",
                       function, cxx_symbol(function));
}

} // namespace

std::string driver_source() {
    std::string declarations = declarations_of("test_setup") + declarations_of("test_end");
    std::string list;
    for (size_t number = 1; number <= BATON_MAX_THREADS; ++number) {
        declarations += declarations_of(thread_function(number));
        list += fmt::format(" FIND({}),", thread_function(number));
    }
    return fmt::format("{}{}\n#define THREAD_FUNCTIONS{}\n{}", head, declarations, list, body);
}

} // namespace baton
