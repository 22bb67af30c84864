// SPDX-License-Identifier: GPL-2.0
/*
 * seed-random: tell the kernel of a test guest that it has entropy.
 *
 * An emulated machine without devices gathers none, and on older kernels
 * getrandom() then waits for ever. The seed is fixed, so this is only for guests.
 */
#include <err.h>
#include <fcntl.h>
#include <linux/random.h>
#include <sys/ioctl.h>

#define SEED_BYTES	512

int main(void)
{
	static union {
		struct rand_pool_info info;
		char room[sizeof(struct rand_pool_info) + SEED_BYTES];
	} seed = { .info = { .entropy_count = 8 * SEED_BYTES, .buf_size = SEED_BYTES } };
	int fd = open("/dev/urandom", O_WRONLY);

	if (fd < 0 || ioctl(fd, RNDADDENTROPY, &seed.info))
		err(1, "/dev/urandom");
	return 0;
}
