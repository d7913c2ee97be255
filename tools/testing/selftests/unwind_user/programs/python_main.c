// SPDX-License-Identifier: GPL-2.0
/* Runs the libpython that LD_PRELOAD names. */
#define _GNU_SOURCE
#include <dlfcn.h>

int main(int argc, char **argv)
{
	int (*python_main)(int argc, char **argv) = dlsym(RTLD_DEFAULT, "Py_BytesMain");

	return python_main ? python_main(argc, argv) : 1;
}
