// SPDX-License-Identifier: MIT OR GPL-2.0
#include "real.h"

#include <dlfcn.h>
#include <errno.h>
#include <stddef.h>

extern struct real __start_baton_reals[] __attribute__((visibility("hidden")));
extern struct real __stop_baton_reals[] __attribute__((visibility("hidden")));

__thread bool baton_in_dlsym;

static bool starts_with(const char *text, const char *prefix)
{
	while (*prefix && *text == *prefix) {
		text++;
		prefix++;
	}
	return !*prefix;
}

void *baton_find_real(struct real *real)
{
	const int saved = errno;
	const bool was_in_dlsym = baton_in_dlsym;
	void *address = NULL;

	baton_in_dlsym = true;

	/* Before glibc 2.36, dlsym() gives the version of these that has another layout. */
	if (starts_with(real->name, "pthread_cond_"))
		address = dlvsym(RTLD_NEXT, real->name, "GLIBC_2.3.2");
	if (!address)
		address = dlsym(RTLD_NEXT, real->name);
	if (!address)
		dlerror();

	real->address = address;
	baton_in_dlsym = was_in_dlsym;
	errno = saved;
	return address;
}

void baton_find_all_reals(void)
{
	for (struct real *real = __start_baton_reals; real < __stop_baton_reals; real++)
		baton_find_real(real);
}
