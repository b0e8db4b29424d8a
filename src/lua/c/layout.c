/* What layout.rs needs to check its mirrors of Lua's structures, and the internals that Rust calls. */

const size_t cw_layout[] = {
    offsetof(lua_State, top),   offsetof(lua_State, ci),     sizeof(TValue),
    sizeof(Node),               sizeof(UTString),            offsetof(Table, serial),
    offsetof(LClosure, upvals), offsetof(CClosure, upvalue), offsetof(UpVal, u),
    offsetof(Proto, source),    sizeof(Upvaldesc),           sizeof(Hosting),
    sizeof(LocVar),
};

Hosting *cw_hosting(lua_State *L) { return &G(L)->hosting; }

Serial cw_serial(const TValue *object) { return cw_identity(object); }

/* The global `name`, if a look-up runs no metamethod. Otherwise NULL. */
const TValue *cw_plain_global(lua_State *L, const TString *name) {
  const Table *globals = hvalue(find_element(hvalue(&G(L)->l_registry), LUA_RIDX_GLOBALS));
  const TValue *found = find_field(globals, name);
  return ttisnil(found) && globals->metatable ? NULL : found;
}
