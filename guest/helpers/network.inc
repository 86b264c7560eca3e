// SPDX-License-Identifier: MIT OR GPL-2.0
/* Interfaces, and the pseudo-calls on sockets. */
#include <net/if.h>
#include <netinet/in.h>
#include <sys/socket.h>

/* Gives an interface the addresses that syzkaller's descriptions count on. */
static void set_up_interface(const char *name, struct sockaddr hardware, in_addr_t address,
			     int is_up)
{
	const struct sockaddr_in internet = {.sin_family = AF_INET,
					     .sin_addr.s_addr = htonl(address)};
	const int any = socket(AF_INET, SOCK_DGRAM, 0);
	struct ifreq request = {.ifr_hwaddr = hardware};

	snprintf(request.ifr_name, sizeof(request.ifr_name), "%s", name);
	ioctl(any, SIOCSIFHWADDR, &request);
	memcpy(&request.ifr_addr, &internet, sizeof(internet));
	ioctl(any, SIOCSIFADDR, &request);
	request.ifr_flags = IFF_UP;
	if (is_up)
		ioctl(any, SIOCSIFFLAGS, &request);
	close(any);
}

#include <net/if_arp.h>

static void set_up_amateur_radio(void)
{
	set_up_interface("nr0", (struct sockaddr){ARPHRD_NETROM, "\xbb\xbb\xbb"}, 0xac1e0001, 1);
	set_up_interface("rose0", (struct sockaddr){ARPHRD_ROSE, "\xbb\xbb\xbb\x01"}, 0xac1e0101,
			 0);
}

#include <net/if.h>
#include <sched.h>
#include <sys/socket.h>

/*
 * Each run gets a network namespace of its own, as in syzkaller's sandbox. So it finds the names of
 * interfaces free, and nothing that an earlier run has set up. Descriptor 201 keeps the first one.
 */
static void enter_new_network(void)
{
	struct ifreq loopback = {.ifr_name = "lo", .ifr_flags = IFF_UP};
	int file = open("/proc/self/ns/net", O_RDONLY);

	after_closing(file, dup2(file, 201));
	unshare(CLONE_NEWNET);
	file = socket(AF_INET, SOCK_DGRAM, 0);
	after_closing(file, ioctl(file, SIOCSIFFLAGS, &loopback));
}

#include <sched.h>
#include <sys/socket.h>

/* Some families exist only in the first network namespace. */
static long syz_init_net_socket(long family, long type, long protocol)
{
	const int own = open("/proc/thread-self/ns/net", O_RDONLY);
	const int has_left = !setns(201, CLONE_NEWNET);
	const long made = socket((int)family, (int)type, (int)protocol);

	if (has_left)
		setns(own, CLONE_NEWNET);
	return after_closing(own, made);
}

#include <linux/if_tun.h>
#include <net/if_arp.h>

static void set_up_tap(void)
{
	struct ifreq request = {.ifr_name = "syz_tun", .ifr_flags = IFF_TAP | IFF_NO_PI};
	struct arpreq peer = {.arp_pa = {AF_INET, "\0\0\xac\x14\x14\xbb"},
			      .arp_ha = {ARPHRD_ETHER, "\xaa\xaa\xaa\xaa\xaa\xbb"},
			      .arp_flags = ATF_COM | ATF_PERM};
	int file = open("/dev/net/tun", O_RDWR | O_NONBLOCK);

	after_closing(file, dup2(file, TAP));
	ioctl(TAP, TUNSETIFF, &request);
	set_up_interface("syz_tun", (struct sockaddr){ARPHRD_ETHER, "\xaa\xaa\xaa\xaa\xaa\xaa"},
			 0xac1414aa, 1);

	file = socket(AF_INET, SOCK_DGRAM, 0);
	after_closing(file, ioctl(file, SIOCSARP, &peer));
}

/* The packet arrives in one piece, whatever fragments the program asks for. */
static long syz_emit_ethernet(long size, long packet, long fragments __attribute__((unused)))
{
	return syscall(SYS_write, TAP, packet, size);
}

#include <linux/genetlink.h>
#include <sys/socket.h>

/* It asks on a socket of its own, so that the program's has no answer waiting. */
static long syz_genetlink_get_family_id(long name, long unused __attribute__((unused)))
{
	struct {
		struct nlmsghdr header;
		struct genlmsghdr command;
		struct nlattr attribute;
		char rest[8192];
	} message = {
		{NLMSG_LENGTH(GENL_HDRLEN + NLA_HDRLEN + GENL_NAMSIZ), GENL_ID_CTRL, NLM_F_REQUEST},
		{CTRL_CMD_GETFAMILY},
		{NLA_HDRLEN + GENL_NAMSIZ, CTRL_ATTR_FAMILY_NAME}};
	const int control = (int)syz_init_net_socket(AF_NETLINK, SOCK_RAW, NETLINK_GENERIC);
	const char *end = (const char *)&message;

	snprintf(message.rest, GENL_NAMSIZ, "%s", text_at(name));
	if (send(control, &message, message.header.nlmsg_len, 0) > 0)
		end += recv(control, &message, sizeof(message), 0);
	close(control);

	for (const char *next = (const char *)&message.attribute;
	     message.header.nlmsg_type == GENL_ID_CTRL && next < end;
	     next += NLA_ALIGN(((const struct nlattr *)next)->nla_len)) {
		if (((const struct nlattr *)next)->nla_type == CTRL_ATTR_FAMILY_ID)
			return *(const uint16_t *)(next + NLA_HDRLEN);
	}
	errno = ENOENT;
	return -1;
}
