// SPDX-License-Identifier: MIT OR GPL-2.0
/*
 * The sched_ext scheduler. It decides nothing: each task under test waits in a queue of its own
 * until the runtime names it, and every other task runs in turn on the CPU that it has.
 *
 * It declares the little that it needs of the kernel, and libbpf finds the real layouts by name.
 */
#include "../linux/compat/bpf.h"
#include "dispatch.h"

typedef unsigned long long u64;

#define SECTION(name) __attribute__((section(name), used))
#define KERNEL_TYPE __attribute__((preserve_access_index))
#define KERNEL_FUNCTION __attribute__((section(".ksyms")))

#define READ_ONCE(word) (*(volatile typeof(word) *)&(word))

/* features.mk checks these numbers against the source. */
#define SCX_OPS_ENQ_LAST (1ull << 1)
#define SCX_OPS_ENQ_EXITING (1ull << 2)
#define SCX_ENQ_LAST (1ull << 41)
#define SCX_DSQ_LOCAL (1ull << 63 | 2)

#define SLICE_NS 10000000ull

/* The most that the kernel allows. The loader may lower it. */
#define WATCHDOG_MS 30000

struct sched_ext_entity {
	u64 dsq_vtime;
} KERNEL_TYPE;

struct task_struct {
	struct sched_ext_entity scx;
} KERNEL_TYPE;

enum scx_exit_kind {
	SCX_EXIT_NONE,
};

struct scx_exit_info {
	enum scx_exit_kind kind;
} KERNEL_TYPE;

struct scx_dump_ctx {
	enum scx_exit_kind kind;
} KERNEL_TYPE;

/* The loader knows that the time-out comes first. */
struct sched_ext_ops {
	unsigned int timeout_ms;
	u64 flags;
	int (*select_cpu)(u64 *arguments);
	void (*enqueue)(u64 *arguments);
	void (*dispatch)(u64 *arguments);
	int (*init)(u64 *arguments);
	void (*dump)(u64 *arguments);
	void (*exit)(u64 *arguments);
	char name[128];
};

extern int scx_bpf_create_dsq(u64 queue, int node) KERNEL_FUNCTION;
extern void scx_bpf_dsq_insert(struct task_struct *task, u64 queue, u64 slice_ns,
			       u64 flags) KERNEL_FUNCTION;
extern _Bool scx_bpf_dsq_move_to_local(u64 queue) KERNEL_FUNCTION;
extern void scx_bpf_kick_cpu(int cpu, u64 flags) KERNEL_FUNCTION;
extern int scx_bpf_task_cpu(const struct task_struct *task) KERNEL_FUNCTION;

char baton_license[] SECTION("license") = "Dual MIT/GPL";

struct baton_dispatch baton_orders;

/* A task that moved would meet other per-CPU data from run to run. */
SECTION("struct_ops/baton_select_cpu")
int baton_select_cpu(u64 *arguments)
{
	return (int)arguments[1];
}

SECTION("struct_ops/baton_enqueue")
void baton_enqueue(u64 *arguments)
{
	struct task_struct *task = (struct task_struct *)arguments[0];
	const u64 flags = arguments[1];
	const u64 ticket = task->scx.dsq_vtime % BATON_TICKETS;
	const int cpu = scx_bpf_task_cpu(task);

	baton_orders.cpus[ticket] = cpu;
	scx_bpf_dsq_insert(task, ticket ? ticket : SCX_DSQ_LOCAL, SLICE_NS, flags);

	/* The CPU may have chosen to idle already: it asks for a task before it gives one back. */
	if (ticket ? ticket == READ_ONCE(baton_orders.named) : (flags & SCX_ENQ_LAST) != 0)
		scx_bpf_kick_cpu(cpu, 0);
}

SECTION("struct_ops/baton_dispatch")
void baton_dispatch(u64 *arguments)
{
	const int cpu = (int)arguments[0];
	const u64 ticket = READ_ONCE(baton_orders.named) % BATON_TICKETS;
	const unsigned int busy_cpu = READ_ONCE(baton_orders.busy_cpu);

	if (ticket && baton_orders.cpus[ticket] == cpu && (!busy_cpu || busy_cpu == cpu + 1))
		scx_bpf_dsq_move_to_local(ticket);
}

SECTION("struct_ops/baton_init")
int baton_init(u64 *arguments)
{
	int error = 0;

	for (u64 ticket = 1; !error && ticket < BATON_TICKETS; ticket++)
		error = scx_bpf_create_dsq(ticket, -1);
	return error;
}

/* This comes before the kernel lets the tasks go, but only for an error. */
SECTION("struct_ops/baton_dump")
void baton_dump(u64 *arguments)
{
	baton_orders.exit_kind = ((struct scx_dump_ctx *)arguments[0])->kind;
}

SECTION("struct_ops/baton_exit")
void baton_exit(u64 *arguments)
{
	baton_orders.exit_kind = ((struct scx_exit_info *)arguments[0])->kind;
}

SECTION(".struct_ops")
struct sched_ext_ops baton_scheduler = {
	.timeout_ms = WATCHDOG_MS,
	/* Without these, the kernel would run some tasks without asking. */
	.flags = SCX_OPS_ENQ_LAST | SCX_OPS_ENQ_EXITING | SCX_OPS_ENQ_MIGRATION_DISABLED,
	.select_cpu = baton_select_cpu,
	.enqueue = baton_enqueue,
	.dispatch = baton_dispatch,
	.init = baton_init,
	.dump = baton_dump,
	.exit = baton_exit,
	.name = "baton",
};
