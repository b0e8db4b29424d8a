/* The dispatch loop over decoded ops. It does the common case of each instruction in place, and
   leaves every other case to general.c and Lua's own routines, so behaviour is exactly 5.3's. */

#define REGISTER(offset) ((StkId)((char *)base + (offset)))
#define CONSTANT(offset) ((const TValue *)((const char *)closure->p->k + (offset)))
#define A REGISTER(op->a)
#define B REGISTER(op->b)
#define COPY(to, from) setobj(L, to, from)

/* Lua finds lines, and resumes, through `savedpc`: set it before anything that can fail or call. */
#define SAVE() \
  (ci->u.l.savedpc = (const Instruction *)((size_t)(op + 1) / OPS_PER_INSTRUCTION + closure->p->pc_bias))
#define GENERAL(call) do { SAVE(); call; base = ci->u.l.base; } while (0)
#define POLL() do { if (UNLIKELY(*G(L)->hosting.stop)) { SAVE(); cw_stop(L); } } while (0)

/* Hooks cost nothing until one is set: then every op is dispatched to `hooked` first. */
#if defined(__GNUC__) && !defined(CW_SWITCH_DISPATCH)
#define AS_LABEL(name) &&do_##name,
#define AS_HOOKED(name) &&hooked,
#define DISPATCH_STATE                                  \
  static const void *const plain[] = {KINDS(AS_LABEL)}; \
  static const void *const with_hook[] = {KINDS(AS_HOOKED)}; \
  const void *const *labels = plain
#define NOTICE_HOOK() do { if (UNLIKELY(L->hookmask)) labels = with_hook; } while (0)
#define RUN() goto *plain[op->kind]
#define DISPATCH() goto *labels[op->kind]
#else
#define AS_CASE(name) case DO_##name: goto do_##name;
#define DISPATCH_STATE
#define NOTICE_HOOK() (void)0
#define RUN() switch (op->kind) { KINDS(AS_CASE) }
#define DISPATCH() goto hooked
#endif
#define GO(to) do { op = (to); DISPATCH(); } while (0)
#define NEXT() GO(op + 1)

#define EACH_WAY(name, body)                                                                \
  do_##name##_RR: { const TValue *left = B, *right = REGISTER(op->x.integer); body }        \
  do_##name##_RK: { const TValue *left = B, *right = op->x.constant; body }                 \
  do_##name##_KR: { const TValue *left = op->x.constant, *right = B; body }

#define ON_INTEGERS(condition, result)                                                      \
  if (ttisinteger(left) && ttisinteger(right)) {                                            \
    lua_Integer a = ivalue(left), b = ivalue(right);                                        \
    if (UNLIKELY(!(condition))) goto do_ARITHMETIC_ANY;                                     \
    setivalue(A, result);                                                                   \
    NEXT();                                                                                 \
  }
#define ON_FLOATS(result) {                                                                 \
    lua_Number a; lua_Number b;                                                             \
    if (UNLIKELY(!as_float(left, &a) || !as_float(right, &b))) goto do_ARITHMETIC_ANY;      \
    a = result;                                                                             \
    setfltvalue(A, a);                                                                      \
    NEXT();                                                                                 \
  }
#define ON_BITS(result) {                                                                   \
    lua_Integer a; lua_Integer b;                                                           \
    if (UNLIKELY(!as_integer(left, &a) || !as_integer(right, &b))) goto do_ARITHMETIC_ANY;  \
    setivalue(A, result);                                                                   \
    NEXT();                                                                                 \
  }

/* A test is followed by its jump, which is taken if the outcome is `op->a`. */
#define BRANCH(outcome) { if ((outcome) == op->a) GO(op + op->c); else GO(op + 2); }
#define ORDER(sign) {                                                                       \
    lua_Number a; lua_Number b;                                                             \
    if (ttisinteger(left) && ttisinteger(right)) BRANCH(ivalue(left) sign ivalue(right))    \
    if (LIKELY(as_exact_float(left, &a) && as_exact_float(right, &b))) BRANCH(a sign b)     \
    goto do_COMPARE_ANY;                                                                    \
  }
#define EQUALITY {                                                                          \
    lua_Number a; lua_Number b;                                                             \
    if (rttype(left) == rttype(right)) {                                                    \
      if (ttisinteger(left) || ttisshrstring(left)) BRANCH(val_(left).i == val_(right).i)   \
    } else if (ttnov(left) != ttnov(right)) BRANCH(0)                                       \
    if (as_exact_float(left, &a) && as_exact_float(right, &b)) BRANCH(a == b)               \
    goto do_COMPARE_ANY;                                                                    \
  }

#define GET(holder, lookup) {                                                               \
    const TValue *from = holder, *found;                                                    \
    if (UNLIKELY(!ttistable(from))) goto do_GET_ANY;                                        \
    table = hvalue(from);                                                                   \
    found = lookup;                                                                         \
    if (UNLIKELY(ttisnil(found)) && table->metatable) goto do_GET_ANY;                      \
    COPY(A, found);                                                                         \
    NEXT();                                                                                 \
  }
/* `key` is worked out only when the table has no value under it. */
#define SET(holder, lookup, key, source) {                                                  \
    const TValue *to = holder, *value = source;                                             \
    TValue *slot;                                                                           \
    if (UNLIKELY(!ttistable(to))) goto do_SET_ANY;                                          \
    table = hvalue(to);                                                                     \
    slot = lookup;                                                                          \
    if (UNLIKELY(ttisnil(slot))) {                                                          \
      GENERAL(luaV_finishset(L, to, (TValue *)key, (TValue *)value, slot));                 \
      NEXT();                                                                               \
    }                                                                                       \
    COPY(slot, value);                                                                      \
    luaC_barrierback(L, table, value);                                                      \
    NEXT();                                                                                 \
  }
#define NAMED find_field_at(table, op->x.name, &op->c)
#define NAME_AS_KEY operand(L, GETARG_B(THIS_INSTRUCTION(L)))

/* A call to `function` with `count` arguments, done in place by `body`, which leaves its result in
   `callee`, or goes to `do_CALL`. */
#define SHORTCUT(function, count, body) {                                                   \
    StkId callee = A, first = callee + 1;                                                   \
    if (UNLIKELY(!ttislcf(callee) || fvalue(callee) != function || L->hookmask)) goto do_CALL; \
    if (UNLIKELY(op->b ? op->b != count + 1 : L->top != first + count)) goto do_CALL;       \
    body                                                                                    \
    L->top = op->c ? ci->top : first;                                                       \
    NEXT();                                                                                 \
  }
#define OF_FLOAT(f) { lua_Number x; if (!as_float(first, &x)) goto do_CALL; x = f(x); setfltvalue(callee, x); }
#define PICK(sign) {                                                                        \
    lua_Number a; lua_Number b;                                                             \
    if (!as_exact_float(first, &a) || !as_exact_float(first + 1, &b)) goto do_CALL;         \
    COPY(callee, b sign a ? first + 1 : first);                                             \
  }

/* Moves `count` results down to `to`, as `wanted` values. Returns the end of them. */
INLINE StkId move_results(lua_State *L, StkId to, const TValue *from, int count, int wanted) {
  int n;
  if (wanted == LUA_MULTRET) wanted = count;
  for (n = 0; n < wanted; n++) COPY(to + n, n < count ? from + n : luaO_nilobject);
  return to + wanted;
}

void luaV_execute(lua_State *L) {
  CallInfo *ci = L->ci;
  LClosure *closure;
  StkId base;
  Op *op;
  Table *table;
  DISPATCH_STATE;
  ci->callstatus |= CIST_FRESH;

enter: /* `ci` is a frame that Lua's own routines have made, or one that goes on after a yield */
  closure = ci_func(ci);
  if (UNLIKELY(closure->p->ops == NULL)) make_ops(L, closure->p);
  NOTICE_HOOK();
resume:
  base = ci->u.l.base;
  GO((Op *)(((size_t)ci->u.l.savedpc - closure->p->pc_bias) * OPS_PER_INSTRUCTION));

hooked:
  if (L->hookmask & (LUA_MASKLINE | LUA_MASKCOUNT)) GENERAL(luaG_traceexec(L));
  RUN();
do_UNDECODED: GENERAL(decode(L, closure->p, op)); RUN();

do_MOVE: COPY(A, B); NEXT();
do_LOAD_CONSTANT: COPY(A, op->x.constant); NEXT();
do_LOAD_WIDE_CONSTANT: COPY(A, op->x.constant); GO(op + 2);
do_LOAD_BOOLEAN: setbvalue(A, op->b); GO(op + 1 + (op->c != 0));
do_LOAD_NIL: { int n; for (n = 0; n <= op->b; n++) setnilvalue(A + n); NEXT(); }
do_GET_UPVALUE: COPY(A, closure->upvals[op->b]->v); NEXT();
do_SET_UPVALUE: {
    UpVal *cell = closure->upvals[op->b];
    COPY(cell->v, A);
    luaC_upvalbarrier(L, cell);
    NEXT();
  }

do_GET_GLOBAL: GET(closure->upvals[op->b]->v, NAMED)
do_GET_ELEMENT: GET(B, find_element(table, op->x.integer))
do_GET_KEYED: GET(B, find_any(table, REGISTER(op->c)))
do_GET_ANY: GENERAL(general_get(L)); NEXT();
do_GET_FIELD: {
    const TValue *found;
    if (UNLIKELY(!ttistable(B))) goto do_GET_ANY;
    table = hvalue(B);
    found = NAMED;
    if (UNLIKELY(ttisnil(found)) && !(found = find_inherited(L, table, op->x.name))) goto do_GET_ANY;
    COPY(A, found);
    NEXT();
  }
do_GET_METHOD: {
    const TValue *found;
    if (UNLIKELY(!ttistable(B))) goto do_GET_ANY;
    table = hvalue(B);
    found = find_field(table, op->x.name);
    if (ttisnil(found) && !(found = find_inherited(L, table, op->x.name))) goto do_GET_ANY;
    sethvalue(L, A + 1, table);
    COPY(A, found);
    NEXT();
  }

do_SET_GLOBAL_R: SET(closure->upvals[op->a]->v, NAMED, NAME_AS_KEY, B)
do_SET_GLOBAL_K: SET(closure->upvals[op->a]->v, NAMED, NAME_AS_KEY, CONSTANT(op->b))
do_SET_FIELD_R: SET(A, NAMED, NAME_AS_KEY, B)
do_SET_FIELD_K: SET(A, NAMED, NAME_AS_KEY, CONSTANT(op->b))
EACH_WAY(SET_KEYED, SET(A, find_any(table, left), left, right))
do_SET_ANY: GENERAL(general_set(L)); NEXT();
do_NEW_TABLE: GENERAL(new_table(L, A, op->b, op->c)); NEXT();
do_SET_LIST:
  GENERAL(set_list(L, A, op->b, op->c ? op->c : GETARG_Ax(*ci->u.l.savedpc)));
  GO(op + (op->c ? 1 : 2));

EACH_WAY(ADD, ON_INTEGERS(1, intop(+, a, b)) ON_FLOATS(a + b))
EACH_WAY(SUB, ON_INTEGERS(1, intop(-, a, b)) ON_FLOATS(a - b))
EACH_WAY(MUL, ON_INTEGERS(1, intop(*, a, b)) ON_FLOATS(a * b))
EACH_WAY(MOD, ON_INTEGERS(b > 0, integer_modulo(a, b)) ON_FLOATS(float_modulo(a, b)))
EACH_WAY(IDIV, ON_INTEGERS(b > 0, integer_divide(a, b)) ON_FLOATS(float_floor(a / b)))
EACH_WAY(DIV, ON_FLOATS(a / b))
EACH_WAY(POW, ON_FLOATS(float_power(a, b)))
EACH_WAY(BAND, ON_BITS(a & b))
EACH_WAY(BOR, ON_BITS(a | b))
EACH_WAY(BXOR, ON_BITS(a ^ b))
EACH_WAY(SHL, ON_BITS(luaV_shiftl(a, b)))
EACH_WAY(SHR, ON_BITS(luaV_shiftl(a, intop(-, 0, b))))
do_ARITHMETIC_ANY: GENERAL(general_arithmetic(L)); NEXT();
do_NEGATE:
  if (ttisfloat(B)) setfltvalue(A, -fltvalue(B))
  else if (ttisinteger(B)) setivalue(A, intop(-, 0, ivalue(B)))
  else goto do_ARITHMETIC_ANY;
  NEXT();
do_NOT: { int is_false = l_isfalse(B); setbvalue(A, is_false); NEXT(); }
do_LENGTH: GENERAL(luaV_objlen(L, A, B)); NEXT();
do_CONCATENATE: GENERAL(concatenate(L)); NEXT();

EACH_WAY(EQ, EQUALITY)
EACH_WAY(LT, ORDER(<))
EACH_WAY(LE, ORDER(<=))
do_COMPARE_ANY: { int outcome; GENERAL(outcome = general_compare(L)); BRANCH(outcome) }
do_TEST:
  if (l_isfalse(A) == op->c) GO(op + 2);
  GO(op->x.target);
do_TEST_SET:
  if (l_isfalse(B) == op->c) GO(op + 2);
  COPY(A, B);
  GO(op->x.target);
do_JUMP: GO(op->x.target);
do_JUMP_BACK_OR_CLOSE:
  if (op->a) luaF_close(L, A - 1);
  POLL();
  GO(op->x.target);

do_FOR_PREPARE: GENERAL(prepare_loop(L, A)); GO(op->x.target);
do_FOR_LOOP: {
    StkId index = A;
    POLL();
    if (LIKELY(ttisinteger(index))) {
      lua_Integer step = ivalue(index + 2), next = intop(+, ivalue(index), step);
      if (step > 0 ? next > ivalue(index + 1) : next < ivalue(index + 1)) NEXT();
      chgivalue(index, next);
      setivalue(index + 3, next);
    } else {
      lua_Number step = fltvalue(index + 2), next = fltvalue(index) + step;
      if (!(step > 0 ? next <= fltvalue(index + 1) : next >= fltvalue(index + 1))) NEXT();
      chgfltvalue(index, next);
      setfltvalue(index + 3, next);
    }
    GO(op->x.target);
  }
do_ITERATE: {
    StkId iterator = A, state = iterator + 1, control = iterator + 2, key = iterator + 3;
    POLL();
    SAVE();
    if (ttislcf(iterator) && ttistable(state) && op->c <= 2 && !L->hookmask) {
      table = hvalue(state);
      if (fvalue(iterator) == luaB_next) {
        COPY(key, control);
        if (!next_entry(L, table, key, &op->x.integer)) GO(op + 2);
        COPY(control, key);
        GO(op[1].x.target);
      }
      if (fvalue(iterator) == ipairsaux && ttisinteger(control)) {
        lua_Integer index = intop(+, ivalue(control), 1);
        const TValue *element = find_element(table, index);
        if (!ttisnil(element)) {
          chgivalue(control, index);
          setivalue(key, index);
          COPY(key + 1, element);
          GO(op[1].x.target);
        }
        if (table->metatable == NULL) GO(op + 2);
      }
    }
    L->top = move_results(L, key, iterator, 3, 3);
    GENERAL(luaD_call(L, key, op->c));
    L->top = ci->top;
    op++;
  }
do_ITERATE_LOOP:
  if (ttisnil(A + 1)) NEXT();
  COPY(A, A + 1);
  GO(op->x.target);

do_CALL_FLOOR: SHORTCUT(math_floor, 1,
    if (ttisinteger(first)) COPY(callee, first)
    else if (ttisfloat(first) && fabs(fltvalue(first)) < TWO_TO_52) setivalue(callee, floor_to_integer(fltvalue(first)))
    else goto do_CALL;)
do_CALL_ABS: SHORTCUT(math_abs, 1,
    if (ttisinteger(first)) setivalue(callee, ivalue(first) < 0 ? intop(-, 0, ivalue(first)) : ivalue(first))
    else OF_FLOAT(fabs))
do_CALL_SQRT: SHORTCUT(math_sqrt, 1, OF_FLOAT(sqrt))
do_CALL_SIN: SHORTCUT(math_sin, 1, OF_FLOAT(sin))
do_CALL_COS: SHORTCUT(math_cos, 1, OF_FLOAT(cos))
do_CALL_MIN: SHORTCUT(math_min, 2, PICK(<))
do_CALL_MAX: SHORTCUT(math_max, 2, PICK(>))
do_CALL: {
    StkId callee = A, top = op->b ? callee + op->b : L->top;
    CallInfo *next = ci->next;
    SAVE();
    if (UNLIKELY(next == NULL || (L->hookmask | *G(L)->hosting.stop))) {
      /* the general way, below */
    } else if (ttisLclosure(callee)) {
      Proto *proto = clLvalue(callee)->p;
      if (LIKELY(proto->ops && !proto->is_vararg && L->stack_last - top > proto->maxstacksize)) {
        closure = clLvalue(callee);
        base = callee + 1;
        for (; top < base + proto->numparams; top++) setnilvalue(top);
        L->ci = ci = next;
        ci->func = callee;
        ci->nresults = op->c - 1;
        ci->callstatus = CIST_LUA;
        ci->u.l.base = base;
        L->top = ci->top = base + proto->maxstacksize;
        GO(proto->ops);
      }
    } else if (LIKELY(ttislcf(callee) && L->stack_last - top > LUA_MINSTACK)) {
      int count;
      L->ci = next;
      L->top = top;
      next->func = callee;
      next->top = top + LUA_MINSTACK;
      next->nresults = op->c - 1;
      next->callstatus = 0;
      count = fvalue(callee)(L);
      if (UNLIKELY(L->hookmask)) {
        luaD_poscall(L, next, L->top - count, count);
        goto called;
      }
      L->ci = ci;
      base = ci->u.l.base;
      top = op->c == 1 ? NULL : move_results(L, A, L->top - count, count, op->c - 1);
      L->top = op->c ? ci->top : top;
      NEXT();
    }
    L->top = top;
    if (luaD_precall(L, callee, op->c - 1)) goto called;
    ci = L->ci;
    goto enter;
  }
do_TAIL_CALL:
  SAVE();
  if (op->b) L->top = A + op->b;
  if (!luaD_precall(L, A, LUA_MULTRET)) {
    replace_caller(L);
    goto enter;
  }
called: /* a C function has returned */
  if (op->c) L->top = ci->top;
  base = ci->u.l.base;
  NOTICE_HOOK();
  NEXT();
do_RETURN: {
    int count = op->b ? op->b - 1 : cast_int(L->top - A);
    CallInfo *done = ci;
    if (op->c) luaF_close(L, base);
    if (UNLIKELY(L->hookmask)) {
      SAVE();
      luaD_poscall(L, done, A, count);
    } else {
      L->top = move_results(L, done->func, A, count, done->nresults);
      L->ci = done->previous;
    }
    if (done->callstatus & CIST_FRESH) return;
    ci = done->previous;
    if (done->nresults != LUA_MULTRET) L->top = ci->top;
    closure = ci_func(ci);
    goto resume;
  }

do_CLOSURE: GENERAL(make_closure(L, closure, (int)op->x.integer, A)); NEXT();
do_VARARG: GENERAL(copy_varargs(L, op->a / sizeof(TValue), op->b - 1)); NEXT();
}

#undef A
#undef B
