/* The rare and the heavy instructions, out of line and worked from the bytecode. Each expects
   `savedpc` just past its instruction, and may move the stack. */

#define THIS_INSTRUCTION(L) ((L)->ci->u.l.savedpc[-1])

static TValue *operand(lua_State *L, int field) {
  return ISK(field) ? &ci_func(L->ci)->p->k[INDEXK(field)] : L->ci->u.l.base + field;
}

static TValue *upvalue(lua_State *L, int index) { return ci_func(L->ci)->upvals[index]->v; }

/* Lets the collector run, knowing that the registers from `live_end` on are dead. */
INLINE void collect_below(lua_State *L, StkId live_end) {
  luaC_condGC(L, L->top = live_end, L->top = L->ci->top);
}

OUT_OF_LINE void general_get(lua_State *L) {
  Instruction i = THIS_INSTRUCTION(L);
  TValue *to = operand(L, GETARG_A(i)), *key = operand(L, GETARG_C(i));
  TValue *from = GET_OPCODE(i) == OP_GETTABUP ? upvalue(L, GETARG_B(i)) : operand(L, GETARG_B(i));
  TValue method;
  if (GET_OPCODE(i) == OP_SELF) { /* the key may sit where the receiver goes */
    setobj(L, &method, key);
    key = &method;
    setobjs2s(L, to + 1, from);
  }
  luaV_gettable(L, from, key, to);
}

OUT_OF_LINE void general_set(lua_State *L) {
  Instruction i = THIS_INSTRUCTION(L);
  TValue *table = GET_OPCODE(i) == OP_SETTABUP ? upvalue(L, GETARG_A(i)) : operand(L, GETARG_A(i));
  TValue *key = operand(L, GETARG_B(i)), *value = operand(L, GETARG_C(i));
  luaV_settable(L, table, key, value);
}

OUT_OF_LINE void general_arithmetic(lua_State *L) {
  Instruction i = THIS_INSTRUCTION(L);
  OpCode code = GET_OPCODE(i);
  TValue *left = operand(L, GETARG_B(i));
  TValue *right = code >= OP_UNM ? left : operand(L, GETARG_C(i));
  luaO_arith(L, LUA_OPADD + (code - OP_ADD), left, right, operand(L, GETARG_A(i)));
}

OUT_OF_LINE int general_compare(lua_State *L) {
  Instruction i = THIS_INSTRUCTION(L);
  TValue *left = operand(L, GETARG_B(i)), *right = operand(L, GETARG_C(i));
  return GET_OPCODE(i) == OP_EQ   ? luaV_equalobj(L, left, right)
         : GET_OPCODE(i) == OP_LT ? luaV_lessthan(L, left, right)
                                  : luaV_lessequal(L, left, right);
}

OUT_OF_LINE void concatenate(lua_State *L) {
  Instruction i = THIS_INSTRUCTION(L);
  int to = GETARG_A(i), first = GETARG_B(i), count = GETARG_C(i) - first + 1;
  L->top = operand(L, first) + count;
  luaV_concat(L, count);
  setobjs2s(L, operand(L, to), operand(L, first));
  collect_below(L, L->ci->u.l.base + (to < first ? first : to + 1));
  L->top = L->ci->top;
}

OUT_OF_LINE void new_table(lua_State *L, StkId to, int array_hint, int hash_hint) {
  Table *table = luaH_new(L);
  sethvalue(L, to, table);
  if (array_hint) setarrayvector(L, table, luaO_fb2int(array_hint));
  if (hash_hint) setnodevector(L, table, luaO_fb2int(hash_hint));
  collect_below(L, to + 1);
}

/* Stores `count` values, or all up to the top if that is 0, from above the table's register. */
OUT_OF_LINE void set_list(lua_State *L, StkId holder, int count, int batch) {
  Table *table = hvalue(holder);
  unsigned int start = (batch - 1) * LFIELDS_PER_FLUSH;
  int n;
  if (count == 0) count = cast_int(L->top - holder) - 1;
  if (start + count > table->sizearray) luaH_resizearray(L, table, start + count);
  for (n = 0; n < count; n++) {
    setobj2t(L, &table->array[start + n], holder + 1 + n);
    luaC_barrierback(L, table, holder + 1 + n);
  }
  L->top = L->ci->top;
}

static void loop_bound_to_float(lua_State *L, TValue *bound, const char *what) {
  lua_Number number;
  if (!tonumber(bound, &number)) luaG_runerror(L, "'for' %s must be a number", what);
  setfltvalue(bound, number);
}

/* Leaves index, limit and step all integers or all floats, with the index one step back. */
OUT_OF_LINE void prepare_loop(lua_State *L, StkId index) {
  StkId limit = index + 1, step = index + 2;
  lua_Integer last;
  int empty;
  if (ttisinteger(index) && ttisinteger(step) && forlimit(limit, &last, ivalue(step), &empty)) {
    setivalue(limit, last);
    setivalue(index, intop(-, empty ? 0 : ivalue(index), ivalue(step)));
    return;
  }
  loop_bound_to_float(L, limit, "limit");
  loop_bound_to_float(L, step, "step");
  loop_bound_to_float(L, index, "initial value");
  setfltvalue(index, fltvalue(index) - fltvalue(step));
}

OUT_OF_LINE void make_closure(lua_State *L, LClosure *parent, int child, StkId to) {
  Proto *proto = parent->p->p[child];
  LClosure *same = getcached(proto, parent->upvals, L->ci->u.l.base);
  if (same) {
    setclLvalue(L, to, same);
    /* The collector empties the cache, and later serials must not depend on that. */
    (void)next_serial(L, SERIAL_FUNCTION);
  } else {
    pushclosure(L, proto, parent->upvals, L->ci->u.l.base, to);
  }
  collect_below(L, to + 1);
}

OUT_OF_LINE void copy_varargs(lua_State *L, int to, int wanted) {
  CallInfo *ci = L->ci;
  int held = cast_int(ci->u.l.base - ci->func) - 1 - ci_func(ci)->p->numparams, n;
  if (held < 0) held = 0;
  if (wanted == LUA_MULTRET) {
    luaD_checkstack(L, held);
    wanted = held;
    L->top = ci->u.l.base + to + held;
  }
  for (n = 0; n < wanted; n++)
    setobjs2s(L, ci->u.l.base + to + n, n < held ? ci->u.l.base - held + n : luaO_nilobject);
}

/* Slides the frame that a tail call has just made down over its caller's. */
OUT_OF_LINE void replace_caller(lua_State *L) {
  CallInfo *callee = L->ci, *caller = callee->previous;
  ptrdiff_t shift = callee->func - caller->func;
  StkId from, end = callee->u.l.base + ci_func(callee)->p->numparams;
  luaF_close(L, caller->u.l.base);
  for (from = callee->func; from < end; from++) setobjs2s(L, from - shift, from);
  caller->u.l.base = callee->u.l.base - shift;
  caller->u.l.savedpc = callee->u.l.savedpc;
  caller->callstatus |= CIST_TAIL;
  caller->top = L->top -= shift;
  L->ci = caller;
}
