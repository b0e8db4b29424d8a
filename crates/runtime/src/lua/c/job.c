/* The one way in which the host's own code runs in a cart's state. See job.rs. */

/* Mirrored in job.rs. */
typedef struct Job {
  void (*run)(lua_State *L, void *data);
  void *data;
  unsigned char is_hooked, holds_collector, is_charged;
} Job;

/* What a job's call frame has as its function, and so all that `debug.getinfo` can find of it. */
static int job_placeholder(lua_State *L) {
  UNUSED(L);
  return 0;
}

/* Makes the frame that `luaD_precall` would make for a C function, and runs the job in it. */
static void enter_job(lua_State *L, void *data) {
  const Job *job = data;
  CallInfo *ci;
  poll_stop(L);
  luaD_checkstack(L, 1 + LUA_MINSTACK);
  ci = next_ci(L);
  ci->func = L->top++;
  setfvalue(ci->func, job_placeholder);
  ci->top = L->top + LUA_MINSTACK;
  ci->nresults = 0;
  ci->callstatus = 0;
  L->nny++; /* nothing may yield across it */
  job->run(L, job->data);
  L->nny--;
  L->top = ci->func;
  L->ci = ci->previous;
}

/* Runs `job` on top of whatever `L` is in the middle of. Gives Lua's status, and pushes any error. */
int cw_run_job(lua_State *L, Job *job) {
  int mask = L->hookmask, period = L->basehookcount, count = L->hookcount, status;
  lu_byte allowhook = L->allowhook, was_collecting = G(L)->gcrunning;
  unsigned int steps = G(L)->hosting.steps;
  const Instruction *oldpc = L->oldpc;
  /* An idle state has its message handler at index 1. In the middle of a frame there is none. */
  ptrdiff_t handler = L->ci == &L->base_ci ? savestack(L, L->ci->func + 1) : 0;
  Account account = job->is_charged ? ACCOUNT(L) : suspend_account(L);
  if (!job->is_hooked) L->allowhook = 0;
  if (job->holds_collector) G(L)->gcrunning = 0;
  status = luaD_pcall(L, enter_job, job, savestack(L, L->top), handler);
  if (job->holds_collector) G(L)->gcrunning = was_collecting;
  if (!job->is_charged) resume_account(L, &account);
  if (!job->is_hooked) {
    L->allowhook = allowhook;
    L->oldpc = oldpc;
    G(L)->hosting.steps = steps; /* or looking would move the clock of a cart that waits on it */
    /* A hook goes on counting where it was, unless the cart has set another meanwhile. */
    if (L->hookmask == mask && L->basehookcount == period) L->hookcount = count;
  }
  return status;
}

/* In inspect/formula.rs. */
int cw_is_harmless(lua_State *L, const TValue *function, int arguments);

static void refuse_call(lua_State *L, lua_Debug *event) {
  UNUSED(event);
  if (cw_is_harmless(L, L->ci->func, cast_int(L->top - L->ci->func) - 1)) return;
  L->hook = NULL;
  lua_pushnil(L);
  lua_error(L);
}

static void admit_call(lua_State *L, lua_Debug *event) {
  UNUSED(event);
  L->hook = refuse_call;
}

/* Within a job: `lua_pcall`, for all results and with no message handler. If the
   function calls another that is not harmless, a metamethod included, it is ended before the other begins, and this
   gives IS_NO_LEAF. */
int cw_pcall_leaf(lua_State *L, int arguments) {
  lua_Hook hook = L->hook;
  int mask = L->hookmask, status;
  lu_byte allowhook = L->allowhook;
  L->hook = admit_call;
  L->hookmask = LUA_MASKCALL;
  L->allowhook = 1;
  status = lua_pcall(L, arguments, LUA_MULTRET, 0);
  if (L->hook == NULL) status = IS_NO_LEAF;
  L->hook = hook;
  L->hookmask = mask;
  L->allowhook = allowhook;
  return status;
}

/* Runs `run` within the C function that is running, and catches its errors. Gives Lua's status, and pushes any error. */
int cw_protect(lua_State *L, Pfunc run, void *data) { return luaD_pcall(L, run, data, savestack(L, L->top), 0); }

/* `lua_call`, for a function whose slot is known. */
void cw_call_slot(lua_State *L, StkId callee, int wanted) {
  if (UNLIKELY(L->nCcalls + 1 >= LUAI_MAXCCALLS) || UNLIKELY(!begin_call(L, callee, wanted))) {
    luaD_callnoyield(L, callee, wanted);
    return;
  }
  L->nCcalls++;
  L->nny++;
  luaV_execute(L);
  L->nny--;
  L->nCcalls--;
}
