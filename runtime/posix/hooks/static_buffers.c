// SPDX-License-Identifier: MIT OR GPL-2.0
/*
 * The functions of libc that all threads share one buffer or position in. Each is made of its
 * reentrant twin and a traced access to state of the runtime's own. For the others, such as the
 * environment and the random numbers, a byte stands for libc's state.
 */
#include "../runtime.h"
#include "hooks.h"

#include <grp.h>
#include <netdb.h>
#include <pwd.h>
#include <string.h>

/* What asctime() needs for a year of four digits. */
#define TIME_TEXT_SIZE 26

static struct tm shared_time;
static char shared_text[TIME_TEXT_SIZE];
static char *shared_position;
static char environment;
static char generator;
static char generator48;
static char locale;
static char hash_table;
static char time_zone;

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

	REAL(tzset)();
	return publish(CALLER, &shared_time, REAL(localtime_r)(time, &parts), sizeof(parts));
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

	REAL(tzset)();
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

/* Their arguments fit into three registers, so one prototype serves them all. */
#define STATE_CALL(type, function, state, access)                                                \
	type baton_state_##function(long a, long b, long c) __asm__(#function);                  \
	INTERPOSE type baton_state_##function(long a, long b, long c)                            \
	{                                                                                        \
		baton_hook_access(CALLER, &(state), 1, (access) | BATON_BULK | BATON_UNCHECKED); \
		return REAL_NAMED(baton_state_##function, #function)(a, b, c);                   \
	}

#define READS_STATE(function, state) STATE_CALL(long, function, state, 0)
#define CHANGES_STATE(function, state) STATE_CALL(long, function, state, BATON_HOOK_WRITES)

/* Their order is tried, but is no data race: most have a lock in libc. */
READS_STATE(getenv, environment)
CHANGES_STATE(setenv, environment)
CHANGES_STATE(unsetenv, environment)
CHANGES_STATE(putenv, environment)
CHANGES_STATE(clearenv, environment)
CHANGES_STATE(rand, generator)
CHANGES_STATE(random, generator)
CHANGES_STATE(srand, generator)
CHANGES_STATE(srandom, generator)
CHANGES_STATE(initstate, generator)
CHANGES_STATE(setstate, generator)
STATE_CALL(double, drand48, generator48, BATON_HOOK_WRITES)
CHANGES_STATE(lrand48, generator48)
CHANGES_STATE(mrand48, generator48)
CHANGES_STATE(srand48, generator48)
CHANGES_STATE(seed48, generator48)
CHANGES_STATE(lcong48, generator48)
CHANGES_STATE(setlocale, locale)
READS_STATE(localeconv, locale)
CHANGES_STATE(tzset, time_zone)
READS_STATE(localtime_r, time_zone)
READS_STATE(mktime, time_zone)
CHANGES_STATE(hcreate, hash_table)
CHANGES_STATE(hsearch, hash_table)
CHANGES_STATE(hdestroy, hash_table)

/* Each returns a record of libc's own, which the next call overwrites. */
/* NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type. */
#define FILLS_RECORD(type, function)                                                    \
	type *baton_record_##function(long a, long b, long c) __asm__(#function);       \
	INTERPOSE type *baton_record_##function(long a, long b, long c)                 \
	{                                                                               \
		type *record = REAL_NAMED(baton_record_##function, #function)(a, b, c); \
                                                                                        \
		if (record)                                                             \
			baton_hook_access(CALLER, record, sizeof(*record),              \
					  BATON_HOOK_WRITES | BATON_BULK);              \
		return record;                                                          \
	}
/* NOLINTEND(bugprone-macro-parentheses) */

FILLS_RECORD(struct passwd, getpwnam)
FILLS_RECORD(struct passwd, getpwuid)
FILLS_RECORD(struct passwd, getpwent)
FILLS_RECORD(struct group, getgrnam)
FILLS_RECORD(struct group, getgrgid)
FILLS_RECORD(struct group, getgrent)
FILLS_RECORD(struct hostent, gethostbyname)
FILLS_RECORD(struct hostent, gethostbyname2)
FILLS_RECORD(struct hostent, gethostbyaddr)
FILLS_RECORD(struct servent, getservbyname)
FILLS_RECORD(struct servent, getservbyport)
FILLS_RECORD(struct protoent, getprotobyname)
FILLS_RECORD(struct protoent, getprotobynumber)
FILLS_RECORD(char, getlogin)
FILLS_RECORD(char, ttyname)
FILLS_RECORD(char, ptsname)
