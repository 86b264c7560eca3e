/* CVE-2017-15649: a socket joins a fanout group while it is being bound, and so joins twice. */
#include <arpa/inet.h>
#include <err.h>
#include <errno.h>
#include <linux/if_ether.h>
#include <linux/if_packet.h>
#include <unistd.h>

static int packets;

void test_setup(void)
{
	packets = socket(AF_PACKET, SOCK_RAW, htons(ETH_P_ALL));
	if (packets < 0)
		err(1, "socket");
}

void test_thread1(void)
{
	int group = 1;

	if (setsockopt(packets, SOL_PACKET, PACKET_FANOUT, &group, sizeof(group)) &&
	    errno != EINVAL)
		err(1, "PACKET_FANOUT");
}

void test_thread2(void)
{
	struct sockaddr_ll to = {.sll_family = AF_PACKET, .sll_protocol = htons(ETH_P_IP)};

	if (bind(packets, (struct sockaddr *)&to, sizeof(to)) && errno != EINVAL)
		err(1, "bind");
}

/* Closing frees the group, and the next socket joins the list that the group was on. */
void test_end(void)
{
	close(packets);
	test_setup();
}
