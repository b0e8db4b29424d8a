/* Suspended coroutines in a reload. merge/resume.rs chooses where a call goes on in the new body of its
   function. Nothing here trusts that choice: a call moves only if the VM is sure to stay whole. */

/* Mirrored by `RawMove` in patch.rs. */
typedef struct Move {
  size_t slot; /* where the function lies on the stack */
  int pc, locals, is_done;
  const unsigned char *sources; /* for each local at `pc`, the register that holds it now */
  const TValue *bounds; /* for each, the edited limit or step of a loop, or nil */
} Move;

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

static int count_locals(const Proto *proto, int pc) {
  int count = 0;
  while (local_in(proto, count, pc)) count++;
  return count;
}

/* Whether the code after `move` finds in the registers what it takes for granted. Either the bodies have
   one shape, or both wait in a call that wants as many results, with nothing held but locals. The
   counters of loops are trusted, so they must be of the same kind and stay where they are. */
static int registers_fit(const Proto *from, int pc, const Proto *to, const Move *move) {
  Instruction i = from->code[pc], j;
  int n, count = move->locals;
  if (from->numparams != to->numparams || from->is_vararg != to->is_vararg) return 0;
  if (move->pc >= to->sizecode || count_locals(from, pc) != count || count_locals(to, move->pc) != count) return 0;
  for (n = 0; n < count; n++) {
    const char *was, *is = getstr(local_in(to, n, move->pc)->varname);
    if (move->sources[n] >= count) return 0;
    was = getstr(local_in(from, move->sources[n], pc)->varname);
    if ((*was == '(' || *is == '(') && (move->sources[n] != n || strcmp(was, is) != 0)) return 0;
  }
  if (pc == move->pc && same_shape(from, to)) return 1;
  j = to->code[move->pc];
  return GET_OPCODE(i) == OP_CALL && GET_OPCODE(j) == OP_CALL && GETARG_C(i) == GETARG_C(j) &&
         GETARG_A(i) == count && GETARG_A(j) == count;
}

/* A closure made earlier points straight at the register of each variable that it has captured, until
   the frame closes that variable. If the new body never did, or kept the variable elsewhere, the closure
   would write into whatever came to lie there. */
static int open_upvalues_fit(const lua_State *thread, const CallInfo *ci, const Proto *to, const Move *move) {
  const UpVal *upvalue;
  for (upvalue = thread->openupval; upvalue != NULL; upvalue = upvalue->u.open.next) {
    int reg = (int)(upvalue->v - ci->u.l.base);
    if (upvalue->v < ci->u.l.base || upvalue->v >= ci->next->func) continue;
    if (reg >= move->locals || move->sources[reg] != reg || !closes(to, reg, move->pc)) return 0;
  }
  return 1;
}

/* A loop counts in integers or in floats throughout, and an integer can be made either. */
static int bounds_fit(const CallInfo *ci, const Move *move) {
  int n;
  for (n = 0; n < move->locals; n++) {
    const TValue *now = ci->u.l.base + move->sources[n], *bound = move->bounds + n;
    if (!ttisnil(bound) && !(ttisfloat(now) ? ttisnumber(bound) : ttisinteger(now) && ttisinteger(bound))) return 0;
  }
  return 1;
}

static int move_call(lua_State *thread, CallInfo *ci, const Proto *to, const Move *move) {
  ptrdiff_t top = ci->u.l.base - thread->stack + to->maxstacksize;
  TValue locals[256];
  int n;
  if (top >= LUAI_MAXSTACK / 2 || !registers_fit(ci_func(ci)->p, currentpc(ci), to, move)) return 0;
  if (!open_upvalues_fit(thread, ci, to, move) || !bounds_fit(ci, move)) return 0;
  if (top + EXTRA_STACK >= thread->stacksize) luaD_reallocstack(thread, top + 2 * EXTRA_STACK);
  for (n = 0; n < move->locals; n++) locals[n] = ci->u.l.base[move->sources[n]];
  for (n = 0; n < move->locals; n++) {
    const TValue *bound = move->bounds + n;
    if (ttisnil(bound)) ci->u.l.base[n] = locals[n];
    else if (ttisfloat(locals + n)) setfltvalue(ci->u.l.base + n, nvalue(bound))
    else setivalue(ci->u.l.base + n, ivalue(bound))
  }
  ci->top = thread->stack + top;
  ci->u.l.savedpc = to->code + move->pc + 1;
  return 1;
}

/* Points a coroutine's slots at the replacements of their closures. A closure that is being called is
   replaced only by one of the `moves`, which come from the top of the stack down. */
void cw_update_stack(lua_State *thread, LClosure *(*replacement)(LClosure *, void *), void *data,
                     Move *moves, size_t count) {
  CallInfo *ci = thread->ci;
  Move *end = moves + count;
  size_t at;
  for (at = thread->top - thread->stack - 1; at > 0; at--) {
    LClosure *new;
    while (ci->func > thread->stack + at) ci = ci->previous;
    while (moves < end && moves->slot > at) moves++;
    if (!ttisLclosure(thread->stack + at)) continue;
    if ((new = replacement(clLvalue(thread->stack + at), data)) == NULL) continue;
    if (ci->func == thread->stack + at && isLua(ci)) {
      if (moves == end || moves->slot != at || !move_call(thread, ci, new->p, moves)) continue;
      moves->is_done = 1;
    }
    setclLvalue(thread, thread->stack + at, new);
  }
}

/* Stands in for `next` in a loop whose table is edited. Its upvalues are the keys that were still to
   come, and how many of them it has given. */
static int next_of_listed(lua_State *L) {
  lua_Integer given = lua_tointeger(L, lua_upvalueindex(2));
  luaL_checktype(L, 1, LUA_TTABLE);
  while (lua_rawgeti(L, lua_upvalueindex(1), ++given) != LUA_TNIL) {
    lua_pushvalue(L, -1);
    if (lua_rawget(L, 1) != LUA_TNIL) {
      lua_pushinteger(L, given);
      lua_replace(L, lua_upvalueindex(2));
      return 2;
    }
    lua_pop(L, 2);
  }
  return 0;
}

/* `loop` is the three hidden locals of a `pairs` loop. Stack slot 1 of `L` has the keys' new names. */
static void list_remaining_keys(lua_State *L, StkId loop) {
  lua_Integer count = 0;
  lua_newtable(L);
  setobj2s(L, L->top, loop + 1);
  setobj2s(L, L->top + 1, loop + 2);
  L->top += 2;
  while (lua_next(L, 3)) {
    lua_pushvalue(L, 4);
    if (lua_rawget(L, 1) == LUA_TNIL) lua_copy(L, 4, -1);
    lua_rawseti(L, 2, ++count);
    lua_pop(L, 1);
  }
  lua_pop(L, 1);
  lua_pushinteger(L, 0);
  lua_pushcclosure(L, next_of_listed, 2);
  setobjs2s(L, loop, L->top - 1);
  lua_pop(L, 1);
}

/* `next` loses its place in a table that gains a key. So each suspended loop over a table that
   `is_edited` goes on through a list instead. This comes before the edit, with one table on the stack. */
void cw_steady_loops(lua_State *L, lua_State *thread, int (*is_edited)(Table *, void *), void *data) {
  CallInfo *ci = NULL;
  int pc, reg;
  while (cw_next_call(thread, &ci, &pc)) {
    const LocVar *local;
    for (reg = 0; (local = local_in(ci_func(ci)->p, reg, pc)) != NULL; reg++) {
      StkId loop = ci->u.l.base + reg;
      if (strcmp(getstr(local->varname), "(for generator)") != 0) continue;
      if (ttislcf(loop) && fvalue(loop) == luaB_next && ttistable(loop + 1) && is_edited(hvalue(loop + 1), data))
        list_remaining_keys(L, loop);
    }
  }
}
