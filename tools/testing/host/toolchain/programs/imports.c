// SPDX-License-Identifier: GPL-2.0
/* Calls that need stubs. A function whose address is taken too gets its stub in .plt.got. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	printf("%p %p %d\n", getpid, getppid, getpid() + getppid());
	if (argc > 2)
		abort();
	return puts(getenv(argv[0]));
}
