// Blocking on a pipe, a socket pair and a loopback connection to a port that the program bound.
// The write to the pipe is larger than its capacity, so it blocks part-way and still completes.
#define _GNU_SOURCE
#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

static int pipe_ends[2], pair[2], listener;
static ssize_t message_size;

static void *write_message(void *unused)
{
	char *message = calloc(message_size, 1);

	assert(write(pipe_ends[1], message, message_size) == message_size);
	close(pipe_ends[1]);
	free(message);
	return unused;
}

static void overfill_pipe(void)
{
	ssize_t size, total = 0;
	pthread_t writer;
	char buffer[4096];

	assert(pipe(pipe_ends) == 0);
	fcntl(pipe_ends[1], F_SETPIPE_SZ, 4096);
	message_size = 2 * fcntl(pipe_ends[1], F_GETPIPE_SZ) + 100;

	pthread_create(&writer, NULL, write_message, NULL);
	while ((size = read(pipe_ends[0], buffer, sizeof(buffer))) > 0)
		total += size;
	assert(size == 0 && total == message_size);

	pthread_join(writer, NULL);
	close(pipe_ends[0]);
}

static void *answer(void *descriptor)
{
	int peer = *(int *)descriptor;
	char byte;

	assert(recv(peer, &byte, 1, 0) == 1);
	assert(send(peer, &byte, 1, 0) == 1);
	assert(send(peer, "!", 1, 0) == 1);
	close(peer);
	return NULL;
}

static void ask(int peer)
{
	char reply[2];

	assert(recv(peer, reply, 1, MSG_DONTWAIT) == -1 && errno == EAGAIN);
	assert(write(peer, "a", 1) == 1);
	assert(recv(peer, reply, 2, MSG_WAITALL) == 2);
	assert(reply[0] == 'a' && reply[1] == '!');
	assert(read(peer, reply, 1) == 0);
	close(peer);
}

static void talk_over_pair(void)
{
	pthread_t server;

	assert(socketpair(AF_UNIX, SOCK_STREAM, 0, pair) == 0);
	pthread_create(&server, NULL, answer, &pair[1]);
	ask(pair[0]);
	pthread_join(server, NULL);
}

static void *accept_and_answer(void *unused)
{
	int peer = accept(listener, NULL, NULL);

	assert(peer >= 0);
	answer(&peer);
	return unused;
}

static void talk_over_loopback(void)
{
	struct sockaddr_in address = {.sin_family = AF_INET};
	socklen_t size = sizeof(address);
	int client = socket(AF_INET, SOCK_STREAM, 0);
	struct linger reset = {.l_onoff = 1};
	pthread_t server;

	// Closing with a reset leaves no port in TIME_WAIT, where many runs would use them all up.
	setsockopt(client, SOL_SOCKET, SO_LINGER, &reset, sizeof(reset));

	listener = socket(AF_INET, SOCK_STREAM, 0);
	address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
	assert(bind(listener, (struct sockaddr *)&address, size) == 0);
	assert(getsockname(listener, (struct sockaddr *)&address, &size) == 0);
	assert(listen(listener, 1) == 0);

	pthread_create(&server, NULL, accept_and_answer, NULL);
	assert(connect(client, (struct sockaddr *)&address, size) == 0);
	ask(client);
	pthread_join(server, NULL);
	close(listener);
}

int main(void)
{
	overfill_pipe();
	talk_over_pair();
	talk_over_loopback();
	return 0;
}
