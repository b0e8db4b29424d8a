/* Moving a suspended call to the new body of its function, where that is sound: the new body has a
   call that plainly stands for the one in progress, with the same variables in the same registers. */

static int active_locals(const Proto *proto, int pc) {
  int count = 0;
  while (luaF_getlocalname(proto, count + 1, pc)) count++;
  return count;
}

static int same_name(const char *a, const char *b) { return a && b ? strcmp(a, b) == 0 : a == b; }

/* Whether two bodies differ only in which constants and upvalues they use. */
static int same_shape(const Proto *a, const Proto *b) {
  int pc;
  if (a->sizecode != b->sizecode) return 0;
  for (pc = 0; pc < a->sizecode; pc++) {
    Instruction i = a->code[pc], j = b->code[pc];
    OpCode code = GET_OPCODE(i);
    int b_is_free = code == OP_GETUPVAL || code == OP_SETUPVAL || code == OP_GETTABUP ||
                    (getBMode(code) == OpArgK && ISK(GETARG_B(i)) && ISK(GETARG_B(j)));
    int c_is_free = getCMode(code) == OpArgK && ISK(GETARG_C(i)) && ISK(GETARG_C(j));
    if (code != GET_OPCODE(j) || (code != OP_SETTABUP && GETARG_A(i) != GETARG_A(j))) return 0;
    if (code == OP_LOADK) continue;
    if (!b_is_free && GETARG_B(i) != GETARG_B(j)) return 0;
    if (!c_is_free && GETARG_C(i) != GETARG_C(j)) return 0;
  }
  return 1;
}

/* Whether both instructions call the same thing among the same locals, with nothing else held. */
static int same_call(Proto *a, int a_pc, Proto *b, int b_pc) {
  Instruction i = a->code[a_pc], j = b->code[b_pc];
  const char *a_name = NULL, *b_name = NULL;
  int n, count = GETARG_A(i);
  if (GET_OPCODE(i) != OP_CALL || GET_OPCODE(j) != OP_CALL) return 0;
  if (GETARG_A(j) != count || GETARG_C(j) != GETARG_C(i)) return 0;
  if (active_locals(a, a_pc) != count || active_locals(b, b_pc) != count) return 0;
  for (n = 1; n <= count; n++)
    if (!same_name(luaF_getlocalname(a, n, a_pc), luaF_getlocalname(b, n, b_pc))) return 0;
  if (!getobjname(a, a_pc, count, &a_name) || !getobjname(b, b_pc, count, &b_name)) return 0;
  return same_name(a_name, b_name);
}

/* The instruction of `to` that stands for `pc` of `from`, or -1. */
static int matching_pc(Proto *from, int pc, Proto *to) {
  int at, place = 0, before = 0, after = 0, found = -1;
  if (from->numparams != to->numparams || from->is_vararg != to->is_vararg) return -1;
  if (same_shape(from, to)) return pc;
  for (at = 0; at < from->sizecode; at++) {
    if (at == pc) place = before;
    before += same_call(from, pc, from, at);
  }
  for (at = 0; at < to->sizecode; at++)
    if (same_call(from, pc, to, at) && after++ == place) found = at;
  return before == after ? found : -1;
}

/* The local that register `reg` holds at `pc`, or NULL. */
static const LocVar *local_in(const Proto *proto, int reg, int pc) {
  int n;
  for (n = 0; n < proto->sizelocvars && proto->locvars[n].startpc <= pc; n++)
    if (pc < proto->locvars[n].endpc && reg-- == 0) return &proto->locvars[n];
  return NULL;
}

/* Whether the code from `pc` on closes register `reg` before it puts the register to another use.
   Lua's compiler sees to that for just two kinds of local: one that an inner function captures, and
   one that lasts until the return of a function that has inner functions. */
static int closes(const Proto *proto, int reg, int pc) {
  const LocVar *local = local_in(proto, reg, pc);
  int at, n;
  if (local == NULL) return 0;
  if (local->endpc == proto->sizecode && proto->sizep > 0) return 1;
  /* A `local function` captures itself in the instruction before its scope begins. */
  for (at = local->startpc - (local->startpc > 0); at < local->endpc; at++) {
    const Proto *inner;
    if (GET_OPCODE(proto->code[at]) != OP_CLOSURE) continue;
    if (at < local->startpc && GETARG_A(proto->code[at]) != reg) continue;
    inner = proto->p[GETARG_Bx(proto->code[at])];
    for (n = 0; n < inner->sizeupvalues; n++)
      if (inner->upvalues[n].instack && inner->upvalues[n].idx == reg) return 1;
  }
  return 0;
}

/* Whether a frame can go on at `pc` of `to` without harm, however that place was chosen. A closure
   made earlier points straight at the register of each variable that it has captured, until the
   frame closes that variable. If `to` never did, the closure would write into whatever came next. */
static int is_sound(const lua_State *thread, const CallInfo *ci, const Proto *to, int pc) {
  const UpVal *cell;
  for (cell = thread->openupval; cell != NULL; cell = cell->u.open.next) {
    int is_this_frames = cell->v >= ci->u.l.base && cell->v < ci->next->func;
    if (is_this_frames && !closes(to, (int)(cell->v - ci->u.l.base), pc)) return 0;
  }
  return 1;
}

/* Points a coroutine's slots at the successors of their closures. Returns how many of its calls go
   on in an old body. */
int cw_update_stack(lua_State *thread, LClosure *(*successor)(LClosure *, void *), void *data) {
  CallInfo *ci = thread->ci;
  ptrdiff_t at;
  int left_behind = 0;
  for (at = thread->top - thread->stack - 1; at > 0; at--) {
    LClosure *old, *new;
    int pc;
    while (ci->func > thread->stack + at) ci = ci->previous;
    if (!ttisLclosure(thread->stack + at)) continue;
    old = clLvalue(thread->stack + at);
    if ((new = successor(old, data)) == NULL) continue;
    if (ci->func == thread->stack + at && isLua(ci)) {
      ptrdiff_t top = ci->u.l.base - thread->stack + new->p->maxstacksize;
      if (thread->status != LUA_YIELD) continue; /* it died of an error */
      pc = top < LUAI_MAXSTACK / 2 ? matching_pc(old->p, currentpc(ci), new->p) : -1;
      if (pc < 0 || !is_sound(thread, ci, new->p, pc)) {
        left_behind++;
        continue;
      }
      if (top + EXTRA_STACK >= thread->stacksize) luaD_reallocstack(thread, top + 2 * EXTRA_STACK);
      ci->top = thread->stack + top;
      ci->u.l.savedpc = new->p->code + pc + 1;
    }
    setclLvalue(thread, thread->stack + at, new);
  }
  return left_behind;
}
