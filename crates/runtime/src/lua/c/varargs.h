/* `...`, whose values lie just below the registers of the function that has them. */

INLINE int count_varargs(const CallInfo *ci) {
  int count = cast_int(ci->u.l.base - ci->func) - ci_func(ci)->p->numparams - 1;
  return count < 0 ? 0 : count;
}

/* The instruction. It expects `savedpc` just past it, and may move the stack. */
OUT_OF_LINE void copy_varargs(lua_State *L) {
  Instruction i = THIS_INSTRUCTION(L);
  int count = count_varargs(L->ci), wanted = GETARG_B(i) - 1;
  StkId base, end;
  if (wanted == LUA_MULTRET) {
    luaD_checkstack(L, count);
  }
  base = L->ci->u.l.base;
  end = move_results(L, base + GETARG_A(i), base - count, count, wanted);
  if (wanted == LUA_MULTRET) L->top = end;
}

/* If `op` and the call after it are `select(n, ...)` for a fixed number of results, does both without copying the rest.
   A loop over the arguments would otherwise take time with the square of their number. */
INLINE int select_in_place(lua_State *L, StkId base, const Op *op) {
  const Op *call = op + 1;
  StkId callee = (StkId)((char *)base + call->a), selector = callee + 1;
  int count, selected;
  if (op->b || call->b || op->a != call->a + OFFSET(2) || !ttislcf(callee) || fvalue(callee) != luaB_select) return 0;
  count = count_varargs(L->ci);
  if (call->c == 2 && asks_for_count(selector)) {
    setivalue(callee, count);
    return 1;
  }
  selected = count_selected(selector, count);
  if (selected < 0 || call->c == 0) return 0;
  move_results(L, callee, base - selected, selected, call->c - 1);
  return 1;
}
