// SPDX-License-Identifier: MIT OR GPL-2.0
/*
 * What a test case needs that is written from a program of syzkaller's. It gets the functions that
 * it calls, each with the lines above it, so a header stands above every function that needs it.
 *
 * A function whose name starts with syz_ is a pseudo-call: one that programs use like a system
 * call, and that syzkaller carries out in user space.
 */
#include <errno.h>
#include <fcntl.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#define MEMORY 0x20000000L
#define MEMORY_SIZE (64L << 20)

/* It lies above the descriptors that the program gets. */
#define TAP 200

/* A program may unmap or protect the memory of a later argument, which is then left as it is. */
__thread sigjmp_buf *volatile after_fault;

#define IGNORING_FAULTS(statement)           \
	do {                                 \
		sigjmp_buf next;             \
		if (!sigsetjmp(next, 0)) {   \
			after_fault = &next; \
			statement;           \
		}                            \
		after_fault = NULL;          \
	} while (0)

static void on_fault(int number)
{
	if (after_fault)
		siglongjmp(*after_fault, 1);
	_exit(128 + number);
}

static void map_memory(void)
{
	const struct sigaction action = {.sa_handler = on_fault, .sa_flags = SA_NODEFER};

	sigaction(SIGSEGV, &action, NULL);
	sigaction(SIGBUS, &action, NULL);
	if (mmap((void *)MEMORY, MEMORY_SIZE, PROT_READ | PROT_WRITE | PROT_EXEC,
		 MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_NORESERVE, -1, 0) == MAP_FAILED)
		abort();
}

/* Their page faults would otherwise be part of the race. */
static void touch_pages(long address, long count)
{
	for (long page = 0; page < count; page++)
		((volatile char *)address)[page * 4096] = 0;
}

/* The compiler cannot move a call through a pointer out of the region that ignores faults. */
static void copy_bytes(void *to, const void *from, long size)
{
	void *(*const volatile copy)(void *, const void *, size_t) = memcpy;

	IGNORING_FAULTS(copy(to, from, size));
}

/* The bytes beyond `length` are zero. */
static void store(long address, long size, long length, const char *bytes)
{
	void *(*const volatile fill)(void *, int, size_t) = memset;

	copy_bytes((char *)address, bytes, length);
	IGNORING_FAULTS(fill((char *)address + length, 0, size - length));
}

static void store_number(long address, long size, long number)
{
	copy_bytes((char *)address, &number, size);
}

static void store_big_endian(long address, long size, long number)
{
	store_number(address, size, (long)(__builtin_bswap64(number) >> (64 - 8 * size)));
}

static void store_printed(long address, const char *format, long number)
{
	char text[32];

	copy_bytes((char *)address, text, snprintf(text, sizeof(text), format, number));
}

static long load_number(long address, long size)
{
	unsigned long number = 0;

	copy_bytes(&number, (const char *)address, size);
	return (long)(number << (64 - 8 * size)) >> (64 - 8 * size);
}

/* A program may pass any number for a string. */
static const char *text_at(long address)
{
	return address >= MEMORY && address < MEMORY + MEMORY_SIZE ? (const char *)address : "";
}

/* Closes a descriptor, and returns the result of an earlier call with its errno. */
static long after_closing(int file, long result)
{
	const int error = errno;

	close(file);
	errno = error;
	return result;
}

static void write_setting(const char *path, const char *text)
{
	const int file = open(path, O_WRONLY);

	after_closing(file, write(file, text, strlen(text)));
}

static void allow_failing_allocations(void)
{
	write_setting("/sys/kernel/debug/failslab/ignore-gfp-wait", "N");
	write_setting("/sys/kernel/debug/failslab/verbose", "0");
	write_setting("/sys/kernel/debug/fail_page_alloc/ignore-gfp-wait", "N");
	write_setting("/sys/kernel/debug/fail_page_alloc/ignore-gfp-highmem", "N");
	write_setting("/sys/kernel/debug/fail_page_alloc/min-order", "0");
	write_setting("/sys/kernel/debug/fail_page_alloc/verbose", "0");
	write_setting("/sys/kernel/debug/fail_usercopy/verbose", "0");
}

/* The thread's allocation of this number fails, from now on. With 0, none does. */
static void fail_nth(const char *number)
{
	write_setting("/proc/thread-self/fail-nth", number);
}

#include <linux/futex.h>

/* A call waits for the one in another thread that makes what it uses. A signal ends the wait. */
static void await_call(int *has_returned)
{
	if (!__atomic_load_n(has_returned, __ATOMIC_ACQUIRE))
		syscall(SYS_futex, has_returned, FUTEX_WAIT_PRIVATE, 0, NULL);
}

#include <linux/futex.h>

static void end_call(int *has_returned)
{
	__atomic_store_n(has_returned, 1, __ATOMIC_RELEASE);
	syscall(SYS_futex, has_returned, FUTEX_WAKE_PRIVATE, INT32_MAX);
}

#include <sched.h>

/* Its mounts then end with the process, and no later run meets them. */
static void keep_mounts_private(void)
{
	unshare(CLONE_NEWNS);
}

#include <sched.h>

/* Its queues, semaphores and shared memory then end with the process, too. */
static void keep_ipc_private(void)
{
	unshare(CLONE_NEWIPC);
}

#include <sys/stat.h>
#include <sys/sysmacros.h>

/* Each # in the name stands for a digit of `id`. The names 0xb and 0xc mean a device by its
 * numbers. */
static long syz_open_dev(long name, long id, long flags)
{
	char path[1024];

	if (name == 0xb || name == 0xc) {
		snprintf(path, sizeof(path), "/dev/%lx-%ld-%ld", name, id & 0xff, flags & 0xff);
		mknod(path, (name == 0xb ? S_IFBLK : S_IFCHR) | 0600,
		      makedev(id & 0xff, flags & 0xff));
		return open(path, O_RDWR);
	}

	snprintf(path, sizeof(path), "%s", text_at(name));
	for (char *digit; (digit = strchr(path, '#')); id = (long)((unsigned long)id / 10))
		*digit = (char)('0' + (unsigned long)id % 10);
	return open(path, (int)flags & ~O_CREAT);
}

static long syz_open_procfs(long task, long name)
{
	char path[1024];
	int file;

	if (task == 0 || (int)task == -1)
		snprintf(path, sizeof(path), "/proc/%s/%s", task ? "thread-self" : "self",
			 text_at(name));
	else
		snprintf(path, sizeof(path), "/proc/self/task/%d/%s", (int)task, text_at(name));

	file = open(path, O_RDWR);
	return file >= 0 ? file : open(path, O_RDONLY);
}

static long syz_open_pts(long master, long flags)
{
	char path[32];
	int number;

	if (ioctl((int)master, TIOCGPTN, &number))
		return -1;

	snprintf(path, sizeof(path), "/dev/pts/%d", number);
	return open(path, (int)flags & ~O_CREAT);
}

/* Process 1 is the VM's init, which the program must not end. */
static long syz_pidfd_open(long process, long flags)
{
	return syscall(SYS_pidfd_open, process == 1 ? 0 : process, flags);
}

static long syz_create_resource(long value)
{
	return value;
}

static long syz_memcpy_off(long to, long to_offset, long from, long from_offset, long size)
{
	return (long)memcpy((char *)to + to_offset, (const char *)from + from_offset, size);
}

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

#include <linux/loop.h>

/* A part of a disk that is not zero. The last has no bytes, and its offset is the disk's size. */
struct extent {
	long offset;
	long length;
	const char *bytes;
};

/* Returns an open loop device with that image. It is free again once nobody uses it. */
static int attach_image(const struct extent *extent, unsigned int flags, char path[32])
{
	const int control = open("/dev/loop-control", O_RDWR);
	struct loop_config config = {.fd = memfd_create("image", 0),
				     .info.lo_flags = LO_FLAGS_AUTOCLEAR | flags};
	int device;

	for (; extent && extent->length; extent++)
		syscall(SYS_pwrite64, config.fd, extent->bytes, extent->length, extent->offset);
	syscall(SYS_ftruncate, config.fd, extent ? extent->offset : 0);

	snprintf(path, 32, "/dev/loop%ld",
		 after_closing(control, ioctl(control, LOOP_CTL_GET_FREE)));
	device = open(path, O_RDWR);
	if (ioctl(device, LOOP_CONFIGURE, &config))
		device = (int)after_closing(device, -1);
	return (int)after_closing((int)config.fd, device);
}

static long syz_read_part_table(long size __attribute__((unused)), const struct extent *image)
{
	char path[32];
	const int device = attach_image(image, LO_FLAGS_PARTSCAN, path);

	return after_closing(device, device < 0 ? -1 : 0);
}

/* Without these, a damaged image would be a panic, and a second copy of one would be refused. */
static const char *option_for(const char *type, const char *options)
{
	if (!strncmp(type, "ext", 3) && !strstr(options, "errors=remount-ro"))
		return ",errors=continue";
	if (!strcmp(type, "gfs2") && strstr(options, "errors=panic"))
		return ",errors=withdraw";
	return strcmp(type, "xfs") ? "" : ",nouuid";
}

/* Returns the mounted folder, open. A file system without an image gets no device. */
static long syz_mount_image(long type, long folder, long flags, long options, long enters,
			    long size __attribute__((unused)), const struct extent *image)
{
	char path[32] = "none";
	char all[4096];
	const int has_image = image && image->length;
	const int device = has_image ? attach_image(image, 0, path) : -1;
	const long read_only = strcmp(text_at(type), "iso9660") ? 0 : 1;

	if (has_image && device < 0)
		return -1;

	snprintf(all, sizeof(all), "%s%s", text_at(options),
		 option_for(text_at(type), text_at(options)));
	syscall(SYS_mkdir, folder, 0777);
	if (after_closing(device, syscall(SYS_mount, path, folder, type, flags | read_only, all)) ||
	    (enters && chdir(text_at(folder))))
		return -1;
	return open(enters ? "." : text_at(folder), O_RDONLY | O_DIRECTORY);
}

#include <linux/io_uring.h>

/* The three last arguments get a copy of the parameters, the rings and the submission entries. */
static long syz_io_uring_setup(long count, long parameters, long copy, long rings, long entries)
{
	const struct io_uring_params *given = (const void *)parameters;
	const long ring = syscall(SYS_io_uring_setup, count, parameters);
	const int rights = PROT_READ | PROT_WRITE;
	long size;

	if (ring < 0)
		return -1;

	/* Some flags double the size of an entry, and the kernel refuses more than there is. */
	size = (given->flags & IORING_SETUP_CQE32 ? 32L : 16L) * given->cq_entries +
	       given->cq_off.cqes;
	if (given->sq_off.array)
		size = given->sq_off.array + 4L * given->sq_entries;
	store_number(copy, 8, (long)memcpy(malloc(sizeof(*given)), given, sizeof(*given)));
	store_number(rings, 8,
		     (long)mmap(NULL, size, rights, MAP_SHARED, (int)ring, IORING_OFF_SQ_RING));

	size = (given->flags & IORING_SETUP_SQE128 ? 128L : 64L) * given->sq_entries;
	store_number(entries, 8,
		     (long)mmap(NULL, size, rights, MAP_SHARED, (int)ring, IORING_OFF_SQES));
	return ring;
}

#include <linux/io_uring.h>

static long syz_io_uring_submit(long parameters, long rings, long entries, long entry)
{
	const struct io_uring_params *ring = (const void *)parameters;
	uint32_t *tail;
	uint32_t index;

	if (parameters <= 0 || rings <= 0 || entries <= 0)
		return -1;

	tail = (uint32_t *)(rings + ring->sq_off.tail);
	index = *tail % ring->sq_entries;
	memcpy((char *)entries + (ring->flags & IORING_SETUP_SQE128 ? 128L : 64L) * index,
	       text_at(entry), entry == (long)text_at(entry) ? 64 : 0);
	if (ring->sq_off.array)
		((uint32_t *)(rings + ring->sq_off.array))[index] = index;
	__atomic_add_fetch(tail, 1, __ATOMIC_RELEASE);
	return 0;
}

#include <linux/io_uring.h>

/* The descriptions give these two tags to the operations whose result is a descriptor. */
static long syz_io_uring_complete(long parameters, long rings)
{
	const struct io_uring_params *ring = (const void *)parameters;
	const struct io_uring_cqe *completion;
	uint32_t index;

	if (parameters <= 0 || rings <= 0)
		return -1;

	index = __atomic_fetch_add((uint32_t *)(rings + ring->cq_off.head), 1, __ATOMIC_ACQ_REL);
	completion = (const void *)(rings + ring->cq_off.cqes +
				    (ring->flags & IORING_SETUP_CQE32 ? 32L : 16L) *
					    (index % ring->cq_entries));
	return completion->user_data == 0x12345 || completion->user_data == 0x23456
		       ? completion->res
		       : -1;
}

#include <linux/io_uring.h>

/* `field` is the place in the parameters that says where in the rings the value goes. */
static long syz_io_uring_modify_offsets(long parameters, long rings, long field, long value)
{
	if (parameters <= 0 || rings <= 0 || (unsigned long)field >= sizeof(struct io_uring_params))
		return -1;

	store_number(rings + load_number(parameters + field, 4), 4, value);
	return 0;
}
