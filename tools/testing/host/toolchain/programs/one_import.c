// SPDX-License-Identifier: GPL-2.0
/* The smallest PLT, for which ld writes fewer descriptors. */
#include <unistd.h>

int main(void)
{
	return getpid() + 1;
}
