// Two threads take two locks in opposite orders and deadlock, while a heartbeat thread keeps
// sleeping and ticking.
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <unistd.h>

static pthread_mutex_t index_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool stopping;
static atomic_int ticks;

static void *beat(void *unused)
{
	while (!stopping) {
		usleep(100000);
		ticks++;
	}
	return unused;
}

static void *look_up(void *unused)
{
	pthread_mutex_lock(&index_lock);
	pthread_mutex_lock(&table_lock);
	pthread_mutex_unlock(&table_lock);
	pthread_mutex_unlock(&index_lock);
	return unused;
}

static void *insert(void *unused)
{
	pthread_mutex_lock(&table_lock);
	pthread_mutex_lock(&index_lock);
	pthread_mutex_unlock(&index_lock);
	pthread_mutex_unlock(&table_lock);
	return unused;
}

int main(void)
{
	pthread_t heartbeat, reader, writer;

	pthread_create(&heartbeat, NULL, beat, NULL);
	pthread_create(&reader, NULL, look_up, NULL);
	pthread_create(&writer, NULL, insert, NULL);
	pthread_join(reader, NULL);
	pthread_join(writer, NULL);

	stopping = true;
	pthread_join(heartbeat, NULL);
	return 0;
}
