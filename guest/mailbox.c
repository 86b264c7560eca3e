// SPDX-License-Identifier: MIT OR GPL-2.0
/* Talking to the host and to the kernel runtime. */
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "guest.h"
#include "log.h"

struct baton_mailbox *mailbox;

void open_mailbox(void)
{
	const int device = open("/dev/baton", O_RDWR);
	void *memory =
		mmap(NULL, BATON_MAILBOX_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, device, 0);

	if (memory == MAP_FAILED)
		fail("map /dev/baton");

	close(device);
	mailbox = memory;
}

/* Not through libc, whose errno and other data a reset may be rewriting. */
long call_runtime(enum baton_call call, unsigned long argument)
{
	long result = BATON_SYSCALL;

	__asm__ volatile("syscall"
			 : "+a"(result)
			 : "D"(BATON_SYSCALL_MAGIC), "S"((long)call), "d"(argument)
			 : "rcx", "r11", "memory");
	return result;
}

bool request_is_open(void)
{
	return __atomic_load_n(&mailbox->request, __ATOMIC_ACQUIRE) != mailbox->reply;
}

/* Snapshots are taken here, and a restored VM may go on with half of what the old mailbox said. */
void await_request(void)
{
	do {
		call_runtime(BATON_CALL_AWAIT_REQUEST, 0);
	} while (!request_is_open());
}

void reply(enum baton_reply kind, int wait_status)
{
	mailbox->reply_kind = kind;
	mailbox->wait_status = wait_status;
	__atomic_store_n(&mailbox->reply, mailbox->request, __ATOMIC_RELEASE);
	call_runtime(BATON_CALL_RING, 0);
}

static __attribute__((noreturn)) void give_up(enum baton_reply kind)
{
	reply(kind, 0);

	/* The kernel panics if init exits, which would hide the message. */
	while (getpid() == 1)
		pause();
	_exit(1);
}

void refuse_test(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(mailbox->message, sizeof(mailbox->message), format, arguments);
	va_end(arguments);
	give_up(BATON_REPLY_BAD_TEST);
}

void fail(const char *action)
{
	const char *cause = strerror(errno);

	if (!mailbox) {
		log_failure(action, cause);
		_exit(1);
	}

	snprintf(mailbox->message, sizeof(mailbox->message), "cannot %s: %s", action, cause);
	give_up(BATON_REPLY_BROKEN);
}
