// SPDX-License-Identifier: GPL-2.0
/* Loops that LuaJIT compiles into traces. */
#include <luajit-2.1/lauxlib.h>
#include <luajit-2.1/lualib.h>

#include "chains.h"

static const char script[] =
	"local sieve, sum = {}, 0\n"
	"for i = 2, 50000 do\n"
	"  if not sieve[i] then\n"
	"    sum = sum + math.log(i)\n"
	"    for j = 2 * i, 50000, i do sieve[j] = true end\n"
	"  end\n"
	"end\n"
	"for i = 1, 200000 do sum = sum + (i % 3 == 0 and math.sin(i) or i / 7) end\n"
	"return sum\n";

static lua_State *lua;

void set_up(void)
{
	lua = luaL_newstate();
	luaL_openlibs(lua);
	if (luaL_loadstring(lua, script))
		errx(1, "%s", lua_tostring(lua, -1));
}

void work(void)
{
	lua_pushvalue(lua, -1);
	if (lua_pcall(lua, 0, 0, 0))
		errx(1, "%s", lua_tostring(lua, -1));
}
