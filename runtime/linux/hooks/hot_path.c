// SPDX-License-Identifier: MIT OR GPL-2.0
/*
 * The code that runs for each access and each call is compiled as one unit, so that it can be
 * inlined. Under emulation a call and its return cost more than the work that they do.
 */
#include "access.c"

#include "../../core/events.c"
#include "../../core/names.c"
