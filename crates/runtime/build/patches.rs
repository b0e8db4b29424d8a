//! Every change to Lua's sources. The `cw_` functions are in `src/lua/c`.

/// A file, text that it holds exactly once, and the replacement, in which `{}` is that text.
pub const PATCHES: &[(&str, &str, &str)] = &[
    // Objects are hashed and printed by a serial number, never by address (identity.c).
    ("lstate.h", "TString *memerrmsg;", "Hosting hosting; {}"),
    ("lstate.h", "lu_byte allowhook;", "{} Serial serial;"),
    ("lobject.h", "struct Table *metatable;\n  GCObject *gclist;", "{} Serial serial;"),
    ("lobject.h", "lu_byte nupvalues; GCObject *gclist", "{}; Serial serial"),
    ("lobject.h", "struct LClosure *cache;", "Serial serial; struct Op *ops; size_t pc_bias; {}"),
    ("lobject.h", "lu_byte maxstacksize;", "{} lu_byte has_marks; unsigned short heat;"),
    ("lfunc.h", "lu_mem refcount;", "Serial serial; {}"),
    ("lstate.c", "g->ud = ud;", "{} cw_init_hosting(L);"),
    ("lstate.c", "preinit_thread(L1, g);", "{} L1->serial = next_serial(L, SERIAL_THREAD);"),
    ("ltable.c", "t->flags = cast_byte(~0);", "{} t->serial = next_serial(L, SERIAL_TABLE);"),
    ("lfunc.c", "gco2ccl(o);", "{} c->serial = next_serial(L, SERIAL_FUNCTION);"),
    ("lfunc.c", "gco2lcl(o);", "{} c->serial = next_serial(L, SERIAL_FUNCTION);"),
    (
        "lfunc.c",
        "gco2p(o);",
        "{} f->serial = next_serial(L, SERIAL_PROTO); f->ops = NULL; f->has_marks = f->heat = 0;",
    ),
    ("lfunc.c", "uv->refcount = 1;", "{} uv->serial = next_serial(L, SERIAL_TOP_CELL);"),
    ("lfunc.c", "uv->refcount = 0;", "{} uv->serial = cw_cell_serial(L);"),
    ("ltable.c", "hashpointer(t, pvalue(key))", "gnode(t, 0)"),
    ("ltable.c", "hashpointer(t, fvalue(key))", "gnode(t, 0)"),
    ("ltable.c", "hashpointer(t, gcvalue(key))", "hashpointer(t, cw_identity(key))"),
    (
        "lauxlib.c",
        "lua_pushfstring(L, \"%s: %p\", kind, lua_topointer(L, idx))",
        "cw_push_address(L, kind, idx)",
    ),
    ("luaconf.h", "l_sprintf(buff,sz,\"%p\",p)", "l_sprintf(buff,sz,\"0x%llx\",(Serial)(size_t)p)"),
    (
        "lapi.c",
        "return *getupvalref(L, fidx, n);",
        "return (void *)(size_t)(*getupvalref(L, fidx, n))->serial;",
    ),
    // The compiler looks integer constants up as pointers, which now all share one chain. Scrambled
    // integers spread out, and still stay clear of the keys of whole floats.
    (
        "lcode.c",
        "setpvalue(&k, cast(void*, cast(size_t, n)));",
        "setivalue(&k, n ^ 0x5555555555555555);",
    ),
    // Nothing else reads a clock or an address either.
    ("lstate.c", "g->seed = makeseed(L);", "g->seed = 0x2545F491;"),
    ("lstring.c", "point2uint(str) % STRCACHE_N", "cast_uchar(*str) % STRCACHE_N"),
    ("ltablib.c", "rnd = l_randomizePivot();", "rnd = rnd * 1664525u + 1013904223u;"),
    // Windows is no special case, sizes are those of a 64-bit Unix, and a NaN is x86's (portable.h).
    ("luaconf.h", "#define LUA_USE_WINDOWS", "//"),
    ("lstrlib.c", "sizeof(long); return Kint;", "8; return Kint;"),
    ("lstrlib.c", "sizeof(long); return Kuint;", "8; return Kuint;"),
    ("lstrlib.c", "sizeof(size_t); return Kuint;", "8; return Kuint;"),
    ("lstrlib.c", "getnumlimit(h, fmt, sizeof(size_t))", "getnumlimit(h, fmt, 8)"),
    ("lstrlib.c", "getnumlimit(h, fmt, MAXALIGN)", "getnumlimit(h, fmt, 8)"),
    ("lstrlib.c", "0u - (size_t)pos > len", "0u - (lua_Unsigned)pos > len"),
    ("lutf8lib.c", "0u - (size_t)pos > len", "0u - (lua_Unsigned)pos > len"),
    ("lstrlib.c", "size_t pos = (size_t)posrelat", "lua_Unsigned pos = (lua_Unsigned)posrelat"),
    ("lstrlib.c", "size_t len = (size_t)unpackint", "lua_Unsigned len = (lua_Unsigned)unpackint"),
    ("lstrlib.c", "pos + len + size <= ld", "len <= ld - pos - size"),
    ("ldump.c", "size_t size = tsslen(s) + 1;", "lua_Unsigned size = tsslen(s) + 1;"),
    ("ldump.c", "DumpByte(sizeof(size_t), D);", "DumpByte(sizeof(lua_Unsigned), D);"),
    ("lundump.c", "size_t size = LoadByte(S);", "lua_Unsigned size = LoadByte(S);"),
    ("lundump.c", "checksize(S, size_t);", "fchecksize(S, sizeof(lua_Unsigned), \"size_t\");"),
    ("lmathlib.c", "l_mathop(log)(x)/l_mathop(log)(base)", "log_in_base(x, base)"),
    // Key order does not depend on when the collector runs (identity.c).
    // The collector empties the cache of closures, so one from there uses up a serial too.
    (
        "lvm.c",
        "setclLvalue(L, ra, ncl);  /* push",
        "{ (void)next_serial(L, SERIAL_FUNCTION); setclLvalue(L, ra, ncl); } /* push",
    ),
    ("lgc.c", "setdeadvalue(wgkey(n));", "cw_bury_key(n);"),
    ("lstring.c", "createstrobj(L, l, LUA_TLNGSTR, G(L)->seed)", "cw_new_long_string(L, l)"),
    (
        "lgc.c",
        "luaM_freemem(L, o, sizelstring(gco2ts(o)->u.lnglen));",
        "cw_free_long_string(L, gco2ts(o));",
    ),
    (
        "ltable.c",
        "mp = mainposition(t, key);",
        "mp = home_of(t, key); { TValue *old = cw_revive_key(L, t, mp, key); if (old) return old; }",
    ),
    // Whatever can run long or take memory stops when the host says so (stop.c).
    ("lmem.c", "luaD_throw(L, LUA_ERRMEM);", "cw_out_of_memory(L);"),
    (
        "lauxlib.c",
        "void *temp = allocf(ud, box->box, box->bsize, newsize);",
        "void *temp = cw_resize_buffer(L, allocf, ud, box->box, box->bsize, newsize);",
    ),
    ("ldo.c", "  lua_CFunction f;\n  CallInfo *ci;", "{} poll_stop(L);"),
    ("llex.c", "ls->lastline = ls->linenumber;", "{} poll_stop(ls->L);"),
    ("lapi.c", "LUA_API int lua_geti (lua_State *L, int idx, lua_Integer n) {", "{} poll_stop(L);"),
    ("lstrlib.c", "if (ms->matchdepth-- == 0)", "poll_stop(ms->L); {}"),
    (
        "lstrlib.c",
        "while (singlematch(ms, s + i, p, ep))",
        "while (poll_stop(ms->L), singlematch(ms, s + i, p, ep))",
    ),
    ("lstrlib.c", "*lmemfind (const char *s1,", "*lmemfind (lua_State *L, const char *s1,"),
    ("lstrlib.c", "= lmemfind(", "{}L, "),
    ("lstrlib.c", "if (memcmp(init, s2+1, l2) == 0)", "poll_stop(L); {}"),
    (
        "lstrlib.c",
        "if (n <= 0) lua_pushliteral(L, \"\");",
        "if (n <= 0 || l + lsep == 0) lua_pushliteral(L, \"\");",
    ),
    // A chain of weak keys takes a pass for each link, and the collector cannot be left in the middle. So once the host
    // says stop, it keeps all their values and needs no more passes.
    (
        "lgc.c",
        "hasclears = 1;  /* table must be cleared */",
        "{} if (valiswhite(gval(n)) && is_stopping(g->mainthread)) { marked = 1; markvalue(g, gval(n)); }",
    ),
    // 200 nested `gsub` calls, each with a buffer, must fit a thread's stack.
    ("luaconf.h", "((int)(0x80 * sizeof(void*) * sizeof(lua_Integer)))", "1024"),
    // `debug` cannot reach what C code and the interpreter rely on (debug.c).
    (
        "ldebug.c",
        "  const char *name = NULL;\n  StkId base;",
        "{} if (!cw_is_variable(ci, n)) return NULL;",
    ),
    (
        "ldblib.c",
        "name = get ? lua_getupvalue(L, 1, n)",
        "if (lua_iscfunction(L, 1)) { return 0; } {}",
    ),
    (
        "ldblib.c",
        "(lua_getupvalue(L, argf, nup) != NULL)",
        "(!lua_iscfunction(L, argf) && lua_getupvalue(L, argf, nup))",
    ),
    (
        "ldblib.c",
        "luaL_optstring(L, arg+2, \"flnStu\");",
        "{} luaL_argcheck(L, *options != '>', arg+2, \"invalid option\");",
    ),
    // A hook that clears itself leaves `oldpc` in its own code, and Lua would look that up among the
    // lines of the hooked function, out of bounds.
    ("ldebug.c", "ci->u.l.savedpc <= L->oldpc ||", "{} L->oldpc <= p->code ||"),
    // Bytecode can corrupt memory, so `load` takes text only.
    ("lbaselib.c", "luaL_optstring(L, 3, \"bt\")", "strchr({}, 't') ? \"t\" : \"\""),
    // The profiler samples a function before it returns, and the debugger hears of objects that go (probe.c).
    ("ldo.c", "int wanted = ci->nresults;", "{} poll_sample(L);"),
    (
        "lgc.c",
        "static void freeobj (lua_State *L, GCObject *o) {",
        "{} if (UNLIKELY(o->marked & FOUND_BIT)) cw_on_free(L);",
    ),
    // Reloading notes the functions of each chunk as it is compiled.
    (
        "ldo.c",
        "luaF_initupvals(L, cl);",
        "{} if (G(L)->hosting.on_load) G(L)->hosting.on_load(L, cl->p);",
    ),
    // Lua's loop becomes `stock_execute`, which can also run a single instruction for ours (general.c).
    (
        "lvm.c",
        "void luaV_execute (lua_State *L) {",
        "INLINE void stock_execute (lua_State *L, const int only) { int fetched = 0;",
    ),
    ("lvm.c", "ci->callstatus |= CIST_FRESH;", "if (only == EVERY_INSTRUCTION) {}"),
    (
        "lvm.c",
        "    vmfetch();\n    vmdispatch (GET_OPCODE(i)) {",
        "if (only == EVERY_INSTRUCTION) vmfetch()
         else if (fetched++) return;
         else ra = RA((i = ci->u.l.savedpc[-1]));
         vmdispatch (only == EVERY_INSTRUCTION ? (int)GET_OPCODE(i) : only) {",
    ),
    // Speed: prefetching in the sweep, and copies that a just-written value can feed.
    ("lgc.c", "int marked = curr->marked;", "{} PREFETCH(curr->next);"),
    // Short ways through the commonest routines, to the same results (calls.h, library.c and tables.h).
    ("ltable.c", "luaM_freearray(L, t->array, t->sizearray);", "if (t->array) {}"),
    ("ltable.c", "othern = mainposition(t, gkey(mp));", "othern = home_of(t, gkey(mp));"),
    (
        "ldo.c",
        "if (!luaD_precall(L, func, nResults))  /* is a Lua",
        "if (begin_call(L, func, nResults) || !luaD_precall(L, func, nResults))  /* is a Lua",
    ),
    ("lapi.c", "static TValue *index2addr", "INLINE TValue *index2addr"),
    (
        "lbaselib.c",
        "static int luaB_setmetatable (lua_State *L) {",
        "{} if (set_first_metatable(L)) return 1;",
    ),
    ("ltablib.c", "static int tinsert (lua_State *L) {", "{} if (append_in_place(L)) return 0;"),
    (
        "ltablib.c",
        "static int sort_comp (lua_State *L, int a, int b) {",
        "{} if (ttisLclosure(L->ci->func + 2)) return ask_order(L, a, b);",
    ),
    ("lfunc.c", "luaM_freearray(L, f->code, f->sizecode);", "cw_free_ops(L, f); {}"),
    (
        "lobject.h",
        "*io1 = *(obj2);",
        "const TValue *io2=(obj2); io1->value_ = io2->value_; io1->tt_ = io2->tt_;",
    ),
];
