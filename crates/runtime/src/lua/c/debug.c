/* Which stack slots `debug.getlocal` and `debug.setlocal` may reach. */

/* Only named variables and varargs. C functions trust their own slots, and the interpreter trusts
   its temporaries and the hidden "(for ...)" variables. */
static int cw_is_variable(CallInfo *ci, int n) {
  const char *name;
  if (!isLua(ci)) return 0;
  if (n < 0) return 1;
  name = luaF_getlocalname(ci_func(ci)->p, n, currentpc(ci));
  return name != NULL && name[0] != '(';
}
