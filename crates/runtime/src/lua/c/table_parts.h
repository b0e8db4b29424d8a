/* Making, growing, measuring and freeing a table's array and nodes. Their sizes and order stay those of stock Lua.

   A constructor's small table is one block: the table, its nodes, and then its array. Blocks have no header, so when
   such a table grows, each part can be resized or freed as if it had been a block of its own. */

#define JOINED_NODES IN_WHOLE_GRAINS(sizeof(Table))
#define joined_array(nodes) (JOINED_NODES + IN_WHOLE_GRAINS((nodes) * sizeof(Node)))
#define joined_size(elements, nodes) (joined_array(nodes) + (elements) * sizeof(TValue))
/* Lua's count of bytes leaves this out, as it does for separate parts. It is 0 with 64-bit pointers. */
#define joined_padding(nodes) (joined_array(nodes) - sizeof(Table) - (nodes) * sizeof(Node))
#define MOST_JOINED_FIELDS 8
#define MOST_JOINED_ELEMENTS 12
CHECK(is_small_block(joined_size(MOST_JOINED_ELEMENTS, MOST_JOINED_FIELDS)));

/* `luaH_resize` would also guard against errors, which takes longer than all this. */
OUT_OF_LINE void make_table_in_parts(lua_State *L, StkId to, unsigned int elements, unsigned int fields) {
  Table *table = luaH_new(L);
  sethvalue(L, to, table);
  if (elements) setarrayvector(L, table, elements);
  if (fields) setnodevector(L, table, fields);
  charge(L, PARTS_BYTES(elements, allocsizenode(table)));
}

#define can_join(L, elements, fields) \
  (G(L)->hosting.ledger && (fields) <= MOST_JOINED_FIELDS && (elements) <= MOST_JOINED_ELEMENTS)

static const lu_byte log_of_nodes[MOST_JOINED_FIELDS + 1] = {0, 0, 1, 2, 2, 3, 3, 3, 3};
#define nodes_for(fields) ((size_t)((fields) > 0) << log_of_nodes[fields])

/* Makes an empty table of a new block of `joined_size`. */
INLINE Table *fill_table(lua_State *L, Table *table, unsigned int elements, unsigned int fields) {
  global_State *g = G(L);
  size_t nodes = nodes_for(fields), n;
  g->GCdebt -= joined_padding(nodes);
  charge(L, TABLE_BYTES + PARTS_BYTES(elements, nodes));
  table->next = g->allgc;
  table->tt = LUA_TTABLE;
  table->marked = luaC_white(g) | JOINED_BIT;
  table->flags = cast_byte(~0);
  table->lsizenode = log_of_nodes[fields];
  table->sizearray = elements;
  table->array = elements ? (TValue *)((char *)table + joined_array(nodes)) : NULL;
  table->node = nodes ? (Node *)((char *)table + JOINED_NODES) : (Node *)dummynode;
  table->lastfree = nodes ? table->node + nodes : NULL;
  table->metatable = NULL;
  table->serial = next_serial(L, SERIAL_TABLE);
  g->allgc = obj2gco(table);
  for (n = 0; n < nodes; n++) {
    Node *node = (Node *)((char *)table + JOINED_NODES) + n;
    setnilvalue(gval(node));
    setnilvalue(wgkey(node));
    gnext(node) = 0;
  }
  for (n = 0; n < elements; n++) setnilvalue(&table->array[n]);
  return table;
}

INLINE void make_joined_table(lua_State *L, StkId to, unsigned int elements, unsigned int fields) {
  Table *table = fill_table(L, cw_allocate(L, LUA_TTABLE, joined_size(elements, nodes_for(fields))), elements, fields);
  sethvalue(L, to, table);
}

/* What a constructor starts with. The commonest sizes are spelled out, so that their sums and loops fold away. */
INLINE void make_table(lua_State *L, StkId to, unsigned int elements, unsigned int fields) {
  if (UNLIKELY(!can_join(L, elements, fields))) make_table_in_parts(L, to, elements, fields);
  else if (fields == 0) make_joined_table(L, to, elements, 0);
  else if (elements > 0) make_joined_table(L, to, elements, fields);
  else if (fields == 1) make_joined_table(L, to, 0, 1);
  else if (fields == 2) make_joined_table(L, to, 0, 2);
  else if (fields <= 4) make_joined_table(L, to, 0, 4);
  else make_joined_table(L, to, 0, 8);
}

INLINE void cw_free_joined_table(global_State *g, Table *table) {
  size_t nodes = allocsizenode(table);
  g->GCdebt += joined_padding(nodes);
  free_small_block(g, table, joined_size(table->sizearray, nodes));
}

/* Makes room for the next item of a full list that has no nodes, and gives whether that is the case. `rehash` would
   count its way to the same size: the next power of two. */
static int cw_lengthen_list(lua_State *L, Table *list, const TValue *key) {
  unsigned int n, old = list->sizearray, size;
  TValue *array;
  if (!isdummy(list) || !ttisinteger(key) || ivalue(key) != (lua_Integer)old + 1 || old >= 1 << 24) return 0;
  for (n = 0; n < old; n++)
    if (ttisnil(&list->array[n])) return 0;
  size = 1u << luaO_ceillog2(old + 1);
  if (is_small_block(size * sizeof(TValue))) {
    array = cw_allocate(L, 0, size * sizeof(TValue));
    for (n = 0; n < old; n++) setobj(L, &array[n], &list->array[n]);
    cw_free(L, list->array, old * sizeof(TValue));
  } else {
    array = luaM_reallocv(L, list->array, old, size, sizeof(TValue));
  }
  for (n = old; n < size; n++) setnilvalue(&array[n]);
  list->marked &= ~JOINED_BIT;
  list->array = array;
  list->sizearray = size;
  charge(L, PARTS_BYTES(size - old, 0));
  return 1;
}

/* The place for a key that is moving to a table's new nodes, and so need not be looked for. */
INLINE TValue *rehome(lua_State *L, Table *table, const TValue *key) {
  Node *home;
  if (!ttisshrstring(key)) return luaH_set(L, table, key);
  home = hashstr(table, tsvalue(key));
  if (!ttisnil(gkey(home))) return luaH_newkey(L, table, key);
  setnodekey(L, &home->i_key, key);
  return gval(home);
}

/* `rehash` for a table that is to have no integer key, which spares it the census of those. Gives whether that is so. */
static int cw_widen_record(lua_State *L, Table *record, const TValue *key) {
  Node *old = record->node;
  int n, nodes = allocsizenode(record), keys = 1;
  if (record->sizearray > 0 || ttisinteger(key)) return 0;
  for (n = 0; n < nodes; n++) {
    if (ttisnil(gval(&old[n]))) continue;
    if (ttisinteger(gkey(&old[n]))) return 0;
    keys++;
  }
  record->marked &= ~JOINED_BIT;
  setnodevector(L, record, keys);
  for (n = nodes - 1; n >= 0; n--)
    if (!ttisnil(gval(&old[n]))) setobjt2t(L, rehome(L, record, gkey(&old[n])), gval(&old[n]));
  if (nodes > 0) luaM_freearray(L, old, nodes);
  if (sizenode(record) > nodes) charge(L, PARTS_BYTES(0, sizenode(record) - nodes));
  return 1;
}

/* `#` for an array of 2^n elements that ends in nil. These are the very probes of Lua's binary search, as with holes
   other probes would give another answer. */
INLINE unsigned int cw_border(const TValue *array, unsigned int size) {
  const TValue *at = array;
#define PROBE(half) if (!ttisnil(at + (half) - 1)) at += (half)
#define LEVEL(size) case size: PROBE((size) / 2); FALL_THROUGH;
  for (; size > 4096; size /= 2) PROBE(size / 2);
  switch (size) {
    LEVEL(4096) LEVEL(2048) LEVEL(1024) LEVEL(512) LEVEL(256) LEVEL(128) LEVEL(64) LEVEL(32) LEVEL(16) LEVEL(8) LEVEL(4) LEVEL(2)
    default: break;
  }
#undef LEVEL
#undef PROBE
  return (unsigned int)(at - array);
}
