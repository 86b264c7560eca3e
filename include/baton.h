/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/*
 * Checks, marks and input for tests, in C and C++. There is nothing to link, and a build without
 * Baton works too: its checks abort, its marks do nothing, and its input is all zeros.
 */
#ifndef BATON_H
#define BATON_H

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

/*
 * BATON_CHECK(condition, format, ...) ends the test with a failure unless the condition holds. The
 * message is as for printf. Unlike assert(), it stays when NDEBUG is defined.
 */
#define BATON_CHECK(condition, ...)                                                                \
    ((condition) ? (void)0                                                                         \
                 : baton_check_failed(__FILE__, __LINE__, __func__, #condition, __VA_ARGS__))

/*
 * BATON_MARK("loaded") is a point that a schedule can name as "thread 1: mark loaded". A name has
 * up to 63 letters, digits, dots, dashes and underscores.
 */
#define BATON_MARK(name) (baton_hook_mark ? baton_hook_mark(name) : (void)0)

#ifdef __cplusplus
extern "C" {
#endif

/* Only Baton's runtimes define these. */
void baton_hook_mark(const char* name) __attribute__((weak, visibility("default")));
void baton_hook_input(void* buffer, size_t size, size_t offset)
    __attribute__((weak, visibility("default")));

/*
 * Fills the buffer with the run's input from `offset` on, and with zeros beyond its end. `baton
 * fuzz` chooses the bytes, and a schedule keeps them. Reading uses nothing up, so what a thread
 * gets does not depend on the order: give each its own offsets.
 */
__attribute__((unused, no_sanitize("thread"))) static __inline__ void
baton_input(void* buffer, size_t size, size_t offset) {
    if (baton_hook_input) {
        baton_hook_input(buffer, size, offset);
    } else {
        __builtin_memset(buffer, 0, size);
    }
}

/* Baton takes a failure's title from this line, which is one write so that no other splits it. */
__attribute__((noreturn, unused, no_sanitize("thread"),
               format(printf, 5, 6))) static __inline__ void
baton_check_failed(const char* file, int line, const char* function, const char* condition,
                   const char* format, ...) {
    char message[1024];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(message, sizeof(message), format, arguments);
    va_end(arguments);

    fflush(stdout);
    fprintf(stderr, "%s:%d: BATON_CHECK(%s) failed in %s: %s\n", file, line, condition, function,
            message);
    abort();
}

#ifdef __cplusplus
}
#endif

#endif
