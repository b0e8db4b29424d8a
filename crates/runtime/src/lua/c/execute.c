/* The dispatch loop over decoded ops. It does the common case of each instruction in place, and
   leaves every other case to general.c and Lua's own routines, so behaviour is exactly 5.3's. */

#include "dispatch.h"
#include "handlers.h"
#include "calls.h"

static void run_to_fresh_frame(lua_State *L);

#include "compiled.c"

INLINE int follows_test(const Proto *proto, const Op *op) {
  return MAY_FOLLOW_TEST(KIND_OF(op)) && op > proto->ops && testTMode(GET_OPCODE(proto->code[op - proto->ops - 1]));
}

OUT_OF_LINE void stock_loop(lua_State *L) { stock_execute(L, EVERY_INSTRUCTION); }

void luaV_execute(lua_State *L) {
  L->ci->callstatus |= CIST_FRESH;
  run_to_fresh_frame(L);
}

/* Goes on with the running call, until a frame that was entered from C has returned. */
static void run_to_fresh_frame(lua_State *L) {
  CallInfo *ci = L->ci;
  LClosure *closure;
  StkId base;
  Op *op;
  Table *table;
  DISPATCH_STATE;

enter: /* `ci` is a frame that Lua's own routines have made, or one that goes on after a yield */
  closure = ci_func(ci);
  if (UNLIKELY(closure->p->ops == NULL)) {
    /* A state on Lua's loop never has ops, so its every entry gets here, and others pay nothing. */
    if (G(L)->hosting.use_stock_loop) {
      stock_loop(L);
      return;
    }
    make_ops(L, closure->p);
  }
  if (UNLIKELY(L->hookmask)) {
    /* If a comparison has yielded, Lua counts its jump as an instruction after all. */
    NOTICE_HOOK();
    op = SAVED_OP();
    goto trace;
  }
  base = ci->u.l.base;
  if (ci->u.l.savedpc == closure->p->code) TURN(closure->p->ops);
resume:
  base = ci->u.l.base;
  GO(SAVED_OP());

DISPATCH_SWITCH
hooked: /* a marked op comes through here first, and so does every op once a hook is set */
  if (!L->hookmask || follows_test(closure->p, op)) goto marked;
trace:
  if (L->hookmask & (LUA_MASKLINE | LUA_MASKCOUNT)) GENERAL(luaG_traceexec(L));
marked:
  if (op->kind >> MARK_SHIFT) ROUTINE(cw_on_mark(L, op->kind >> MARK_SHIFT));
  base = ci->u.l.base;
  RUN();
polled:
  SAVE();
  cw_poll(L);
  RUN();
#ifdef CW_COMPILE
hot: {
    int pc = (int)(op - closure->p->ops), count = may_compile(L, closure->p, pc) ? cw_run_code(L, closure->p, pc) : HAS_NO_CODE;
    CallInfo *done = ci;
    if (count == HAS_NO_CODE) {
      base = ci->u.l.base;
      DISPATCH();
    }
    ci = L->ci;
    if (count != LEFT_CODE) {
      for (; count < done->nresults; count++) setnilvalue(done->func + count);
      L->top = done->func + (done->nresults == LUA_MULTRET ? count : done->nresults);
      if (done->callstatus & CIST_FRESH) return;
      if (done->nresults != LUA_MULTRET) L->top = ci->top;
    }
    closure = ci_func(ci);
    NOTICE_HOOK();
    goto resume;
  }
#endif
do_UNDECODED: ROUTINE(decode(L, closure->p, op)); RUN();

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
do_GET_OUTER_KEYED: GET(closure->upvals[op->b]->v, find_any(table, REGISTER(op->c)))
do_GET_ELEMENT: GET(B, find_element(table, op->x.integer))
do_GET_KEYED: GET(B, find_any(table, REGISTER(op->c)))
do_GET_ANY: GENERAL(any_instruction(L)); NEXT();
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
    if (LIKELY(ttistable(B))) {
      table = hvalue(B);
      found = find_field(table, op->x.name);
      if (ttisnil(found)) found = find_inherited(L, table, op->x.name);
    } else {
      found = ttisstring(B) ? find_string_method(L, op->x.name) : NULL;
    }
    if (UNLIKELY(!found)) goto do_GET_ANY;
    COPY(A + 1, B);
    COPY(A, found);
    NEXT();
  }

do_SET_GLOBAL_R: SET(closure->upvals[op->a]->v, NAMED, NAME_AS_KEY, B)
do_SET_GLOBAL_K: SET(closure->upvals[op->a]->v, NAMED, NAME_AS_KEY, CONSTANT(op->b))
do_SET_FIELD_R: SET(A, NAMED, NAME_AS_KEY, B)
do_SET_FIELD_K: SET(A, NAMED, NAME_AS_KEY, CONSTANT(op->b))
EACH_WAY(SET_KEYED, SET(A, find_any(table, left), left, right))
do_SET_ANY: GENERAL(any_instruction(L)); NEXT();
do_NEW_TABLE: GENERAL(new_table(L)); NEXT();
do_SET_LIST: ROUTINE(set_list(L)); GO(op + (op->c ? 1 : 2));

/* The same stores in a state that can be reloaded, which notes what code shapes each table. */
do_NOTED_TABLE: GENERAL(new_table(L)); note_table(L, hvalue(A), op); NEXT();
do_NOTED_FIELD_R: note_field(L, A, op); goto do_SET_FIELD_R;
do_NOTED_FIELD_K: note_field(L, A, op); goto do_SET_FIELD_K;
do_NOTED_GLOBAL_R: note_global(L, closure->upvals[op->a]->v, op); goto do_SET_GLOBAL_R;
do_NOTED_GLOBAL_K: note_global(L, closure->upvals[op->a]->v, op); goto do_SET_GLOBAL_K;
do_NOTED_UPVALUE:
  if (ttisnil(closure->upvals[op->b]->v)) note_variable(L, op, 1);
  goto do_SET_UPVALUE;

ARITHMETIC(ADD, INTEGER(intop(+, a, b)), FLOAT(float_add(a, b)))
ARITHMETIC(SUB, INTEGER(intop(-, a, b)), FLOAT(float_subtract(a, b)))
ARITHMETIC(MUL, INTEGER(intop(*, a, b)), FLOAT(float_multiply(a, b)))
ARITHMETIC(MOD, INTEGER_IF(b > 0, integer_modulo(a, b)), FLOAT(float_modulo(a, b)))
ARITHMETIC(IDIV, INTEGER_IF(b > 0, integer_divide(a, b)), FLOAT(float_floor(float_divide(a, b))))
ARITHMETIC(DIV, FLOAT(float_divide(cast_num(a), cast_num(b))), FLOAT(float_divide(a, b)))
ARITHMETIC(POW, FLOAT(float_power(cast_num(a), cast_num(b))), FLOAT(float_power(a, b)))
EACH_WAY(BAND, ON_BITS(a & b))
EACH_WAY(BOR, ON_BITS(a | b))
EACH_WAY(BXOR, ON_BITS(a ^ b))
EACH_WAY(SHL, ON_BITS(shift_left(a, b)))
EACH_WAY(SHR, ON_BITS(shift_right(a, b)))
do_ARITHMETIC_ANY: GENERAL(general_arithmetic(L)); NEXT();
do_NEGATE:
  if (ttisfloat(B)) setfltvalue(A, -fltvalue(B))
  else if (ttisinteger(B)) setivalue(A, intop(-, 0, ivalue(B)))
  else goto do_ARITHMETIC_ANY;
  NEXT();
do_NOT: { int is_false = l_isfalse(B); setbvalue(A, is_false); NEXT(); }
do_LENGTH:
  if (LIKELY(ttistable(B) && hvalue(B)->metatable == NULL)) {
    lua_Integer length = luaH_getn(hvalue(B));
    setivalue(A, length);
    NEXT();
  }
  GENERAL(luaV_objlen(L, A, B));
  NEXT();
do_CONCATENATE: GENERAL(concatenate(L)); NEXT();

EACH_WAY(EQ, EQUALITY)
ORDER(LT, <)
ORDER(LE, <=)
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
  if (op->x.target <= op) COUNT_STEP();
  TURN(op->x.target);

do_FOR_PREPARE:
  if (LIKELY(ttisinteger(A) && ttisinteger(A + 1) && ttisinteger(A + 2)))
    chgivalue(A, intop(-, ivalue(A), ivalue(A + 2)))
  else
    ROUTINE(any_instruction(L));
  GO(op->x.target);
do_FOR_LOOP: {
    StkId index = A;
    POLL();
    if (LIKELY(ttisinteger(index))) {
      lua_Integer step = ivalue(index + 2), next = intop(+, ivalue(index), step);
      if (LIKELY(step > 0) ? UNLIKELY(next > ivalue(index + 1)) : next < ivalue(index + 1)) NEXT();
      chgivalue(index, next);
      setivalue(index + 3, next);
    } else {
      lua_Number step = fltvalue(index + 2), next = fltvalue(index) + step;
      if (!(step > 0 ? next <= fltvalue(index + 1) : next >= fltvalue(index + 1))) NEXT();
      chgfltvalue(index, next);
      setfltvalue(index + 3, next);
    }
    LOOP(op->x.target);
  }
/* A generic `for`. Over `next` or `ipairs` it steps the table in place, and also does the work of
   ITERATE_LOOP, which is always the next op. Any other iterator is really called. */
do_ITERATE: {
    StkId iterator = A, key = iterator + 3;
    int goes_on;
    POLL();
    goes_on = step_in_place(L, iterator, op);
    if (goes_on > 0) LOOP(op[1].x.target);
    if (goes_on == 0) GO(op + 2);
    L->top = move_results(L, key, iterator, 3, 3);
    GENERAL(luaD_call(L, key, op->c));
    L->top = ci->top;
    op++;
  }
do_ITERATE_LOOP:
  if (ttisnil(A + 1)) NEXT();
  COPY(A, A + 1);
  LOOP(op->x.target);

/* In a call, `b` is the number of arguments plus 1 and `c` that of results plus 1. A 0 means that
   the number varies, and that `L->top` marks the end of them. */
do_CALL_FLOOR: SHORTCUT(math_floor, 1,
    if (ttisinteger(first)) COPY(callee, first)
    else if (ttisfloat(first) && fabs(fltvalue(first)) < TWO_TO_52) setivalue(callee, floor_to_integer(fltvalue(first)))
    else goto do_CALL;)
do_CALL_ABS: SHORTCUT(math_abs, 1,
    if (ttisinteger(first)) setivalue(callee, ivalue(first) < 0 ? intop(-, 0, ivalue(first)) : ivalue(first))
    else OF_FLOAT(fabs))
do_CALL_SQRT: SHORTCUT(math_sqrt, 1, OF_FLOAT(sqrt))
do_CALL_SIN: SHORTCUT(math_sin, 1, OF_FLOAT(sine))
do_CALL_COS: SHORTCUT(math_cos, 1, OF_FLOAT(cosine))
do_CALL_MIN: SHORTCUT(math_min, 2, PICK(<))
do_CALL_MAX: SHORTCUT(math_max, 2, PICK(>))
do_CALL_BUILTIN: {
    StkId callee = A, top = LIKELY(op->b) ? callee + op->b : L->top;
    CallInfo *next = ci->next;
    int count;
    if (UNLIKELY(!ttislcf(callee)) || UNLIKELY(!CAN_CALL(next, top, LUA_MINSTACK))) goto call_in_general;
    SAVE();
    L->ci = next;
    L->top = top;
    next->func = callee;
    next->top = top + LUA_MINSTACK;
    next->nresults = op->c - 1;
    next->callstatus = 0;
    count = fvalue(callee)(L);
    if (UNLIKELY(IS_WANTED())) {
      luaD_poscall(L, L->ci, L->top - count, count);
      goto called;
    }
    L->ci = ci;
    base = ci->u.l.base;
    if (op->c == 2 && LIKELY(count > 0)) {
      COPY(A, L->top - count);
    } else if (UNLIKELY(op->c != 1)) {
      L->top = move_results(L, A, L->top - count, count, op->c - 1);
      if (op->c == 0) NEXT();
    }
    L->top = ci->top;
    NEXT();
  }
do_CALL: {
    StkId callee = A, top = LIKELY(op->b) ? callee + op->b : L->top;
    CallInfo *next = ci->next;
    Proto *proto;
    if (UNLIKELY(!ttisLclosure(callee))) goto do_CALL_BUILTIN;
    proto = clLvalue(callee)->p;
    if (UNLIKELY(!proto->ops) || UNLIKELY(proto->is_vararg)) goto call_in_general;
    if (UNLIKELY(!CAN_CALL(next, top, proto->maxstacksize))) goto call_in_general;
    SAVE();
    closure = clLvalue(callee);
    base = callee + 1;
    for (; UNLIKELY(top < base + proto->numparams); top++) setnilvalue(top);
    L->ci = ci = next;
    ci->func = callee;
    ci->nresults = op->c - 1;
    ci->callstatus = CIST_LUA;
    ci->u.l.base = base;
    L->top = ci->top = base + proto->maxstacksize;
    TURN(proto->ops);
  }
call_in_general:
  SAVE();
  if (KIND_OF(op) == DO_CALL_BUILTIN && ttisLclosure(A)) SET_KIND(op, DO_CALL);
  if (op->b) L->top = A + op->b;
  if (luaD_precall(L, A, op->c - 1)) goto called;
  ci = L->ci;
  goto enter;
do_TAIL_CALL:
  SAVE();
  if (op->b) L->top = A + op->b;
  if (begin_tail_call(L, A)) goto enter;
  tail_call(L);
  if (ci->u.l.savedpc == ci_func(ci)->p->code) goto enter; /* a Lua function has taken the frame */
called: /* a C function has returned */
  if (op->c) L->top = ci->top;
  base = ci->u.l.base;
  NOTICE_HOOK();
  NEXT();
do_RETURN_ONE: /* falls through to RETURN unless a Lua caller in this loop wants just one result */
  if (LIKELY(ci->nresults == 1) && LIKELY(!((ci->callstatus & CIST_FRESH) | IS_WANTED()))) {
    COUNT_STEP();
    COPY(ci->func, A);
    L->ci = ci = ci->previous;
    L->top = ci->top;
    closure = ci_func(ci);
    base = ci->u.l.base;
    GO(SAVED_OP());
  }
do_RETURN: {
    int count = op->b ? op->b - 1 : cast_int(L->top - A);
    CallInfo *done = ci;
    COUNT_STEP();
    if (op->c) luaF_close(L, base);
    if (UNLIKELY(IS_WANTED())) {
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

do_CLOSURE: GENERAL(make_closure(L)); NEXT();
do_VARARG:
  /* A call of that kind has been decoded and has no mark, so nothing needs to hear of it. */
  if (op[1].kind == DO_CALL_BUILTIN && CAN_CALL(ci->next, A, LUA_MINSTACK) && select_in_place(L, base, op)) GO(op + 2);
  ROUTINE(copy_varargs(L));
  NEXT();
}

#undef A
#undef B
