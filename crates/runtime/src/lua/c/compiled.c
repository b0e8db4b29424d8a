/* The interpreter's way into machine code, and what that code calls for all that it does not do in place.
   src/lua/compile makes the code. Each routine expects `savedpc` and `L->top` as the interpreter has them. */

#ifdef CW_COMPILE

/* Runs the current call from `pc`. Gives LEFT_CODE, HAS_NO_CODE, or the number of results if it has returned. */
int cw_run_code(lua_State *L, Proto *proto, int pc);
/* The code of a call that has just begun in the code of `caller`, or 0. */
size_t cw_code_of_call(lua_State *L, Proto *proto, Proto *caller);

#define has_spare_slots(L) LIKELY(L->stack_last - L->ci->top > SPARE_SLOTS)

/* Close to the stack's limit only the interpreter runs, so that the stack overflows just where it would there. */
OUT_OF_LINE int make_spare_slots(lua_State *L, const Proto *proto, int pc) {
  const Instruction *saved = L->ci->u.l.savedpc;
  if (L->ci->top - L->stack + 2 * SPARE_SLOTS > LUAI_MAXSTACK) return 0;
  L->ci->u.l.savedpc = proto->code + pc + 1; /* gives a memory error a line */
  luaD_growstack(L, cast_int(L->ci->top - L->top) + SPARE_SLOTS + 1);
  L->ci->u.l.savedpc = saved;
  return 1;
}

/* It may move the stack. A cart that watches the collector must allocate just what the interpreter does. */
INLINE int may_compile(lua_State *L, Proto *proto, int pc) {
  const Hosting *hosting = &G(L)->hosting;
  if (hosting->compiles == NEVER_COMPILE || proto->has_marks || hosting->top_locals || hosting->account.is_watched)
    return proto->heat = 0;
  if (UNLIKELY(L->hookmask | hosting->is_disturbed) || UNLIKELY(L->stacksize > LUAI_MAXSTACK)) {
    if (hosting->compiles == COMPILE_WHEN_HOT) proto->heat = 0; /* or each turn would ask again */
    return 0;
  }
  return has_spare_slots(L) || make_spare_slots(L, proto, pc);
}

#define MUST_LEAVE() (L->hookmask | G(L)->hosting.is_disturbed)

static Op *current_op(lua_State *L) { return ci_func(L->ci)->p->ops + currentpc(L->ci); }

/* Code is only made of ops that have been decoded, so coverage and lineage hear of each as usual. */
void cw_decode(lua_State *L, Proto *proto, int pc) {
  if (KIND_OF(proto->ops + pc) == DO_UNDECODED) decode(L, proto, proto->ops + pc);
}

const lua_CFunction cw_builtins[] = {
    [IS_FLOOR] = math_floor,    [IS_CEILING] = math_ceil,     [IS_ABS] = math_abs,     [IS_SQRT] = math_sqrt,
    [IS_SIN] = math_sin,        [IS_COS] = math_cos,          [IS_MIN] = math_min,     [IS_MAX] = math_max,
    [IS_TYPE] = luaB_type,      [IS_SELECT] = luaB_select,    [IS_PAIRS] = luaB_pairs, [IS_NEXT] = luaB_next,
    [IS_IPAIRS] = luaB_ipairs,  [IS_IPAIRS_STEP] = ipairsaux, [IS_INSERT] = tinsert,   [IS_BYTE] = str_byte,
    [IS_SUB] = str_sub,         [IS_CHAR] = str_char,         [IS_LENGTH] = str_len,   [IS_TO_NUMBER] = luaB_tonumber,
    [IS_TAN] = math_tan,        [IS_ATAN] = math_atan,        [IS_EXP] = math_exp,     [IS_LOG] = math_log,
    [IS_POW] = math_pow,        [IS_RADIANS] = math_rad,      [IS_ASSERT] = luaB_assert,
    [IS_GET_METATABLE] = luaB_getmetatable,                   [IS_SET_METATABLE] = luaB_setmetatable,
};

/* Mirrored in routines.rs. */
const int cw_global[] = {
    offsetof(global_State, hosting),         offsetof(global_State, GCdebt), offsetof(global_State, mt[LUA_TSTRING]),
    offsetof(global_State, mt[LUA_TNUMBER]), offsetof(global_State, names),  offsetof(global_State, characters),
};

const Table cw_no_metamethods = {.flags = 0xFF};
const TValue *const cw_absent = luaO_nilobject;

TString *cw_event_name(lua_State *L, int event) { return G(L)->tmname[event]; }
TString *cw_lock_name(lua_State *L) { return G(L)->names[NAME_METATABLE]; }
Table *cw_string_metatable(lua_State *L) { return G(L)->mt[LUA_TSTRING]; }

/* Any instruction that does not jump, call or return. For a comparison it gives the outcome. */
size_t cw_run_instruction(lua_State *L) {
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

/* Gives whether it was done. It fails only for want of memory, as the frame may not be that of the instruction. */
size_t cw_store(lua_State *L, Table *table, const TValue *key, const TValue *value) {
  if (ttisnil(key) || (ttisfloat(key) && luai_numisnan(fltvalue(key)))) return 0;
  return store_plainly(L, table, key, value);
}

static void *try_block(global_State *g, size_t size) { return size ? g->frealloc(g->ud, NULL, 0, size) : NULL; }

INLINE Table *try_joined_table(lua_State *L, unsigned int elements, unsigned int nodes) {
  size_t size = joined_size(elements, nodes);
  Table *block = take_small_block(G(L), size);
  if (UNLIKELY(block == NULL)) {
    if ((block = try_block(G(L), size)) == NULL) return NULL;
    G(L)->GCdebt += size;
  }
  return fill_table(L, block, elements, nodes);
}

OUT_OF_LINE Table *try_table_in_parts(lua_State *L, size_t elements, size_t nodes) {
  global_State *g = G(L);
  Table *table = try_block(g, sizeof(Table));
  TValue *array = try_block(g, elements * sizeof(TValue));
  Node *first = try_block(g, nodes * sizeof(Node));
  size_t n;
  if (!table || (elements && !array) || (nodes && !first)) {
    if (table) g->frealloc(g->ud, table, sizeof(Table), 0);
    if (array) g->frealloc(g->ud, array, elements * sizeof(TValue), 0);
    if (first) g->frealloc(g->ud, first, nodes * sizeof(Node), 0);
    return NULL;
  }
  g->GCdebt += sizeof(Table) + elements * sizeof(TValue) + nodes * sizeof(Node);
  *table = (Table){.next = g->allgc, .tt = LUA_TTABLE, .marked = luaC_white(g), .flags = cast_byte(~0),
                   .lsizenode = nodes ? cast_byte(luaO_ceillog2((unsigned int)nodes)) : 0,
                   .sizearray = (unsigned int)elements, .array = array, .node = nodes ? first : (Node *)dummynode,
                   .lastfree = nodes ? first + nodes : NULL};
  g->allgc = obj2gco(table);
  for (n = 0; n < elements; n++) setnilvalue(array + n);
  for (n = 0; n < nodes; n++) first[n] = *dummynode;
  return table;
}

/* An empty table, with the serial that was used up `age` tables ago; or NULL. It collects nothing, as compiled code may
   be all that holds some objects. */
Table *cw_try_table(lua_State *L, size_t elements, size_t nodes, size_t age) {
  Serial count = G(L)->hosting.counts[SERIAL_TABLE];
  Table *table = !can_join(L, elements, nodes) ? try_table_in_parts(L, elements, nodes)
                 : elements == 0 && nodes == 2 ? try_joined_table(L, 0, 2) /* a vector */
                                               : try_joined_table(L, (unsigned int)elements, (unsigned int)nodes);
  G(L)->hosting.counts[SERIAL_TABLE] = count;
  if (LIKELY(table != NULL)) table->serial = (count - age) * SERIAL_STEP + SERIAL_TABLE;
  return table;
}

/* An emergency collection. No value has a table's own type for its metatable, so that root is free to hold these. */
void cw_collect_keeping(lua_State *L, TValue *values, size_t count) {
  Table keeper = {.tt = LUA_TTABLE, .sizearray = (unsigned int)count, .array = values, .node = (Node *)dummynode};
  if (keepinvariant(G(L))) entersweep(L);
  luaC_runtilstate(L, bitmask(GCScallfin) | bitmask(GCSpause));
  keeper.marked = luaC_white(G(L));
  G(L)->mt[LUA_TTABLE] = &keeper;
  luaC_fullgc(L, 1);
  G(L)->mt[LUA_TTABLE] = NULL;
}

l_noret cw_fail_for_memory(lua_State *L) { cw_out_of_memory(L); }

/* The frame of a call that was inlined. */
void cw_push_frame(lua_State *L, StkId function, StkId base, int wanted, _Bool is_metamethod, _Bool is_tail) {
  CallInfo *ci = next_ci(L);
  ci->func = function;
  ci->u.l.base = base;
  ci->top = base + clLvalue(function)->p->maxstacksize;
  ci->nresults = (short)wanted;
  ci->callstatus = CIST_LUA | (is_metamethod ? CIST_FRESH : 0) | (is_tail ? CIST_TAIL : 0);
}

/* The interpreter calls a metamethod from C. These have no such call, so they end as they would after a yield. */
void cw_finish_metamethods(lua_State *L, size_t count) {
  for (L->nCcalls += (unsigned short)count; count > 0; count--) {
    run_to_fresh_frame(L);
    L->nCcalls--;
    luaV_finishOp(L);
  }
}

void cw_answer_and_collect(lua_State *L) {
  cw_poll(L);
  luaC_checkGC(L);
}

void cw_barrier(lua_State *L, Table *table) { luaC_barrierback_(L, table); }
void cw_upvalue_barrier(lua_State *L, UpVal *cell) { luaC_upvalbarrier(L, cell); }
void cw_fill_with_nil(StkId first, StkId end) { for (; first < end; first++) setnilvalue(first); }
lua_Integer cw_length(Table *table) { return luaH_getn(table); }
lua_Number cw_modulo(lua_Number a, lua_Number b) { return float_modulo(a, b); }
lua_Number cw_power(lua_Number a, lua_Number b) { return float_power(a, b); }
lua_Number cw_sine(lua_Number angle) { return sine(angle); }
lua_Number cw_cosine(lua_Number angle) { return cosine(angle); }
void cw_close(lua_State *L, StkId from) { luaF_close(L, from); }

ptrdiff_t cw_step_in_place(lua_State *L, StkId iterator, Op *op) { return step_in_place(L, iterator, op); }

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
  return may_compile(L, proto, 0) ? cw_code_of_call(L, proto, caller) : 0;
}

/* Any call. Gives 0 if the interpreter must go on; the code of a Lua function that has begun; or HAS_RETURNED plus the
   number of results of a C function that has returned. */
size_t cw_call(lua_State *L, StkId callee, int status_and_wanted) {
  int wanted = (short)status_and_wanted;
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
    if (LIKELY(!(IS_WANTED() | MUST_LEAVE()))) {
      L->ci = ci;
      L->top = move_results(L, ci->u.l.base + place, L->top - count, count, wanted);
      return HAS_RETURNED + (wanted == LUA_MULTRET ? count : wanted);
    }
    luaD_poscall(L, L->ci, L->top - count, count);
  } else if (!luaD_precall(L, callee, wanted)) {
    return code_of_call(L, ci_func(ci)->p);
  }
  if (!MUST_LEAVE()) return HAS_RETURNED + (L->top - (ci->u.l.base + place));
  if (wanted != LUA_MULTRET) L->top = ci->top;
  return 0;
}

/* The same, where HAS_RETURNED alone says that a C function has returned. `entries` is the compiler's own table. */
size_t cw_tail_call(lua_State *L, StkId callee, StkId top, const size_t (*entries)[2]) {
  Proto *caller = ci_func(L->ci)->p;
  L->top = top;
  if (begin_tail_call(L, callee)) {
    size_t code = entries[ci_func(L->ci)->p->heat][BODY_ENTRY];
    return code && has_spare_slots(L) ? code : code_of_call(L, caller);
  }
  tail_call(L);
  if (L->ci->u.l.savedpc == ci_func(L->ci)->p->code) return code_of_call(L, caller);
  return MUST_LEAVE() ? 0 : HAS_RETURNED;
}

/* For a C function that compiled code has called itself: with its frame gone, and with it still there. */
void cw_move_results(lua_State *L, StkId to, int count, int wanted) {
  L->top = move_results(L, to, L->top - count, count, wanted);
}

void cw_finish_builtin(lua_State *L, int count) {
  if (luaD_poscall(L, L->ci, L->top - count, count)) L->top = L->ci->top;
}

/* Moves a row of values to where the caller wants them, and gives their number. */
size_t cw_return_all(lua_State *L, StkId first, StkId end) {
  int count = cast_int(end - first);
  move_results(L, L->ci->func, first, count, count > 0 ? count : 1);
  return count;
}

/* A sample that has fallen in a built-in function that was called without a frame. */
void cw_sample_builtin(lua_State *L, lua_CFunction function) {
  TValue callee;
  CallInfo frame = {.func = &callee, .top = L->top, .previous = L->ci};
  setfvalue(&callee, function);
  L->ci = &frame;
  cw_on_sample(L);
  L->ci = frame.previous;
}

/* For memory/posix.rs. On Apple's processors the builtin calls a library that Rust may not link. */
#if !defined(_WIN32) && !(defined(__APPLE__) && defined(__aarch64__))
void cw_flush_instructions(char *start, size_t length) { __builtin___clear_cache(start, start + length); }
#endif

static void forget_code(lua_State *L, Proto *proto) {
  (void)L;
  proto->heat = 0;
  proto->ops[proto->sizecode - 1].x.integer = 0; /* the compiler's notes */
}

void cw_each_started_proto(lua_State *L, void (*visit)(lua_State *, Proto *));
void cw_forget_code(lua_State *L) { cw_each_started_proto(L, forget_code); }

#endif
