/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/* mmap() makes a new object, and the program's munmap() frees one, as with a block of the heap. */
#ifndef BATON_POSIX_MAPPINGS_H
#define BATON_POSIX_MAPPINGS_H

#include "../syscalls/dispatch.h"

#pragma GCC visibility push(hidden)

syscall_model baton_map;
syscall_model baton_remap;
syscall_model baton_protect;
syscall_model baton_advise;
syscall_model baton_write_back;
/* munmap() and shmdt(). */
syscall_model baton_unmap;
syscall_model baton_attach_segment;

#pragma GCC visibility pop

#endif
