// SPDX-License-Identifier: MIT OR GPL-2.0
/* The wrappers of the lock operations that only some versions have. */
#include "../hooks/locks.h"

#if defined(CONFIG_DEBUG_LOCK_ALLOC) && defined(BATON_HAS_MUTEX_TRYLOCK_NEST_LOCK)
WRAP_LOCK_RETURNING(int, _mutex_trylock_nest_lock, TRY, result, (lock, outer), struct mutex *lock,
		    struct lockdep_map *outer)
#else
WRAP_TRYLOCK(mutex_trylock, struct mutex, 0)
#endif

#if defined(CONFIG_DEBUG_LOCK_ALLOC) && defined(BATON_HAS_MUTEX_KILLABLE_NEST_LOCK)
WRAP_LOCK_RETURNING(int, _mutex_lock_killable, 0, !result, (lock, subclass, outer),
		    struct mutex *lock, unsigned int subclass, struct lockdep_map *outer)
#elif defined(CONFIG_DEBUG_LOCK_ALLOC)
WRAP_KILLABLE_NESTED(mutex_lock_killable_nested, struct mutex, 0, unsigned int)
#endif

#ifdef BATON_HAS_COUNTED_IRQ_LOCKS
WRAP_LOCK(_raw_spin_lock_irq_disable, raw_spinlock_t, SPINS)
WRAP_UNLOCK(_raw_spin_unlock_irq_enable, raw_spinlock_t, SPINS)
#endif
