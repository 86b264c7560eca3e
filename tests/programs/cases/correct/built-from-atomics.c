// A compare-and-swap stack, a test-and-set lock, a ticket lock and Peterson's lock, none of which
// yields. No node is pushed twice, so the stack has no ABA problem.
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

struct node {
	struct node *next;
	int value;
};

static struct node nodes[2] = {{.value = 1}, {.value = 2}};
static struct node *_Atomic top;
static atomic_flag taken = ATOMIC_FLAG_INIT;
static atomic_uint next_ticket, now_serving;
static atomic_bool wants[2];
static atomic_int turn;
static int under_flag, under_ticket, under_peterson;

static void push(struct node *node)
{
	struct node *old = top;

	do {
		node->next = old;
	} while (!atomic_compare_exchange_weak(&top, &old, node));
}

static struct node *pop(void)
{
	struct node *old = top;

	while (!atomic_compare_exchange_weak(&top, &old, old->next))
		continue;
	return old;
}

static void add_under_flag(int value)
{
	while (atomic_flag_test_and_set_explicit(&taken, memory_order_acquire))
		continue;
	under_flag += value;
	atomic_flag_clear_explicit(&taken, memory_order_release);
}

static void add_under_ticket(int value)
{
	unsigned int ticket = next_ticket++;

	while (now_serving != ticket)
		continue;
	under_ticket += value;
	now_serving++;
}

static void add_under_peterson(int self, int value)
{
	int other = 1 - self;

	wants[self] = true;
	turn = other;
	while (wants[other] && turn == other)
		continue;
	under_peterson += value;
	wants[self] = false;
}

static void *work(void *argument)
{
	struct node *own = argument;
	int value;

	push(own);
	value = pop()->value;

	add_under_flag(value);
	add_under_ticket(value);
	add_under_peterson(own - nodes, value);
	return NULL;
}

int main(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, work, &nodes[0]);
	work(&nodes[1]);
	pthread_join(thread, NULL);

	assert(!top);
	assert(under_flag == 3 && under_ticket == 3 && under_peterson == 3);
	return 0;
}
