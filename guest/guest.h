/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/*
 * The VM's init and test runner. init forks a worker, which is the test's process. A worker either
 * does one run and exits, or resets itself after each run for as long as that is sound.
 */
#ifndef BATON_GUEST_H
#define BATON_GUEST_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include "runtime/linux/mailbox.h"

#define SCRATCH_FOLDER BATON_SCRATCH_FOLDER

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))

/* mailbox.c */

extern struct baton_mailbox *mailbox;

void open_mailbox(void);
long call_runtime(enum baton_call call, unsigned long argument);
bool request_is_open(void);
void await_request(void);
void reply(enum baton_reply kind, int wait_status);

/* Each answers the request with the message, and ends the calling process unless it is init. */
__attribute__((noreturn, format(printf, 1, 2))) void refuse_test(const char *format, ...);
__attribute__((noreturn)) void fail(const char *action);

/* init.c */

void open_standard_streams(void);

/* Returns the child's wait status, once it and all that it started are gone. */
int await_child(pid_t child);

/* cpus.c */

int housekeeping_cpu(void);
void move_to_cpu(int number);
/* Lets the caller run anywhere from then on. */
void start_on_first_cpu(void);
void confine_housekeeping(void);

/* modules.c */

/* Loads the user's modules, and writes where their sections are. */
void load_modules(void);
/* Loads those again that a run has unloaded, or asks for the VM to be restored. */
void reload_modules(void);
void turn_off_needless_modprobe(void);

/* preparation.c */

void prepare_machine(void);

/* machine.c */

void set_up_machine(void);
/* Those whose paths start with the prefix. */
void unpack_files(const char *prefix);
bool write_setting(const char *path, const char *value);

/* To each file that matches and takes it. */
void write_settings(const char *pattern, const char *value);

/* Returns whether there was anything to remove. */
bool empty_scratch_folder(void);

/* program.c */

__attribute__((noreturn)) void serve_program(void);

/* test_case.c */

typedef void (*test_function)(void);

struct test_case {
	bool loaded;
	test_function setup;
	test_function threads[BATON_MAX_THREADS];
	test_function end;
};

void load_test_case(struct test_case *test);

/* Exported to the test case, for baton.h. */
void baton_hook_mark(const char *name);
void baton_hook_input(void *buffer, size_t size, size_t offset);

/* calls.c */

void load_calls(struct test_case *test);

/* worker.c */

__attribute__((noreturn)) void work(struct test_case *test);

/* syscalls.c */

/* What the test's system calls oblige a reset to do. */
struct reset_needs {
	bool mappings;
	bool signal_actions;
	bool folder;
	/* A call whose effect on the process cannot be undone, or -1. */
	long irreversible;
};

struct reset_needs judge_syscalls(void);

/* memory.c */

struct range {
	uintptr_t begin;
	uintptr_t end;
};

/* A thread's stack. Only the part from `kept` up, which holds its thread-local data, is saved. */
struct thread_stack {
	struct range range;
	uintptr_t kept;
};

struct memory_image;

/* Saves all writable memory. On failure returns NULL and sets *obstacle. */
struct memory_image *save_memory(const struct thread_stack *stacks, size_t stack_count,
				 const char **obstacle);
void remove_new_mappings(const struct memory_image *image);
void restore_memory(const struct memory_image *image);

/* reset.c */

struct signal_action {
	uint64_t words[4];
};

/* The process as it was before its first run. It lives on the stack, which no reset touches. */
struct baseline {
	struct memory_image *memory;
	struct signal_action signal_actions[64];
	long fingerprint;
	long fingerprint_with_mappings;
};

/* Each returns false, with the reason in the mailbox, if the process cannot serve another run. */
bool take_baseline(struct baseline *baseline, const struct thread_stack *stacks,
		   size_t stack_count);
bool syscalls_allow_reset(void);
bool reset_kernel_state(const struct baseline *baseline);

#endif
