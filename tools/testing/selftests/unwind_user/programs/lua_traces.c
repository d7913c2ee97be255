// SPDX-License-Identifier: GPL-2.0
/* Runs loops that LuaJIT compiles, with and without spills and side traces, for some seconds. */
#include <err.h>
#include <luajit-2.1/lauxlib.h>
#include <luajit-2.1/lualib.h>

static const char script[] =
	"local function branches(n)\n"
	"  local s = 0\n"
	"  for i = 1, n do\n"
	"    if i % 3 == 0 then s = s + math.sin(i) elseif i % 5 == 0 then s = s / 2 end\n"
	"  end\n"
	"  return s\n"
	"end\n"
	"local function spills(n)\n"
	"  local a, b, c, d, e, f = 1, 2, 3, 4, 5, 6\n"
	"  for i = 1, n do\n"
	"    a, b, c, d, e, f = b + 1, c / 2, d - 1, e / 3, f + a / 9, math.cos(i)\n"
	"    if i % 4 == 0 then a = math.sin(f) end\n"
	"  end\n"
	"  return a + b + c + d + e + f\n"
	"end\n"
	"local seconds, sum = tonumber(...), 0\n"
	"while os.clock() < seconds do sum = sum + branches(50000) + spills(20000) end\n"
	"return sum\n";

static __attribute__((noipa)) void run_lua(struct lua_State *lua)
{
	if (lua_pcall(lua, 1, 0, 0))
		errx(1, "%s", lua_tostring(lua, -1));
}

int main(int argc, char **argv)
{
	lua_State *lua = luaL_newstate();

	luaL_openlibs(lua);
	if (argc != 2 || luaL_loadstring(lua, script))
		errx(1, "usage: lua_traces SECONDS");
	lua_pushstring(lua, argv[1]);
	run_lua(lua);
	return 0;
}
