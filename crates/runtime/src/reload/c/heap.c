/* What reloading needs that Lua's API lacks. Its callers are compiled.rs and patch.rs. */

/* Collects the garbage that the cart cannot miss, then holds the collector off altogether. Until the
   thaw every object is white and none is freed, so pointers may be kept and stored freely. */
int cw_freeze(lua_State *L) {
  int was_running = G(L)->gcrunning;
  luaC_fullgc(L, 1);
  G(L)->gcrunning = 0;
  G(L)->version = NULL; /* without it Lua tries no emergency collection */
  return was_running;
}

void cw_thaw(lua_State *L, int was_running) {
  G(L)->gcrunning = was_running;
  G(L)->version = lua_version(NULL);
}

UpVal *cw_new_cell(lua_State *L, int is_top_level) {
  UpVal *cell = luaM_new(L, UpVal);
  cell->refcount = 0;
  cell->serial = is_top_level ? next_serial(L, SERIAL_TOP_CELL) : next_serial(L, SERIAL_CELL);
  cell->v = &cell->u.value;
  setnilvalue(cell->v);
  return cell;
}

/* Without a `proto`, the closure only keeps its cells alive, and cannot be called. */
LClosure *cw_new_closure(lua_State *L, Proto *proto, UpVal *const *cells, int count) {
  LClosure *closure = luaF_newLclosure(L, count);
  closure->p = proto;
  while (count--) (closure->upvals[count] = cells[count])->refcount++;
  return closure;
}

void cw_dump(lua_State *L, const Proto *proto, lua_Writer writer, void *data) {
  luaU_dump(L, proto, writer, data, 0);
}

/* Notes the chunk, name and value of each local of a top level that is about to return. Otherwise
   one that no function uses would look deleted. */
static void keep_top_locals(lua_State *L, const Proto *proto, int pc) {
  TValue list, item;
  const char *name;
  int n;
  setivalue(&item, G(L)->hosting.top_locals);
  list = *luaH_get(hvalue(&G(L)->l_registry), &item);
  for (n = 1; (name = luaF_getlocalname(proto, n, pc)) != NULL; n++) {
    lua_Integer end = luaH_getn(hvalue(&list));
    TValue *value = L->ci->u.l.base + n - 1;
    int part;
    /* The slots are made first, so that no collection comes between a string and its anchor. */
    setbvalue(&item, 0);
    for (part = 1; part <= TOP_LOCAL_ITEMS; part++) luaH_setint(L, hvalue(&list), end + part, &item);
    for (part = 1; part <= TOP_LOCAL_ITEMS; part++) {
      if (part <= 2) setsvalue(L, &item, part == 1 ? proto->source : luaS_new(L, name))
      else if (part == 3) setbvalue(&item, !ttisnil(value))
      else if (!ttisnil(value)) item = *value;
      luaH_setint(L, hvalue(&list), end + part, &item);
      luaC_barrierback(L, hvalue(&list), &item);
    }
  }
}

/* In play/trace.rs. */
void cw_on_step(lua_State *L);

/* Passes on each instruction that begins a call, stores, may make an object, or may go round a loop. */
static void trace_step(lua_State *L, lua_Debug *event) {
  const Instruction *next = L->ci->u.l.savedpc - 1;
  UNUSED(event);
  switch (GET_OPCODE(*next)) {
    case OP_SETTABLE: case OP_SETTABUP: case OP_SETUPVAL: case OP_NEWTABLE: case OP_CLOSURE: case OP_CALL:
    case OP_TAILCALL: case OP_TFORCALL: case OP_FORLOOP: case OP_JMP: case OP_TEST: case OP_EQ: case OP_LT: case OP_LE:
      break;
    default:
      if (next != ci_func(L->ci)->p->code) return;
  }
  cw_on_step(L);
}

/* Turns tracing on or off in every coroutine. Those that are made later inherit it. */
void cw_set_tracing(lua_State *L, int is_on) {
  EACH_OBJECT(object) if (object->tt == LUA_TTHREAD) lua_sethook(gco2th(object), trace_step, is_on ? LUA_MASKCOUNT : 0, 1);
}

/* For a table, function or coroutine that has just been made, and so is no key yet. */
void cw_set_serial(const TValue *object, Serial serial) {
  if (ttistable(object)) hvalue(object)->serial += serial - table_serial(hvalue(object));
  else if (ttisthread(object)) thvalue(object)->serial = serial;
  else clvalue(object)->l.serial = serial;
}

/* Gives `visit` the serial of each table, function and coroutine. That of a table comes with its lineage. */
void cw_each_serial(lua_State *L, void (*visit)(Serial, void *), void *data) {
  TValue value;
  EACH_OBJECT(object) {
    Serial serial = object->tt == LUA_TTABLE ? gco2t(object)->serial : serial_of(object, &value);
    if (serial != 0) visit(serial, data);
  }
}

/* Puts the lineage of every table, and that of the variables, through `renumber`. */
void cw_renumber_lineages(lua_State *L, unsigned int (*renumber)(unsigned int, void *), void *data) {
  EACH_OBJECT(object) if (object->tt == LUA_TTABLE) {
    Table *table = gco2t(object);
    Serial lineage = renumber((unsigned int)(table->serial >> LINEAGE_SHIFT), data);
    table->serial = table_serial(table) | lineage << LINEAGE_SHIFT;
  }
  G(L)->hosting.variables = renumber(G(L)->hosting.variables, data);
}
