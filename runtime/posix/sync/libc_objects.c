// SPDX-License-Identifier: MIT OR GPL-2.0
/*
 * The C library keeps a condition variable's clock, a barrier's count and a mutex's type in private
 * fields, which move between its versions. So their places are found at start-up, from the library
 * that is loaded: it sets up objects that differ in one attribute, and their bytes are compared.
 *
 * A table filled by interposing the init functions would miss objects that have a static
 * initialiser, and would go wrong when their memory is used again.
 */
#include "libc_objects.h"

#include "../real.h"

#include <stddef.h>

#define WORDS_IN(type) (sizeof(type) / sizeof(uint32_t))
#define MOST_WORDS WORDS_IN(pthread_cond_t)

_Static_assert(WORDS_IN(pthread_mutex_t) <= MOST_WORDS, "a mutex fits in a struct attribute");

/* An object has the attribute if its bits under the mask equal those of the sample. */
struct attribute {
	uint32_t sample[MOST_WORDS];
	uint32_t mask[MOST_WORDS];
};

int baton_once_busy;
int baton_once_done;

static struct attribute monotonic;
static struct attribute recursive;
static struct attribute error_checking;
static size_t barrier_count_word;
static size_t mutex_depth_word;

/* `with` has the attribute, and `without` does not. Returns whether their bytes show that. */
static bool learn(struct attribute *attribute, const void *with, const void *without, size_t words)
{
	bool differs = false;

	for (size_t index = 0; index < words; index++) {
		const uint32_t word = ((const uint32_t *)with)[index];
		const uint32_t difference = word ^ ((const uint32_t *)without)[index];

		attribute->sample[index] = word;
		attribute->mask[index] |= difference;
		differs |= difference != 0;
	}
	return differs;
}

static bool has(const void *object, const struct attribute *attribute, size_t words)
{
	uint32_t differences = 0;

	for (size_t index = 0; index < words; index++)
		differences |= (((const uint32_t *)object)[index] ^ attribute->sample[index]) &
			       attribute->mask[index];
	return !differences;
}

/* Finds the word that holds 1 in the first object and 2 in the second. */
static bool find_counter(size_t *word, const void *one, const void *two, size_t words)
{
	for (*word = 0; *word < words; ++*word) {
		if (((const uint32_t *)one)[*word] == 1 && ((const uint32_t *)two)[*word] == 2)
			return true;
	}
	return false;
}

static void make_condition(pthread_cond_t *condition, clockid_t clock)
{
	pthread_condattr_t attributes;

	pthread_condattr_init(&attributes);
	pthread_condattr_setclock(&attributes, clock);
	pthread_cond_init(condition, &attributes);
}

static bool probe_conditions(void)
{
	static pthread_cond_t with, without;

	make_condition(&with, CLOCK_MONOTONIC);
	make_condition(&without, CLOCK_REALTIME);
	return learn(&monotonic, &with, &without, WORDS_IN(pthread_cond_t));
}

static bool probe_barriers(void)
{
	static pthread_barrier_t one, two;

	pthread_barrier_init(&one, NULL, 1);
	pthread_barrier_init(&two, NULL, 2);
	return find_counter(&barrier_count_word, &one, &two, WORDS_IN(pthread_barrier_t));
}

static void make_mutex(pthread_mutex_t *mutex, int type)
{
	pthread_mutexattr_t attributes;

	pthread_mutexattr_init(&attributes);
	pthread_mutexattr_settype(&attributes, type);
	pthread_mutex_init(mutex, &attributes);
}

/* Each type is compared with both others, so that the mask has all the bits that give a type. */
static bool learn_mutex_type(struct attribute *attribute, int type, int other_type)
{
	static pthread_mutex_t with, other, normal;

	make_mutex(&with, type);
	make_mutex(&other, other_type);
	make_mutex(&normal, PTHREAD_MUTEX_NORMAL);
	return learn(attribute, &with, &other, WORDS_IN(pthread_mutex_t)) &&
	       learn(attribute, &with, &normal, WORDS_IN(pthread_mutex_t));
}

static bool probe_mutexes(void)
{
	static pthread_mutex_t one, two;

	make_mutex(&one, PTHREAD_MUTEX_RECURSIVE);
	make_mutex(&two, PTHREAD_MUTEX_RECURSIVE);
	REAL(pthread_mutex_lock)(&one);
	REAL(pthread_mutex_lock)(&two);
	REAL(pthread_mutex_lock)(&two);

	return find_counter(&mutex_depth_word, &one, &two, WORDS_IN(pthread_mutex_t)) &&
	       learn_mutex_type(&recursive, PTHREAD_MUTEX_RECURSIVE, PTHREAD_MUTEX_ERRORCHECK) &&
	       learn_mutex_type(&error_checking, PTHREAD_MUTEX_ERRORCHECK, PTHREAD_MUTEX_RECURSIVE);
}

static pthread_once_t probed_once = PTHREAD_ONCE_INIT;

static void note_busy_once(void)
{
	baton_once_busy = probed_once;
}

static bool probe_once(void)
{
	REAL(pthread_once)(&probed_once, note_busy_once);
	baton_once_done = probed_once;
	return baton_once_busy && baton_once_done && !(baton_once_busy & baton_once_done);
}

bool baton_probe_libc_objects(void)
{
	return probe_conditions() && probe_barriers() && probe_mutexes() && probe_once();
}

clockid_t baton_clock_of(const pthread_cond_t *condition)
{
	return has(condition, &monotonic, WORDS_IN(pthread_cond_t)) ? CLOCK_MONOTONIC
								    : CLOCK_REALTIME;
}

uint32_t baton_count_of(const pthread_barrier_t *barrier)
{
	return ((const uint32_t *)barrier)[barrier_count_word];
}

bool baton_is_recursive(const pthread_mutex_t *mutex)
{
	return has(mutex, &recursive, WORDS_IN(pthread_mutex_t));
}

bool baton_checks_errors(const pthread_mutex_t *mutex)
{
	return has(mutex, &error_checking, WORDS_IN(pthread_mutex_t));
}

uint32_t baton_depth_of(const pthread_mutex_t *mutex)
{
	return ((const uint32_t *)mutex)[mutex_depth_word];
}
