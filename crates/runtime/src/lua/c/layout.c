/* What layout.rs needs to check its mirrors of Lua's structures, and the internals that Rust calls. */

#include "abi_checks.h" /* the build script writes it from src/abi.rs */

const size_t cw_layout[] = {
    offsetof(lua_State, top),   offsetof(lua_State, ci),     sizeof(TValue),
    sizeof(Node),               sizeof(UTString),            offsetof(Table, serial),
    offsetof(LClosure, upvals), offsetof(CClosure, upvalue), offsetof(UpVal, u),
    offsetof(Proto, source),    sizeof(Upvaldesc),           sizeof(Hosting),
    sizeof(LocVar),             offsetof(CallInfo, u.l.savedpc),
};

Hosting *cw_hosting(lua_State *L) { return &G(L)->hosting; }

Serial cw_serial(const TValue *object) { return cw_identity(object); }

lua_Integer cw_integer_or_zero(const TValue *value) {
  lua_Integer integer;
  return tointeger(value, &integer) ? integer : 0;
}

int cw_to_number(const TValue *value, lua_Number *number) { return tonumber(value, number); }

const TValue *cw_element(Table *table, lua_Integer index) { return find_element(table, index); }

/* The global `name`, if a look-up runs no metamethod. Otherwise NULL. */
const TValue *cw_plain_global(lua_State *L, const TString *name) {
  const Table *globals = hvalue(cw_globals(L));
  const TValue *found = find_field(globals, name);
  return ttisnil(found) && globals->metatable ? NULL : found;
}

const TValue *cw_registry(lua_State *L) { return &G(L)->l_registry; }

const Table *cw_type_metatable(lua_State *L, int type) { return G(L)->mt[type]; }

/* A coroutine's live slots; the first frame's function, or the one that it will start with; and
   whether it has started. */
TValue *cw_stack(lua_State *thread, size_t *size, const TValue **body, int *started) {
  *size = thread->top - thread->stack;
  *started = thread->status != LUA_OK || thread->ci != &thread->base_ci || *size != 2;
  *body = *size >= 2 ? thread->stack + 1 : luaO_nilobject;
  return thread->stack;
}

/* Steps from `*call`, which starts as NULL, to a suspended coroutine's next call of a Lua function.
   Gives that function's slot on the stack, or 0 after the last. */
size_t cw_next_call(lua_State *thread, CallInfo **call, int *pc) {
  if (thread->status != LUA_YIELD) return 0;
  do *call = *call ? (*call)->previous : thread->ci;
  while (*call && !isLua(*call));
  if (*call == NULL) return 0;
  *pc = currentpc(*call);
  return (*call)->func - thread->stack;
}
