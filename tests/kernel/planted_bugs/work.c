// SPDX-License-Identifier: MIT OR GPL-2.0
/* Races with deferred work that may sleep: a work item, delayed work and a kernel thread. */
#include <linux/err.h>
#include <linux/kthread.h>
#include <linux/mutex.h>
#include <linux/slab.h>
#include <linux/spinlock.h>
#include <linux/wait.h>
#include <linux/workqueue.h>

#include "scenarios.h"

struct message {
	unsigned int length;
};

static struct message *message_create(void)
{
	struct message *message = kmalloc(sizeof(*message), GFP_KERNEL);

	if (message)
		message->length = 64;
	return message;
}

/* cancel_work() does not wait for a work item that has started, whose message is then freed. */

struct sender {
	bool fixed;
	struct mutex lock;
	bool stopped;
	struct work_struct work;
	struct message *message;
	unsigned int bytes_sent;
};

static void sender_transmit(struct work_struct *work)
{
	struct sender *sender = container_of(work, struct sender, work);

	sender->bytes_sent += sender->message->length;
}

static void sender_submit(void *state)
{
	struct sender *sender = state;

	mutex_lock(&sender->lock);
	if (!sender->stopped)
		schedule_work(&sender->work);
	mutex_unlock(&sender->lock);
}

static void sender_stop(void *state)
{
	struct sender *sender = state;

	mutex_lock(&sender->lock);
	sender->stopped = true;
	mutex_unlock(&sender->lock);

	if (sender->fixed)
		cancel_work_sync(&sender->work);
	else
		cancel_work(&sender->work);
	kfree(sender->message);
}

static int sender_set_up(void *state, bool fixed)
{
	struct sender *sender = state;

	sender->fixed = fixed;
	mutex_init(&sender->lock);
	INIT_WORK(&sender->work, sender_transmit);
	sender->message = message_create();
	return sender->message ? 0 : -ENOMEM;
}

static const char *sender_finish(void *state)
{
	struct sender *sender = state;

	cancel_work_sync(&sender->work);
	if (!sender->stopped)
		kfree(sender->message);
	return sender->bytes_sent ? "sent" : "not sent";
}

const struct scenario work_scenario = {
	.name = "work",
	.size = sizeof(struct sender),
	.set_up = sender_set_up,
	.threads = {sender_submit, sender_stop},
	.finish = sender_finish,
};

/* Delayed work is cancelled before new requests are refused, so one can arm it again. */

#define POLL_INTERVAL (HZ / 10)

struct poller {
	bool fixed;
	struct mutex lock;
	bool stopped;
	struct delayed_work work;
	struct message *status;
	unsigned int bytes_polled;
};

static void poller_poll(struct work_struct *work)
{
	struct poller *poller = container_of(to_delayed_work(work), struct poller, work);

	poller->bytes_polled += poller->status->length;
}

static void poller_request(void *state)
{
	struct poller *poller = state;

	mutex_lock(&poller->lock);
	if (!poller->stopped)
		schedule_delayed_work(&poller->work, POLL_INTERVAL);
	mutex_unlock(&poller->lock);
}

static void poller_stop(void *state)
{
	struct poller *poller = state;

	if (!poller->fixed)
		cancel_delayed_work_sync(&poller->work);

	mutex_lock(&poller->lock);
	poller->stopped = true;
	mutex_unlock(&poller->lock);

	if (poller->fixed)
		cancel_delayed_work_sync(&poller->work);
	kfree(poller->status);
}

static int poller_set_up(void *state, bool fixed)
{
	struct poller *poller = state;

	poller->fixed = fixed;
	mutex_init(&poller->lock);
	INIT_DELAYED_WORK(&poller->work, poller_poll);
	poller->status = message_create();
	return poller->status ? 0 : -ENOMEM;
}

static const char *poller_finish(void *state)
{
	struct poller *poller = state;

	cancel_delayed_work_sync(&poller->work);
	if (!poller->stopped)
		kfree(poller->status);
	return poller->bytes_polled ? "polled" : "not polled";
}

const struct scenario delayed_work_scenario = {
	.name = "delayed_work",
	.size = sizeof(struct poller),
	.set_up = poller_set_up,
	.threads = {poller_request, poller_stop},
	.finish = poller_finish,
};

/* A kernel thread leaves a message queued while it writes it, where it can still be discarded. */

struct logger {
	bool fixed;
	struct task_struct *thread;
	wait_queue_head_t wait;
	spinlock_t lock;
	struct message *queued;
	unsigned int bytes_written;
};

static void logger_discard(void *state)
{
	struct logger *logger = state;
	struct message *message;

	spin_lock(&logger->lock);
	message = logger->queued;
	WRITE_ONCE(logger->queued, NULL);
	spin_unlock(&logger->lock);

	kfree(message);
}

static void logger_write(struct logger *logger)
{
	struct message *message;

	spin_lock(&logger->lock);
	message = logger->queued;
	if (logger->fixed)
		WRITE_ONCE(logger->queued, NULL);
	spin_unlock(&logger->lock);

	if (!message)
		return;

	logger->bytes_written += message->length;
	if (logger->fixed)
		kfree(message);
	else
		logger_discard(logger);
}

static int logger_thread(void *state)
{
	struct logger *logger = state;

	while (!kthread_should_stop()) {
		logger_write(logger);
		wait_event_idle(logger->wait, READ_ONCE(logger->queued) || kthread_should_stop());
	}
	return 0;
}

static void logger_resume(void *state)
{
	struct logger *logger = state;

	kthread_unpark(logger->thread);
}

static int logger_set_up(void *state, bool fixed)
{
	struct logger *logger = state;

	logger->fixed = fixed;
	init_waitqueue_head(&logger->wait);
	spin_lock_init(&logger->lock);
	logger->queued = message_create();
	if (!logger->queued)
		return -ENOMEM;

	logger->thread = kthread_create(logger_thread, logger, "scenario-logger");
	if (IS_ERR(logger->thread)) {
		kfree(logger->queued);
		return PTR_ERR(logger->thread);
	}

	/* Parking returns only once the thread is off its CPU, so every run has to wake it. */
	kthread_park(logger->thread);
	return 0;
}

static const char *logger_finish(void *state)
{
	struct logger *logger = state;

	kthread_stop(logger->thread);
	kfree(logger->queued);
	return logger->bytes_written ? "written" : "discarded";
}

const struct scenario kthread_scenario = {
	.name = "kthread",
	.size = sizeof(struct logger),
	.set_up = logger_set_up,
	.threads = {logger_resume, logger_discard},
	.finish = logger_finish,
};
