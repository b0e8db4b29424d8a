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
  if (LIKELY(l_castS2U(index) - 1 < table->sizearray)) return &table->array[index - 1];
  return (TValue *)luaH_getint(table, index);
}

INLINE TValue *find_any(Table *table, const TValue *key) {
  lua_Integer index;
  if (LIKELY(as_integer(key, &index))) return find_element(table, index);
  if (ttisshrstring(key)) return find_field(table, tsvalue(key));
  return (TValue *)luaH_get(table, key);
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

/* `next`, which spares looking the last key up if it is still where `position` says. */
INLINE int next_entry(lua_State *L, Table *table, StkId key, lua_Integer *position) {
  unsigned int nodes = sizenode(table), at = (unsigned int)*position;
  const TValue *last = at < nodes ? gkey(gnode(table, at)) : luaO_nilobject;
  if (iscollectable(key) && rttype(last) == rttype(key) && val_(last).gc == val_(key).gc) {
    at++;
  } else {
    for (at = findindex(L, table, key); at < table->sizearray; at++) {
      if (ttisnil(&table->array[at])) continue;
      setivalue(key, at + 1);
      setobj2s(L, key + 1, &table->array[at]);
      return 1;
    }
    at -= table->sizearray;
  }
  for (; at < nodes; at++) {
    if (ttisnil(gval(gnode(table, at)))) continue;
    setobj2s(L, key, gkey(gnode(table, at)));
    setobj2s(L, key + 1, gval(gnode(table, at)));
    *position = at;
    return 1;
  }
  return 0;
}
