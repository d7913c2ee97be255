// SPDX-License-Identifier: GPL-2.0
/* Landing pads, a cold part, and a function that each object made from this file has a copy of. */
extern "C" int puts(const char *text);

template <int depth> __attribute__((__noinline__)) int shared_copy(const char *text)
{
	if (!text)
		throw depth;
	return puts(text) + depth;
}

__attribute__((__used__)) static int catcher(const char *text)
{
	try {
		return shared_copy<1>(text) + shared_copy<2>(text);
	} catch (int depth) {
		return puts("caught") + depth;
	}
}
