// SPDX-License-Identifier: MIT OR GPL-2.0
/*
 * The functions of libc that all threads share one buffer or position in. Each is made of its
 * reentrant twin and a traced access to state of the runtime's own. For the environment and the
 * random numbers, a byte stands for libc's state.
 */
#include "../runtime.h"
#include "hooks.h"

#include <stdlib.h>
#include <string.h>

/* What asctime() needs for a year of four digits. */
#define TIME_TEXT_SIZE 26

static struct tm shared_time;
static char shared_text[TIME_TEXT_SIZE];
static char *shared_position;
static char environment;
static char generator;

static void *publish(uintptr_t pc, void *buffer, const void *result, size_t size)
{
	if (!result)
		return NULL;

	baton_hook_access(pc, buffer, size, BATON_HOOK_WRITES | BATON_BULK);
	return REAL(memcpy)(buffer, result, size);
}

INTERPOSE struct tm *gmtime(const time_t *time)
{
	struct tm parts;

	if (!baton_self)
		return REAL(gmtime)(time);
	return publish(CALLER, &shared_time, gmtime_r(time, &parts), sizeof(parts));
}

INTERPOSE struct tm *localtime(const time_t *time)
{
	struct tm parts;

	if (!baton_self)
		return REAL(localtime)(time);

	tzset();
	return publish(CALLER, &shared_time, localtime_r(time, &parts), sizeof(parts));
}

INTERPOSE char *asctime(const struct tm *parts)
{
	char text[TIME_TEXT_SIZE] = "";

	if (!baton_self || !asctime_r(parts, text))
		return REAL(asctime)(parts);
	return publish(CALLER, shared_text, text, sizeof(text));
}

INTERPOSE char *ctime(const time_t *time)
{
	char text[TIME_TEXT_SIZE] = "";

	tzset();
	if (!baton_self || !ctime_r(time, text))
		return REAL(ctime)(time);
	return publish(CALLER, shared_text, text, sizeof(text));
}

INTERPOSE char *strtok(char *text, const char *separators)
{
	baton_hook_access(CALLER, (const void *)&shared_position, sizeof(shared_position),
			  BATON_HOOK_WRITES);
	return strtok_r(text, separators, &shared_position);
}

/* These are no data races, as libc has a lock for each. */
#define USES_STATE(type, function, state, access, parameters, ...)                               \
	INTERPOSE type function parameters                                                       \
	{                                                                                        \
		baton_hook_access(CALLER, &(state), 1, (access) | BATON_BULK | BATON_UNCHECKED); \
		return REAL(function)(__VA_ARGS__);                                              \
	}

USES_STATE(char *, getenv, environment, 0, (const char *name), name)
USES_STATE(int, setenv, environment, BATON_HOOK_WRITES,
	   (const char *name, const char *value, int replaces), name, value, replaces)
USES_STATE(int, unsetenv, environment, BATON_HOOK_WRITES, (const char *name), name)
USES_STATE(int, putenv, environment, BATON_HOOK_WRITES, (char *setting), setting)
USES_STATE(int, rand, generator, BATON_HOOK_WRITES, (void))
USES_STATE(long, random, generator, BATON_HOOK_WRITES, (void))
USES_STATE(void, srand, generator, BATON_HOOK_WRITES, (unsigned int seed), seed)
USES_STATE(void, srandom, generator, BATON_HOOK_WRITES, (unsigned int seed), seed)
