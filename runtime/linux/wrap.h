/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/*
 * How a wrapper is defined. The linker puts __wrap_NAME in the place of NAME without a look at
 * their types, so each macro has the compiler compare them. The header that declares NAME has to be
 * included first.
 */
#ifndef BATON_WRAP_H
#define BATON_WRAP_H

#include <linux/build_bug.h>

#include "compat/signatures.h"

#define BATON_CHECK_TYPE(name, is_known)                                                       \
	static_assert(is_known, "this kernel declares " #name " in a way that Baton does not " \
				"know")

#define BATON_DECLARE_WRAPPER(type, name, ...) \
	type __real_##name(__VA_ARGS__);       \
	type __wrap_##name(__VA_ARGS__);       \
	type __wrap_##name(__VA_ARGS__)

/* Declares a wrapper, and the function that it wraps as __real_NAME. A body follows. */
#define BATON_WRAP(type, name, ...)                                \
	BATON_CHECK_TYPE(name, BATON_IS(name, type, __VA_ARGS__)); \
	BATON_DECLARE_WRAPPER(type, name, __VA_ARGS__)

/*
 * The same for a function that only some versions or configurations have. If this kernel declares
 * it with another type, the first line conflicts with that.
 */
#define BATON_WRAP_IF_PRESENT(type, name, ...)  \
	extern type(name)(__VA_ARGS__);         \
	type __real_##name(__VA_ARGS__) __weak; \
	BATON_DECLARE_WRAPPER(type, name, __VA_ARGS__)

/*
 * The same for a function in compat/signatures.h. The wrapper takes the arguments that it does not
 * read as `long`, and passes them on.
 */
#define BATON_WRAP_ANY_VERSION(type, name, ...)           \
	BATON_CHECK_TYPE(name, BATON_KNOWN_##name(name)); \
	BATON_DECLARE_WRAPPER(type, name, __VA_ARGS__)

/* Registers a probe that takes only the first arguments of a tracepoint in compat/signatures.h. */
#define baton_register_for_any_version(event, probe)                           \
	({                                                                     \
		BATON_CHECK_TYPE(event, BATON_KNOWN_##event(event));           \
		tracepoint_probe_register(&__tracepoint_##event, probe, NULL); \
	})

#endif
