// SPDX-License-Identifier: MIT OR GPL-2.0
#include "device.h"

#include <linux/console.h>
#include <linux/fs.h>
#include <linux/io.h>
#include <linux/miscdevice.h>
#include <linux/mm.h>
#include <linux/mutex.h>
#include <linux/uio.h>

struct baton_mailbox *baton_mailbox;

static_assert(sizeof(struct baton_mailbox) <= BATON_MAILBOX_SIZE);

void baton_ring_doorbell(void)
{
	outb(0, BATON_DOORBELL_PORT);
}

static void write_console(struct console *console, const char *text, unsigned int count)
{
	const u64 start = __atomic_fetch_add(&baton_mailbox->console_size, count, __ATOMIC_RELAXED);

	if (start < BATON_CONSOLE_SIZE)
		memcpy((void *)baton_mailbox + BATON_CONSOLE_OFFSET + start, text,
		       min_t(u64, count, BATON_CONSOLE_SIZE - start));
}

/*
 * PREEMPT_RT leaves printing to a thread, so a report could turn up a run late. Only a console that
 * can write atomically is written at once, and only in an emergency.
 */
#if BATON_NEEDS_ATOMIC_CONSOLE
static void write_message(struct console *console, struct nbcon_write_context *message)
{
	if (nbcon_enter_unsafe(message)) {
		write_console(console, message->outbuf, message->len);
		nbcon_exit_unsafe(message);
	}
}

/* Writers need no lock, but the printing thread must stay on its CPU. */
static void lock_console(struct console *console, unsigned long *flags)
{
	local_irq_save(*flags);
}

static void unlock_console(struct console *console, unsigned long flags)
{
	local_irq_restore(flags);
}

static struct console shared_console = {
	.name = "baton",
	.write_atomic = write_message,
	.write_thread = write_message,
	.device_lock = lock_console,
	.device_unlock = unlock_console,
	.flags = CON_ENABLED | CON_CONSDEV | CON_NBCON,
	.index = -1,
};

int baton_print_at_once(int (*print)(const char *format, va_list arguments), const char *format,
			va_list arguments)
{
	int length;

	nbcon_cpu_emergency_enter();
	length = print(format, arguments);
	nbcon_cpu_emergency_exit();
	return length;
}
#else
static struct console shared_console = {
	.name = "baton",
	.write = write_console,
	.flags = CON_ENABLED | CON_CONSDEV | CON_ANYTIME,
	.index = -1,
};

int baton_print_at_once(int (*print)(const char *format, va_list arguments), const char *format,
			va_list arguments)
{
	return print(format, arguments);
}
#endif

/* Returns how much of the output buffer is in use, once the host has left some room in it. */
static u64 await_room_for_output(void)
{
	u64 used = smp_load_acquire(&baton_mailbox->output_size);

	if (used >= BATON_OUTPUT_SIZE)
		baton_ring_doorbell();
	for (; used >= BATON_OUTPUT_SIZE; used = smp_load_acquire(&baton_mailbox->output_size))
		cpu_relax();
	return used;
}

/* The writer is muted, so that no context is ever stopped while it holds the lock. */
static ssize_t write_output(struct kiocb *request, struct iov_iter *from)
{
	static DEFINE_MUTEX(lock);
	struct baton_thread *thread = baton_begin_mute();
	const size_t count = iov_iter_count(from);
	size_t copied = count;

	mutex_lock(&lock);
	while (copied && iov_iter_count(from)) {
		const u64 used = await_room_for_output();

		copied = copy_from_iter((void *)baton_mailbox + BATON_OUTPUT_OFFSET + used,
					BATON_OUTPUT_SIZE - used, from);
		smp_store_release(&baton_mailbox->output_size, used + copied);
	}
	mutex_unlock(&lock);

	baton_end_mute(thread);
	return iov_iter_count(from) ? -EFAULT : count;
}

static int map_shared_memory(struct file *file, struct vm_area_struct *area)
{
	return vm_iomap_memory(area, BATON_SHARED_ADDRESS, BATON_RECORDS_OFFSET);
}

static const struct file_operations device_operations = {
	.write_iter = write_output,
	.mmap = map_shared_memory,
};

static struct miscdevice device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "baton",
	.fops = &device_operations,
	.mode = 0666,
};

int __init baton_register_device(void)
{
	const int error = misc_register(&device);

	if (!error)
		register_console(&shared_console);
	return error;
}
