// SPDX-License-Identifier: MIT OR GPL-2.0
/* The pseudo-calls that take the image of a disk. */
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
