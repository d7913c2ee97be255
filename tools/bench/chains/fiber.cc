// SPDX-License-Identifier: GPL-2.0
/* Switches to and from a fiber of Boost's, whose assembly has no CFI. */
#include <boost/context/fiber.hpp>

#include "chains.h"

using boost::context::fiber;

static fiber *other;

extern "C" own_frame void in_fiber(fiber *caller)
{
	for (;;)
		*caller = std::move(*caller).resume();
}

void set_up(void)
{
	other = new fiber([](fiber &&caller) {
		in_fiber(&caller);
		return std::move(caller);
	});
}

void work(void)
{
	for (int i = 0; i < 100; i++)
		*other = std::move(*other).resume();
}
