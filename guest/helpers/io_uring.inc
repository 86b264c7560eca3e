// SPDX-License-Identifier: MIT OR GPL-2.0
/* The pseudo-calls on io_uring's rings. */
#include <linux/io_uring.h>

/* The three last arguments get a copy of the parameters, the rings and the submission entries. */
static long syz_io_uring_setup(long count, long parameters, long copy, long rings, long entries)
{
	const struct io_uring_params *given = (const void *)parameters;
	const long ring = syscall(SYS_io_uring_setup, count, parameters);
	const int rights = PROT_READ | PROT_WRITE;
	long size;

	if (ring < 0)
		return -1;

	/* Some flags double the size of an entry, and the kernel refuses more than there is. */
	size = (given->flags & IORING_SETUP_CQE32 ? 32L : 16L) * given->cq_entries +
	       given->cq_off.cqes;
	if (given->sq_off.array)
		size = given->sq_off.array + 4L * given->sq_entries;
	store_number(copy, 8, (long)memcpy(malloc(sizeof(*given)), given, sizeof(*given)));
	store_number(rings, 8,
		     (long)mmap(NULL, size, rights, MAP_SHARED, (int)ring, IORING_OFF_SQ_RING));

	size = (given->flags & IORING_SETUP_SQE128 ? 128L : 64L) * given->sq_entries;
	store_number(entries, 8,
		     (long)mmap(NULL, size, rights, MAP_SHARED, (int)ring, IORING_OFF_SQES));
	return ring;
}

#include <linux/io_uring.h>

static long syz_io_uring_submit(long parameters, long rings, long entries, long entry)
{
	const struct io_uring_params *ring = (const void *)parameters;
	uint32_t *tail;
	uint32_t index;

	if (parameters <= 0 || rings <= 0 || entries <= 0)
		return -1;

	tail = (uint32_t *)(rings + ring->sq_off.tail);
	index = *tail % ring->sq_entries;
	memcpy((char *)entries + (ring->flags & IORING_SETUP_SQE128 ? 128L : 64L) * index,
	       text_at(entry), entry == (long)text_at(entry) ? 64 : 0);
	if (ring->sq_off.array)
		((uint32_t *)(rings + ring->sq_off.array))[index] = index;
	__atomic_add_fetch(tail, 1, __ATOMIC_RELEASE);
	return 0;
}

#include <linux/io_uring.h>

/* The descriptions give these two tags to the operations whose result is a descriptor. */
static long syz_io_uring_complete(long parameters, long rings)
{
	const struct io_uring_params *ring = (const void *)parameters;
	const struct io_uring_cqe *completion;
	uint32_t index;

	if (parameters <= 0 || rings <= 0)
		return -1;

	index = __atomic_fetch_add((uint32_t *)(rings + ring->cq_off.head), 1, __ATOMIC_ACQ_REL);
	completion = (const void *)(rings + ring->cq_off.cqes +
				    (ring->flags & IORING_SETUP_CQE32 ? 32L : 16L) *
					    (index % ring->cq_entries));
	return completion->user_data == 0x12345 || completion->user_data == 0x23456
		       ? completion->res
		       : -1;
}

#include <linux/io_uring.h>

/* `field` is the place in the parameters that says where in the rings the value goes. */
static long syz_io_uring_modify_offsets(long parameters, long rings, long field, long value)
{
	if (parameters <= 0 || rings <= 0 || (unsigned long)field >= sizeof(struct io_uring_params))
		return -1;

	store_number(rings + load_number(parameters + field, 4), 4, value);
	return 0;
}
