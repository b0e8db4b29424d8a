/* Noting which code makes and fills each table, for reloading. lineage.rs keeps the lists. Only a state
   that has `on_made` decodes its stores to the ops that call these, so others pay nothing. */

static unsigned int with_site(lua_State *L, unsigned int lineage, const Op *op, int is_first) {
  const Proto *proto = ci_func(L->ci)->p;
  return G(L)->hosting.on_made(L, lineage, proto->serial, (int)(op - proto->ops), is_first);
}

OUT_OF_LINE void note_table(lua_State *L, Table *table, const Op *op) {
  Serial lineage = with_site(L, (unsigned int)(table->serial >> LINEAGE_SHIFT), op, 1);
  table->serial = table_serial(table) | lineage << LINEAGE_SHIFT;
}

/* All variables share one lineage. A store joins it when it first runs, and when it finds a nil. */
OUT_OF_LINE void note_variable(lua_State *L, const Op *op, int is_first) {
  G(L)->hosting.variables = with_site(L, G(L)->hosting.variables, op, is_first);
}

/* A store shapes a table if the table was made in this frame, or lacks the field. */
INLINE void note_field(lua_State *L, const TValue *holder, Op *op) {
  if (!ttistable(holder)) return;
  if (table_serial(hvalue(holder)) - G(L)->hosting.young < (Serial)1 << CART_SERIAL_BITS ||
      ttisnil(find_field_at(hvalue(holder), op->x.name, &op->c)))
    note_table(L, hvalue(holder), op);
}

INLINE void note_global(lua_State *L, const TValue *globals, Op *op) {
  if (!ttistable(globals) || !ttisnil(find_field_at(hvalue(globals), op->x.name, &op->c))) return;
  /* The same instruction stores a field of a table that is an upvalue. */
  if (hvalue(globals) == hvalue(cw_globals(L))) note_variable(L, op, 1);
  else note_table(L, hvalue(globals), op);
}

/* Turns an op that has just been decoded into the one that also takes notes. */
static void take_notes(lua_State *L, Op *op) {
  switch (op->kind) {
    case DO_NEW_TABLE: op->kind = DO_NOTED_TABLE; return;
    case DO_SET_FIELD_R: op->kind = DO_NOTED_FIELD_R; return;
    case DO_SET_FIELD_K: op->kind = DO_NOTED_FIELD_K; return;
    case DO_SET_GLOBAL_R: op->kind = DO_NOTED_GLOBAL_R; break;
    case DO_SET_GLOBAL_K: op->kind = DO_NOTED_GLOBAL_K; break;
    case DO_SET_UPVALUE: op->kind = DO_NOTED_UPVALUE; break;
    default: return;
  }
  note_variable(L, op, 0);
}
