/* Lua and our additions as one unit, so that the compiler can inline across all of it. */

#define LUA_CORE
#define LUA_LIB
#define ltable_c
#define lvm_c
#define l_randomizePivot /* the patches leave it no caller */
#include "lprefix.h"

#ifdef __wasm__
#include "wasm/no_files.h"
#endif
#include "hosting.h"
#include "ascii.h"
#include "portable.h"

#include "lapi.c"
#include "lcode.c"
#include "lctype.c"
#include "ldebug.c"
#include "ldo.c"
#include "ldump.c"
#include "lfunc.c"
#include "lgc.c"
#include "llex.c"
#include "lmem.c"
#include "lobject.c"
#include "lopcodes.c"
#include "lparser.c"
#include "lstate.c"
#include "lstring.c"
#include "ltable.c"
#include "ltm.c"
#include "lundump.c"
#include "lvm.c"
#include "lzio.c"

#include "lauxlib.c"
#include "lbaselib.c"
#include "lcorolib.c"
#include "ldblib.c"
#include "lmathlib.c"
#include "loadlib.c"
#include "lstrlib.c"
#include "ltablib.c"

#ifndef __wasm__
/* Carts never get io, os, utf8 or bit32, but test scripts do, through mlua. */
#include "lbitlib.c"
#include "linit.c"
#include "liolib.c"
#include "loslib.c"
#include "lutf8lib.c"
#endif

#include "debug.c"
#include "identity.c"
#include "stop.c"

#include "numbers.h"
#include "allocate.h"
#include "table_parts.h"
#include "tables.h"
#include "registers.c"
#include "collector.c"
#include "decode.c"
#include "lineage.c"
#include "general.c"
#include "library.c"
#include "strings.c"
#include "varargs.h"
#include "execute.c"

#include "job.c"
#include "layout.c"
#include "probe.c"

/* Reloading needs Lua's private routines too, and so must be in this unit. */
#include "../../reload/c/heap.c"
#include "../../reload/c/resume.c"
