// SPDX-License-Identifier: MIT OR GPL-2.0
/* A request is withdrawn and freed when its wait times out, but the work may have it already. */
#include <linux/completion.h>
#include <linux/slab.h>
#include <linux/workqueue.h>

#include "scenarios.h"

#define REPLY_TIME_OUT (HZ / 2)

struct modem {
	bool fixed;
	struct work_struct work;
	struct completion *request;
	bool answered;
	bool was_busy;
};

static void modem_reply(struct work_struct *work)
{
	struct modem *modem = container_of(work, struct modem, work);
	struct completion *request = READ_ONCE(modem->request);

	if (request)
		complete(request);
}

static void modem_ask(void *state)
{
	struct modem *modem = state;
	struct completion *request = modem->request;

	schedule_work(&modem->work);
	WRITE_ONCE(modem->answered, wait_for_completion_timeout(request, REPLY_TIME_OUT));
	WRITE_ONCE(modem->request, NULL);
	if (modem->fixed)
		cancel_work_sync(&modem->work);
	kfree(request);
}

static void modem_poll(void *state)
{
	struct modem *modem = state;

	modem->was_busy = !READ_ONCE(modem->answered);
}

static int modem_set_up(void *state, bool fixed)
{
	struct modem *modem = state;

	modem->fixed = fixed;
	modem->request = kzalloc(sizeof(*modem->request), GFP_KERNEL);
	if (!modem->request)
		return -ENOMEM;

	init_completion(modem->request);
	INIT_WORK(&modem->work, modem_reply);
	return 0;
}

static const char *modem_finish(void *state)
{
	struct modem *modem = state;

	flush_work(&modem->work);
	return modem->answered ? "answered" : "timed out";
}

const struct scenario time_out_scenario = {
	.name = "time_out",
	.size = sizeof(struct modem),
	.set_up = modem_set_up,
	.threads = {modem_ask, modem_poll},
	.finish = modem_finish,
};
