/* The interpreter's way into machine code, and what that code calls for all that it does not do in place.
   src/lua/compile makes the code. Each routine expects `savedpc` and `L->top` as the interpreter has them. */

#ifdef CW_COMPILE

/* Runs the current call from `pc`. Gives LEFT_CODE, HAS_NO_CODE, or the number of results if it has returned. */
int cw_run_code(lua_State *L, Proto *proto, int pc);
/* The code of a call that has just begun in the code of `caller`, or 0. */
size_t cw_code_of_call(lua_State *L, Proto *proto, Proto *caller);

static int may_compile(lua_State *L, Proto *proto) {
  if (G(L)->hosting.compiles == NEVER_COMPILE || proto->has_marks || G(L)->hosting.top_locals) return proto->heat = 0;
  if (L->hookmask && G(L)->hosting.compiles == COMPILE_WHEN_HOT) proto->heat = 0; /* or each turn would ask again */
  return !L->hookmask;
}

static Op *current_op(lua_State *L) { return ci_func(L->ci)->p->ops + currentpc(L->ci); }

/* Gives an `OpKind`. Code is only made of ops that have been decoded, so coverage and lineage hear of each as usual. */
int cw_kind_at(lua_State *L, Proto *proto, int pc, _Bool is_next) {
  Op *op = proto->ops + pc;
  if (is_next && KIND_OF(op) == DO_UNDECODED) decode(L, proto, op);
  switch (KIND_OF(op)) {
    case DO_NOTED_FIELD_R: case DO_NOTED_FIELD_K: case DO_NOTED_UPVALUE: case DO_NOTED_TABLE: return IS_NOTED;
#define AS_OP_KIND(KIND, name) case DO_CALL_##KIND: return IS_##KIND;
    SHORTCUTS(AS_OP_KIND)
    default: return IS_PLAIN;
  }
}

#define AS_FUNCTION(KIND, name) [IS_##KIND] = math_##name,
const lua_CFunction cw_shortcuts[] = {SHORTCUTS(AS_FUNCTION)};
const lua_CFunction cw_ipairs_iterator = ipairsaux, cw_setmetatable = luaB_setmetatable;

/* Any instruction that does not jump, call or return. For a comparison it gives the outcome. */
int cw_run_instruction(lua_State *L) {
  Op *op = current_op(L);
  StkId base = L->ci->u.l.base;
  LClosure *closure = ci_func(L->ci);
  switch (KIND_OF(op)) {
    case DO_NOTED_FIELD_R: case DO_NOTED_FIELD_K: note_field(L, A, op); break;
    case DO_NOTED_GLOBAL_R: case DO_NOTED_GLOBAL_K: note_global(L, closure->upvals[op->a]->v, op); break;
    case DO_NOTED_UPVALUE: if (ttisnil(closure->upvals[op->b]->v)) note_variable(L, op, 1); break;
    case DO_NEW_TABLE: new_table(L); return 0;
    case DO_NOTED_TABLE: new_table(L); base = L->ci->u.l.base; note_table(L, hvalue(A), op); return 0;
    case DO_SET_LIST: set_list(L); return 0;
    case DO_CONCATENATE: concatenate(L); return 0;
    case DO_CLOSURE: make_closure(L); return 0;
    case DO_VARARG: copy_varargs(L); return 0;
    case DO_GET_METHOD: {
      const TValue *found = ttisstring(B) ? find_string_method(L, op->x.name) : NULL;
      if (found == NULL) break;
      COPY(A + 1, B);
      COPY(A, found);
      return 0;
    }
  }
  if (testTMode(GET_OPCODE(THIS_INSTRUCTION(L)))) return general_compare(L);
  poll_stop(L); /* as `general_arithmetic` does */
  any_instruction(L);
  return 0;
}

/* `table[key]`, or NULL if that takes a metamethod. */
const TValue *cw_look_up(lua_State *L, Table *table, const TValue *key) {
  const TValue *found = find_any(table, key);
  if (!ttisnil(found) || table->metatable == NULL) return found;
  return ttisshrstring(key) ? find_inherited(L, table, tsvalue(key)) : NULL;
}

int cw_store(lua_State *L, Table *table, const TValue *key, const TValue *value) {
  return store_plainly(L, table, key, value);
}

/* Gives whether the collector is due to take a step. */
int cw_new_table(lua_State *L, StkId to, unsigned int elements, unsigned int fields) {
  make_table(L, to, elements, fields);
  return is_either_collector_due(L);
}

void cw_collect_after(lua_State *L) { collect_after(L); }

lua_Integer cw_length(lua_State *L, Table *table) { (void)L; return luaH_getn(table); }
lua_Number cw_modulo(lua_Number a, lua_Number b) { return float_modulo(a, b); }
lua_Number cw_power(lua_Number a, lua_Number b) { return float_power(a, b); }
lua_Number cw_sine(lua_Number angle) { return sine(angle); }
lua_Number cw_cosine(lua_Number angle) { return cosine(angle); }
void cw_close(lua_State *L, StkId from) { luaF_close(L, from); }

int cw_step_in_place(lua_State *L, StkId iterator, Op *op) { return step_in_place(L, iterator, op); }

void cw_call_iterator(lua_State *L) {
  Op *op = current_op(L);
  StkId base = L->ci->u.l.base;
  L->top = move_results(L, A + 3, A, 3, 3);
  luaD_call(L, A + 3, op->c);
  L->top = L->ci->top;
}

static size_t code_of_call(lua_State *L, Proto *caller) {
  Proto *proto = ci_func(L->ci)->p;
  if (proto->ops == NULL) {
    make_ops(L, proto);
    caller = proto; /* after a tail call, that may have collected the caller */
  }
  return may_compile(L, proto) ? cw_code_of_call(L, proto, caller) : 0;
}

/* Any call. Gives 0 if the interpreter must go on; the code of a Lua function that has begun; or HAS_RETURNED plus the
   number of results of a C function that has returned. */
size_t cw_call(lua_State *L, StkId callee, int wanted) {
  CallInfo *ci = L->ci, *next = ci->next;
  ptrdiff_t place = callee - ci->u.l.base;
  if (LIKELY(ttislcf(callee)) && CAN_CALL(next, L->top, LUA_MINSTACK)) {
    int count;
    L->ci = next;
    next->func = callee;
    next->top = L->top + LUA_MINSTACK;
    next->nresults = (short)wanted;
    next->callstatus = 0;
    count = fvalue(callee)(L);
    if (LIKELY(!IS_WANTED())) {
      L->ci = ci;
      L->top = move_results(L, ci->u.l.base + place, L->top - count, count, wanted);
      return HAS_RETURNED + (wanted == LUA_MULTRET ? count : wanted);
    }
    luaD_poscall(L, L->ci, L->top - count, count);
  } else if (!luaD_precall(L, callee, wanted)) {
    return code_of_call(L, ci_func(ci)->p);
  }
  if (!L->hookmask) return HAS_RETURNED + (L->top - (ci->u.l.base + place));
  if (wanted != LUA_MULTRET) L->top = ci->top;
  return 0;
}

/* The same, where HAS_RETURNED alone says that a C function has returned. `entries` is the compiler's own table. */
size_t cw_tail_call(lua_State *L, StkId callee, StkId top, const size_t (*entries)[2]) {
  Proto *caller = ci_func(L->ci)->p;
  L->top = top;
  if (begin_tail_call(L, callee)) {
    size_t code = entries[ci_func(L->ci)->p->heat][BODY_ENTRY];
    return code ? code : code_of_call(L, caller);
  }
  tail_call(L);
  if (L->ci->u.l.savedpc == ci_func(L->ci)->p->code) return code_of_call(L, caller);
  return L->hookmask ? 0 : HAS_RETURNED;
}

/* Moves the values from `first` up to the top to where the caller wants them, and gives their number. */
size_t cw_return_all(lua_State *L, StkId first) {
  int count = cast_int(L->top - first), wanted = L->ci->nresults;
  move_results(L, L->ci->func, first, count, wanted < count ? wanted : count);
  return count;
}

/* A sample that has fallen in a built-in function that was called without a frame. */
void cw_sample_builtin(lua_State *L, lua_CFunction function) {
  CallInfo *ci = L->ci;
  TValue callee;
  setfvalue(&callee, function);
  L->ci = ci->next;
  L->ci->func = &callee;
  L->ci->callstatus = 0;
  cw_on_sample(L);
  L->ci->func = ci->func;
  L->ci = ci;
}

static void forget_code(lua_State *L, Proto *proto) {
  (void)L;
  proto->heat = 0;
  proto->ops[proto->sizecode - 1].x.integer = 0; /* the compiler's notes */
}

void cw_each_started_proto(lua_State *L, void (*visit)(lua_State *, Proto *));
void cw_forget_code(lua_State *L) { cw_each_started_proto(L, forget_code); }

#endif
