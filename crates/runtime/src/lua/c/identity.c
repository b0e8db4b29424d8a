/* Identity without addresses, so that hashing, printing and key order are repeatable. */

static Serial cw_cell_serial(lua_State *L) {
  int kind = ci_func(L->ci)->p->linedefined == 0 ? SERIAL_TOP_CELL : SERIAL_CELL;
  return next_serial(L, kind);
}

/* FNV-1a. Lua's own hash skips bytes, so similar strings share it. */
static Serial string_identity(const TString *string) {
  Serial hash = 0xCBF29CE484222325ull;
  size_t at, length = tsslen(string);
  for (at = 0; at < length; at++) hash = (hash ^ cast_uchar(getstr(string)[at])) * 0x100000001B3ull;
  return hash;
}

/* A long string keeps its identity after its last byte, so that it is hashed once however many tables have it as a key. */
#define size_with_identity(length) (sizelstring(length) + sizeof(Serial))
#define kept_identity(string) (getstr(string) + (string)->u.lnglen + 1)

static TString *cw_new_long_string(lua_State *L, size_t length) {
  TString *string = createstrobj(L, length + sizeof(Serial), LUA_TLNGSTR, G(L)->seed);
  memset(getstr(string) + length, 0, 1 + sizeof(Serial));
  return string;
}

static void cw_free_long_string(lua_State *L, TString *string) {
  luaM_freemem(L, string, size_with_identity(string->u.lnglen));
}

static Serial long_string_identity(TString *string) {
  Serial identity;
  memcpy(&identity, kept_identity(string), sizeof identity);
  if (identity == 0) {
    identity = string_identity(string);
    memcpy(kept_identity(string), &identity, sizeof identity);
  }
  return identity;
}

/* Tells a collectable value from all others, and outlives it. */
static Serial cw_identity(const TValue *object) {
  switch (ttype(object)) {
    case LUA_TTABLE: return table_serial(hvalue(object));
    case LUA_TLCL:
    case LUA_TCCL: return clvalue(object)->l.serial;
    case LUA_TTHREAD: return thvalue(object)->serial;
    case LUA_TSHRSTR: return string_identity(tsvalue(object));
    case LUA_TLNGSTR: return long_string_identity(tsvalue(object));
    default: return (size_t)gcvalue(object); /* userdata, which no cart can hold */
  }
}

/* A built-in function has no object to carry a serial, so it gets one when first printed. */
static Serial builtin_serial(lua_State *L, int index) {
  Serial serial;
  index = lua_absindex(L, index);
  luaL_checkstack(L, 2, NULL);
  lua_pushvalue(L, index);
  lua_rawget(L, LUA_REGISTRYINDEX);
  serial = (Serial)lua_tointeger(L, -1);
  lua_pop(L, 1);
  if (serial == 0) {
    serial = next_serial(L, SERIAL_FUNCTION);
    lua_pushvalue(L, index);
    lua_pushinteger(L, (lua_Integer)serial);
    lua_rawset(L, LUA_REGISTRYINDEX);
  }
  return serial;
}

/* What `tostring` shows. It is as long as a real address, since carts cut them up. */
static void cw_push_address(lua_State *L, const char *kind, int index) {
  char address[20];
  const TValue *object = index2addr(L, index);
  Serial serial = ttislcf(object)               ? builtin_serial(L, index)
                  : ttislightuserdata(object) ? (size_t)pvalue(object)
                                              : cw_identity(object);
  format_item(address, sizeof address, "0x%llx", 0x550000000000ull + serial * 16);
  lua_pushfstring(L, "%s: %s", kind, address);
}

/* In stock Lua a key that is removed and added again gets its old place back only if the collector
   has not passed in between. Here it always does: a dead key leaves its identity in the unused
   payload of its nil value. So key order does not depend on the collector's pace. */
static void cw_bury_key(Node *node) {
  val_(gval(node)).i = (lua_Integer)cw_identity(gkey(node));
  setdeadvalue(wgkey(node));
}

static TValue *cw_revive_key(lua_State *L, Table *table, Node *node, const TValue *key) {
  if (!iscollectable(key)) return NULL;
  for (;; node += gnext(node)) {
    if (UNLIKELY(ttisdeadkey(gkey(node))) && (Serial)val_(gval(node)).i == cw_identity(key)) {
      setnodekey(L, &node->i_key, key);
      luaC_barrierback(L, table, key);
      return gval(node);
    }
    if (gnext(node) == 0) return NULL;
  }
}
