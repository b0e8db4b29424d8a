/* The collector as a cart sees it, which depends on nothing but what the cart has done.

   Lua's own collector frees memory at a pace that differs with the platform, the compiler and the tools in use. So in a
   cart's state it is hidden: it keeps weak entries, cached closures and objects with finalizers, and runs no code.

   Those go only in the full collections here. They are timed by an account of nominal bytes, which are about what
   TIC-80 would use, and they trace only what the cart can reach. Most carts never look, and so never have one. */

/* The least that a cart may make between two collections. */
#define LEAST_ALLOWANCE (64 << 10)
/* The least that `collectgarbage("step")` does, in KB. */
#define LEAST_STEP 8
#define NOT_COUNTED (-1)

#define CLOSURE_BYTES(upvalues) (32 + 24 * (upvalues))
#define CODE_BYTES(proto) (128 + 12 * (Bytes)(proto)->sizecode)

/* For a new state that is to run a cart, and again once its library is open. */
void cw_open_account(lua_State *L) {
  Account fresh = {.allowance = LEAST_ALLOWANCE, .live = NOT_COUNTED, .pause = LUAI_GCPAUSE,
                   .step_multiplier = LUAI_GCMUL, .is_cart = 1, .keeps_weak = 1};
  ACCOUNT(L) = fresh;
  G(L)->hosting.is_disturbed = 0;
}

/* Until now compiled code may have skipped allocations, so the garbage so far is a guess from the serials. */
static void begin_watching(lua_State *L) {
  Account *account = &ACCOUNT(L);
  const Serial *counts = G(L)->hosting.counts;
  Serial made = counts[SERIAL_TABLE] + counts[SERIAL_FUNCTION] - 2 * FIRST_SERIAL;
  if (account->is_watched || !account->is_cart) return;
  account->is_watched = G(L)->hosting.is_disturbed = 1;
  account->round++;
  account->spent = made < LEAST_ALLOWANCE / 256 ? (Bytes)made * 64 : LEAST_ALLOWANCE / 4;
}

/* Between these two nothing is charged and no collection falls due. Give the second what the first has given. */
static Account suspend_account(lua_State *L) {
  Account before = ACCOUNT(L);
  ACCOUNT(L).is_suspended = 1;
  return before;
}

static void resume_account(lua_State *L, const Account *before) {
  ACCOUNT(L).is_suspended = before->is_suspended;
  ACCOUNT(L).spent = ACCOUNT(L).round == before->round ? before->spent : 0;
}

static void call_searcher(lua_State *L, void *unused) {
  UNUSED(unused);
  lua_call(L, 1, 2);
}

/* A built cart finds and unpacks its modules in Lua, where a loose one does it in Rust. So neither is charged. */
static void cw_search(lua_State *L) {
  Account before = suspend_account(L);
  int status = luaD_rawrunprotected(L, call_searcher, NULL);
  resume_account(L, &before);
  if (status != LUA_OK) luaD_throw(L, status);
}

static void cw_keep_finalizable(global_State *g) {
  GCObject *object;
  for (object = g->finobj; object != NULL; object = object->next) markobject(g, object);
}

/* The box of a string buffer has a finalizer, but must not wait for a collection that may never come. So it is marked
   in place of being listed, and its buffer is freed with it. Gives whether the object is such a box. */
static int cw_mark_box(lua_State *L, GCObject *object, Table *metatable) {
  const TValue *finalizer = fasttm(L, metatable, TM_GC);
  if (!ACCOUNT(L).is_cart || !ttislcf(finalizer) || fvalue(finalizer) != boxgc) return 0;
  object->marked |= BOX_BIT;
  return 1;
}

static void cw_free_box(lua_State *L, Udata *userdata) {
  UBox *box = (UBox *)getudatamem(userdata);
  if (userdata->marked & BOX_BIT) G(L)->frealloc(G(L)->ud, box->box, box->bsize, 0);
}

/* The last thing to try before a cart ends for lack of memory. The cart could notice it, but lives. */
static void cw_collect_as_last_resort(lua_State *L) {
  unsigned char keeps_weak = ACCOUNT(L).keeps_weak;
  ACCOUNT(L).keeps_weak = 0;
  luaC_fullgc(L, 1);
  ACCOUNT(L).keeps_weak = keeps_weak;
}

/* The rest of the registry is the host's: formulas, and what test scripts hold. */
static void mark_roots_of_cart(lua_State *L) {
  global_State *g = G(L);
  Table *registry = hvalue(&g->l_registry);
  const Node *node;
  markobject(g, g->mainthread);
  markobject(g, L);
  markmt(g);
  markbeingfnz(g);
  markvalue(g, cw_globals(L));
  for (node = gnode(registry, 0); node < gnodelast(registry); node++) {
    const char *name = ttisshrstring(gkey(node)) ? svalue(gkey(node)) : "";
    const void *address = ttislightuserdata(gkey(node)) ? pvalue(gkey(node)) : NULL;
    if (address == &HOOKKEY || address == &CLIBS || !strcmp(name, LUA_LOADED_TABLE) || !strcmp(name, LUA_PRELOAD_TABLE))
      markvalue(g, gval(node));
  }
}

static void mark_all_reachable(global_State *g) {
  propagateall(g);
  convergeephemerons(g);
}

/* Lua's own order: weak values go before objects come back for their finalizers, and weak keys after. */
static void let_go_of_unmarked(global_State *g) {
  GCObject *weak = g->weak, *all_weak = g->allweak;
  clearvalues(g, weak, NULL);
  clearvalues(g, all_weak, NULL);
  separatetobefnz(g, 0);
  markbeingfnz(g);
  mark_all_reachable(g);
  clearkeys(g, g->ephemeron, NULL);
  clearkeys(g, g->allweak, NULL);
  clearvalues(g, g->weak, weak);
  clearvalues(g, g->allweak, all_weak);
}

/* Building a cart replaces a searcher of the library's with one that takes the serial of the main chunk. */
#define is_changed_by_building(closure) ((closure)->serial / SERIAL_STEP <= FIRST_SERIAL + 1)

/* Marking has stopped short of the code, whose constants hold the modules of a built cart. This marks it. */
static Bytes count_closure(global_State *g, LClosure *closure) {
  Proto *proto = closure->p;
  int has_new_code = proto != NULL && iswhite(proto);
  markobjectN(g, proto);
  if (is_changed_by_building(closure)) return 0;
  return CLOSURE_BYTES(closure->nupvalues) + (has_new_code && proto->linedefined != 0 ? CODE_BYTES(proto) : 0);
}

static Bytes count_marked(global_State *g, GCObject *object) {
  Bytes bytes = 0;
  for (; object != NULL; object = object->next) {
    if (iswhite(object)) continue;
    switch (object->tt) {
      case LUA_TSHRSTR: case LUA_TLNGSTR: bytes += STRING_BYTES(tsslen(gco2ts(object))); break;
      case LUA_TTABLE: bytes += TABLE_BYTES + PARTS_BYTES(gco2t(object)->sizearray, allocsizenode(gco2t(object))); break;
      case LUA_TLCL: bytes += count_closure(g, gco2lcl(object)); break;
      case LUA_TCCL: bytes += is_changed_by_building(gco2ccl(object)) ? 0 : CLOSURE_BYTES(gco2ccl(object)->nupvalues); break;
      case LUA_TTHREAD: bytes += THREAD_BYTES; break;
    }
  }
  return bytes;
}

/* A whole cycle of Lua's collector, which marks and counts what the cart can reach before it marks the rest. */
static void count_live(lua_State *L, int lets_go) {
  global_State *g = G(L);
  Account *account = &ACCOUNT(L);
  if (keepinvariant(g)) entersweep(L);
  luaC_runtilstate(L, bitmask(GCSpause));

  g->gray = g->grayagain = g->weak = g->allweak = g->ephemeron = NULL;
  g->gcstate = GCSinsideatomic;
  account->keeps_weak = !lets_go;
  account->is_counting = 1;
  mark_roots_of_cart(L);
  mark_all_reachable(g);
  if (lets_go) let_go_of_unmarked(g);
  account->live = count_marked(g, g->allgc) + count_marked(g, g->finobj) + count_marked(g, g->tobefnz);
  account->is_counting = 0;
  propagateall(g); /* the code, which forgets the closures that have not been marked */
  account->keeps_weak = 1;

  g->weak = g->allweak = g->ephemeron = NULL;
  g->gcstate = GCSatomic;
  luaC_runtilstate(L, bitmask(GCSpause));
  setpause(g);
}

static void collect_for_cart(lua_State *L) {
  Account *account = &ACCOUNT(L);
  count_live(L, 1);
  /* A pause of 100 or less asks for no rest at all, which whole collections could not afford. */
  account->allowance = account->live / 100 * (account->pause > 110 ? account->pause - 100 : 10);
  if (account->allowance < LEAST_ALLOWANCE) account->allowance = LEAST_ALLOWANCE;
  account->spent = account->stepped = 0;
  account->round++;
  while (G(L)->tobefnz) GCTM(L, 1);
}

int cw_is_collection_due(lua_State *L) { return is_collection_due(L); }

void cw_collect_if_due(lua_State *L) {
  if (is_collection_due(L)) collect_for_cart(L);
}

static Bytes live_bytes(lua_State *L) {
  if (ACCOUNT(L).live == NOT_COUNTED) count_live(L, 0);
  return ACCOUNT(L).live;
}

/* Steps add up, with the garbage, until they come to the size of the heap. Gives whether that has ended a cycle. */
static int step_for_cart(lua_State *L, int kilobytes) {
  Account *account = &ACCOUNT(L);
  account->stepped += (Bytes)(kilobytes > LEAST_STEP ? kilobytes : LEAST_STEP) * 1024;
  if (account->stepped + account->spent < live_bytes(L)) return 0;
  collect_for_cart(L);
  return 1;
}

/* `collectgarbage`, given what it would ask of `lua_gc`. Pushes the result. */
static int cw_collect_garbage(lua_State *L, int request, int number) {
  Account *account = &ACCOUNT(L);
  int result = 0;
  begin_watching(L);
  switch (request) {
    case LUA_GCCOUNT: lua_pushnumber(L, cast_num(live_bytes(L) + account->spent) / 1024); return 1;
    case LUA_GCSTEP: lua_pushboolean(L, step_for_cart(L, number)); return 1;
    case LUA_GCISRUNNING: lua_pushboolean(L, !account->is_stopped); return 1;
    case LUA_GCCOLLECT: collect_for_cart(L); break;
    case LUA_GCSTOP: account->is_stopped = 1; break;
    case LUA_GCRESTART: account->is_stopped = 0; break;
    case LUA_GCSETPAUSE:
      result = account->pause;
      account->pause = number;
      break;
    case LUA_GCSETSTEPMUL:
      result = account->step_multiplier;
      account->step_multiplier = number < 40 ? 40 : number; /* Lua's own floor */
      break;
  }
  lua_pushinteger(L, result);
  return 1;
}
