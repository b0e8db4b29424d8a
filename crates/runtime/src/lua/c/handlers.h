/* Families of handlers for execute.c. The likely path of each runs straight through. */

/* R is a register and K a constant: RK has a register on the left and a constant on the right. */
#define OPERANDS_RR const TValue *left = B, *right = REGISTER(op->x.integer)
#define OPERANDS_RK const TValue *left = B, *right = op->x.constant
#define OPERANDS_KR const TValue *left = op->x.constant, *right = B
#define EACH_WAY(name, body)                                                                \
  do_##name##_RR: { OPERANDS_RR; body }                                                     \
  do_##name##_RK: { OPERANDS_RK; body }                                                     \
  do_##name##_KR: { OPERANDS_KR; body }

/* Four handlers, one for each pair of integer (I) and float (F) operands. One that meets other
   numbers changes the op's kind to suit them, and runs it again.

   `on_integers` and `on_floats` find their operands in `a` and `b`. An integer beside a float is
   converted if `fits` allows it. All other operands go to the label `otherwise`. */
#define TYPED_WAY(name, way, on_integers, on_floats, fits, otherwise)                       \
  do_##name##_II: { OPERANDS_##way;                                                         \
    if (LIKELY(ttisinteger(left)) && LIKELY(ttisinteger(right))) {                          \
      lua_Integer a = ivalue(left); lua_Integer b = ivalue(right); on_integers }            \
    goto retype_##name; }                                                                   \
  do_##name##_IF: { OPERANDS_##way;                                                         \
    if (LIKELY(ttisinteger(left)) && LIKELY(ttisfloat(right))) {                            \
      lua_Number a = cast_num(ivalue(left)); lua_Number b = fltvalue(right);                \
      if (UNLIKELY(!fits(a))) goto otherwise;                                               \
      on_floats }                                                                           \
    goto retype_##name; }                                                                   \
  do_##name##_FI: { OPERANDS_##way;                                                         \
    if (LIKELY(ttisfloat(left)) && LIKELY(ttisinteger(right))) {                            \
      lua_Number a = fltvalue(left); lua_Number b = cast_num(ivalue(right));                \
      if (UNLIKELY(!fits(b))) goto otherwise;                                               \
      on_floats }                                                                           \
    goto retype_##name; }                                                                   \
  do_##name##_FF: { OPERANDS_##way;                                                         \
    if (LIKELY(ttisfloat(left)) && LIKELY(ttisfloat(right))) {                              \
      lua_Number a = fltvalue(left); lua_Number b = fltvalue(right); on_floats } }          \
  retype_##name: { OPERANDS_##way;                                                          \
    if (!ttisnumber(left) || !ttisnumber(right)) goto otherwise;                            \
    SET_KIND(op, DO_##name##_II + 2 * ttisfloat(left) + ttisfloat(right));                  \
    RUN(); }
#define TYPED_WAYS(name, on_integers, on_floats, fits, otherwise)                           \
  TYPED_WAY(name##_RR, RR, on_integers, on_floats, fits, otherwise)                         \
  TYPED_WAY(name##_RK, RK, on_integers, on_floats, fits, otherwise)                         \
  TYPED_WAY(name##_KR, KR, on_integers, on_floats, fits, otherwise)

#define ALWAYS(number) 1
#define ARITHMETIC(name, on_integers, on_floats) \
  TYPED_WAYS(name, on_integers, on_floats, ALWAYS, do_ARITHMETIC_ANY)
#define INTEGER(result) { a = result; setivalue(A, a); NEXT(); }
#define INTEGER_IF(condition, result) { if (UNLIKELY(!(condition))) goto do_ARITHMETIC_ANY; INTEGER(result) }
#define FLOAT(result) { lua_Number x = result; setfltvalue(A, x); NEXT(); }
#define ON_BITS(result) {                                                                   \
    lua_Integer a; lua_Integer b;                                                           \
    if (UNLIKELY(!as_integer(left, &a) || !as_integer(right, &b))) goto do_ARITHMETIC_ANY;  \
    setivalue(A, result);                                                                   \
    NEXT();                                                                                 \
  }

/* A test is followed by its jump, which is taken if the outcome is `op->a`. */
#define BRANCH(outcome) { if ((outcome) == op->a) GO(op + op->c); else GO(op + 2); }
/* A larger integer may have been rounded on its way to a float, which would spoil a comparison. */
#define IS_EXACT(number) (fabs(number) < TWO_TO_52)
#define ORDER(name, sign) TYPED_WAYS(name, BRANCH(a sign b), BRANCH(a sign b), IS_EXACT, do_COMPARE_ANY)
#define EQUALITY {                                                                          \
    lua_Number a; lua_Number b;                                                             \
    if (rttype(left) == rttype(right)) {                                                    \
      if (ttisinteger(left)) BRANCH(ivalue(left) == ivalue(right))                          \
      if (ttisshrstring(left)) BRANCH(tsvalue(left) == tsvalue(right))                      \
      if (ttisboolean(left)) BRANCH(bvalue(left) == bvalue(right))                          \
      if (ttisnil(left)) BRANCH(1)                                                          \
    } else if (ttnov(left) != ttnov(right)) BRANCH(0)                                       \
    if (as_exact_float(left, &a) && as_exact_float(right, &b)) BRANCH(a == b)               \
    goto do_COMPARE_ANY;                                                                    \
  }

#define GET(holder, lookup) {                                                               \
    const TValue *from = holder, *found;                                                    \
    if (UNLIKELY(!ttistable(from))) goto do_GET_ANY;                                        \
    table = hvalue(from);                                                                   \
    found = lookup;                                                                         \
    if (UNLIKELY(ttisnil(found) && table->metatable)) goto do_GET_ANY;                      \
    COPY(A, found);                                                                         \
    NEXT();                                                                                 \
  }
/* Overwrites a value in place, or fills a gap in an array. Any other new key may need room or `__newindex`,
   so it is left to Lua, and only then is `key` evaluated. */
#define SET(holder, lookup, key, source) {                                                  \
    const TValue *to = holder, *value = source;                                             \
    TValue *slot;                                                                           \
    if (UNLIKELY(!ttistable(to))) goto do_SET_ANY;                                          \
    table = hvalue(to);                                                                     \
    slot = lookup;                                                                          \
    if (UNLIKELY(ttisnil(slot)) && (table->metatable || !is_in_array(table, slot))) {       \
      GENERAL(store_new_key(L, to, key, value, slot));                                      \
      NEXT();                                                                               \
    }                                                                                       \
    COPY(slot, value);                                                                      \
    if (UNLIKELY(iscollectable(value))) luaC_barrierback(L, table, value);                  \
    NEXT();                                                                                 \
  }
/* Looks up the op's field name. Its `c` is free to remember where that was found. */
#define NAMED find_field_at(table, op->x.name, &op->c)
#define NAME_AS_KEY operand(L, GETARG_B(THIS_INSTRUCTION(L)))

/* Spares a call to `function` of `math` with `count` arguments: `body` leaves the result in `callee`.
   A real call is made if the cart has replaced the function, or if a hook must see the call. */
#define SHORTCUT(function, count, body) {                                                   \
    StkId callee = A, first = callee + 1;                                                   \
    if (UNLIKELY(!ttislcf(callee)) || UNLIKELY(fvalue(callee) != function)) goto do_CALL;   \
    if (UNLIKELY(L->hookmask)) goto do_CALL;                                                \
    if (UNLIKELY(op->b != count + 1) && (op->b || L->top != first + count)) goto do_CALL;   \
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

/* Whether a call can skip `luaD_precall`: there is a spare frame and enough stack, no hook to run
   and no request to stop. */
#define CAN_CALL(frame, top, slots) \
  (LIKELY(frame != NULL) && LIKELY(!(L->hookmask | must_stop(L))) && LIKELY(top + (slots) < L->stack_last))
