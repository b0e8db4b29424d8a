/* Calls of Lua functions that need none of `luaD_precall`'s care. Each gives whether it could begin the call, and expects
   the arguments to end at the top. */

/* The function of a callee for which that is so. */
INLINE Proto *plain_callee(lua_State *L, StkId callee) {
  Proto *proto = ttisLclosure(callee) ? clLvalue(callee)->p : NULL;
  if (!proto || proto->is_vararg || !CAN_CALL(L->ci->next, L->top, proto->maxstacksize)) return NULL;
  for (; UNLIKELY(L->top <= callee + proto->numparams); L->top++) setnilvalue(L->top);
  return proto;
}

INLINE void fill_frame(lua_State *L, CallInfo *ci, const Proto *proto) {
  ci->u.l.base = ci->func + 1;
  L->top = ci->top = ci->u.l.base + proto->maxstacksize;
  ci->u.l.savedpc = proto->code;
}

INLINE int begin_call(lua_State *L, StkId callee, int wanted) {
  const Proto *proto = plain_callee(L, callee);
  CallInfo *ci = L->ci->next;
  if (!proto) return 0;
  L->ci = ci;
  ci->func = callee;
  ci->nresults = (short)wanted;
  ci->callstatus = CIST_LUA;
  fill_frame(L, ci, proto);
  return 1;
}

/* The callee takes over the running call's frame. */
INLINE int begin_tail_call(lua_State *L, StkId callee) {
  const Proto *proto = plain_callee(L, callee);
  CallInfo *ci = L->ci;
  int n;
  if (!proto) return 0;
  if (ci_func(ci)->p->sizep > 0) luaF_close(L, ci->u.l.base);
  for (n = 0; n <= proto->numparams; n++) setobjs2s(L, ci->func + n, callee + n);
  ci->callstatus |= CIST_TAIL;
  fill_frame(L, ci, proto);
  return 1;
}
