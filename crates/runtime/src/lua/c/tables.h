/* Table access for the interpreter, inlined. Layout and order stay those of stock Lua. */

INLINE int holds_key(const Node *node, const TString *key) {
  return LIKELY(ttisshrstring(gkey(node))) && LIKELY(tsvalue(gkey(node)) == key);
}

INLINE Node *find_node(const Table *table, const TString *key) {
  Node *node = gnode(table, key->hash & (sizenode(table) - 1));
  for (; !holds_key(node, key); node += gnext(node))
    if (gnext(node) == 0) return NULL;
  return node;
}

INLINE TValue *find_field(const Table *table, const TString *key) {
  Node *node = find_node(table, key);
  return node ? gval(node) : (TValue *)luaO_nilobject;
}

/* An instruction mostly meets tables of one shape, so it first tries where the key last was. */
INLINE TValue *find_field_at(const Table *table, const TString *key, unsigned short *hint) {
  Node *node = gnode(table, *hint & (sizenode(table) - 1));
  if (LIKELY(holds_key(node, key))) return gval(node);
  node = find_node(table, key);
  if (node == NULL) return (TValue *)luaO_nilobject;
  *hint = (unsigned short)(node - table->node);
  return gval(node);
}

INLINE TValue *find_element(Table *table, lua_Integer index) {
  Node *node;
  if (LIKELY(l_castS2U(index) - 1 < table->sizearray)) return &table->array[index - 1];
  for (node = hashint(table, index); !ttisinteger(gkey(node)) || ivalue(gkey(node)) != index; node += gnext(node))
    if (gnext(node) == 0) return (TValue *)luaO_nilobject;
  return gval(node);
}

INLINE int is_in_array(const Table *table, const TValue *slot) {
  return (size_t)slot - (size_t)table->array < table->sizearray * sizeof(TValue);
}

const TValue *cw_globals(lua_State *L) { return find_element(hvalue(&G(L)->l_registry), LUA_RIDX_GLOBALS); }

INLINE TValue *find_any(Table *table, const TValue *key) {
  lua_Integer index;
  if (LIKELY(as_integer(key, &index))) return find_element(table, index);
  if (ttisshrstring(key)) return find_field(table, tsvalue(key));
  return (TValue *)luaH_get(table, key);
}

INLINE Node *home_of(const Table *table, const TValue *key) {
  if (ttisshrstring(key)) return hashstr(table, tsvalue(key));
  return ttisinteger(key) ? hashint(table, ivalue(key)) : mainposition(table, key);
}

/* `table[key] = value` unless a metamethod or the collector has a say. Gives whether it was done. */
INLINE int store_plainly(lua_State *L, Table *table, const TValue *key, const TValue *value) {
  Node *home = ttisshrstring(key) ? hashstr(table, tsvalue(key)) : NULL;
  /* A node that has never been used starts no chain, so the key is new and belongs there. */
  int is_unused = home && ttisnil(gkey(home)) && !isdummy(table);
  TValue *slot = is_unused ? gval(home) : find_any(table, key);
  if (ttisnil(slot)) {
    if (fasttm(L, table->metatable, TM_NEWINDEX) || is_collectors_key(L, key)) return 0;
    if (is_unused) {
      setnodekey(L, &home->i_key, key);
      luaC_barrierback(L, table, key);
    } else if (slot == luaO_nilobject) {
      slot = luaH_newkey(L, table, key);
    }
    invalidateTMcache(table);
  }
  setobj(L, slot, value);
  luaC_barrierback(L, table, value);
  return 1;
}

/* Follows `__index` through plain tables, for a key that `table` lacks. NULL if that is not enough. */
INLINE const TValue *find_inherited(lua_State *L, const Table *table, const TString *key) {
  int depth;
  for (depth = 0; depth < 8; depth++) {
    const TValue *parent, *found;
    if (table->metatable == NULL) return luaO_nilobject;
    parent = find_field(table->metatable, G(L)->tmname[TM_INDEX]);
    if (!ttistable(parent)) return ttisnil(parent) ? parent : NULL;
    table = hvalue(parent);
    found = find_field(table, key);
    if (!ttisnil(found)) return found;
  }
  return NULL;
}

/* `next` visits the places of a table in order: first the array, and then the nodes. */
#define UNKNOWN_PLACE UINT_MAX

/* The place after that of `key`, which is most likely in node `hint`. A key that is not plainly
   there is left to the real `next`, so that an error comes from that function's own frame. */
INLINE unsigned int place_after(Table *table, const TValue *key, unsigned int hint) {
  const TValue *slot;
  lua_Integer whole;
  if (ttisinteger(key) && l_castS2U(ivalue(key)) - 1 < table->sizearray) return (unsigned int)ivalue(key);
  if (iscollectable(key) && hint < (unsigned int)sizenode(table)) {
    const TValue *last = gkey(gnode(table, hint));
    if (rttype(last) == rttype(key) && val_(last).gc == val_(key).gc) return table->sizearray + hint + 1;
  }
  if (ttisnil(key)) return 0;
  /* Indexing takes 1.0 for the key 1, but `next` does not. */
  if (ttisfloat(key) && luaV_tointeger(key, &whole, 0)) return UNKNOWN_PLACE;
  slot = luaH_get(table, key);
  if (slot == luaO_nilobject) return UNKNOWN_PLACE;
  return table->sizearray + (unsigned int)((const Node *)slot - table->node) + 1;
}

/* Puts the first entry from place `at` on in `key` and the slot after it, and notes its node in
   `hint`. Returns 0 if there is none. */
INLINE int next_entry(lua_State *L, Table *table, unsigned int at, StkId key, lua_Integer *hint) {
  unsigned int nodes = sizenode(table);
  for (; at < table->sizearray; at++) {
    if (ttisnil(&table->array[at])) continue;
    setivalue(key, at + 1);
    setobj2s(L, key + 1, &table->array[at]);
    return 1;
  }
  for (at -= table->sizearray; at < nodes; at++) {
    if (ttisnil(gval(gnode(table, at)))) continue;
    setobj2s(L, key, gkey(gnode(table, at)));
    setobj2s(L, key + 1, gval(gnode(table, at)));
    *hint = at;
    return 1;
  }
  return 0;
}
