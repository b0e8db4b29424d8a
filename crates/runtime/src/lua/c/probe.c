/* What looking into a running cart needs that Lua's API lacks. None of it allocates or runs code. */

void cw_set_mark(Proto *proto, int pc, int mark) {
  Op *op = proto->ops + pc;
  /* Compiled code would not stop at a mark. A function's marks are set in order. */
  proto->has_marks = mark || (pc > 0 && proto->has_marks);
  if (mark) proto->heat = 0;
  op->kind = (unsigned short)(KIND_OF(op) | mark << MARK_SHIFT);
}

int cw_has_run(const Proto *proto, int pc) { return proto->ops && KIND_OF(proto->ops + pc) != DO_UNDECODED; }

/* Each object that the collector has not given up. What those refer to is intact. */
#define EACH_OBJECT(object)                                                                        \
  GCObject *const lists[] = {G(L)->allgc, G(L)->finobj, G(L)->tobefnz, obj2gco(G(L)->mainthread)}; \
  GCObject *object;                                                                                \
  int list;                                                                                        \
  for (list = 0; list < 4; list++)                                                                 \
    for (object = lists[list]; object != NULL; object = object->next)                              \
      if (!isdead(G(L), object))

void cw_each_started_proto(lua_State *L, void (*visit)(lua_State *, Proto *)) {
  EACH_OBJECT(object) if (object->tt == LUA_TPROTO && gco2p(object)->ops) visit(L, gco2p(object));
}

/* The serial of a table, function or coroutine, which is then in `value`. Otherwise 0. */
static Serial serial_of(GCObject *object, TValue *value) {
  int type = novariant(object->tt);
  if (type != LUA_TTABLE && type != LUA_TFUNCTION && type != LUA_TTHREAD) return 0;
  val_(value).gc = object;
  settt_(value, ctb(object->tt));
  return cw_identity(value);
}

/* Finds the newest object with this serial. `cw_on_free` is called when it is freed. */
int cw_find(lua_State *L, Serial serial, TValue *found) {
  EACH_OBJECT(object) if (serial_of(object, found) == serial) {
    object->marked |= FOUND_BIT;
    return 1;
  }
  return 0;
}

int cw_is_dead(lua_State *L, const TValue *object) { return isdead(G(L), gcvalue(object)); }

static Serial mix(Serial sum, const TValue *value) {
  Serial bits = ttisnil(value) ? 0 : ttisboolean(value) ? (Serial)bvalue(value)
              : ttisnumber(value) ? (Serial)val_(value).i : (size_t)val_(value).p;
  sum = (sum ^ bits) * 0x9E3779B97F4A7C15ull + (Serial)rttype(value);
  return sum ^ sum >> 29;
}

static Serial contents(GCObject *object) {
  Serial sum = (size_t)object;
  size_t n;
  if (object->tt == LUA_TTABLE) {
    const Table *table = gco2t(object);
    sum = sum * 31 + (size_t)table->metatable;
    for (n = 0; n < table->sizearray; n++) sum = mix(sum, table->array + n);
    for (n = 0; n < (size_t)sizenode(table); n++)
      if (!ttisnil(gval(gnode(table, n)))) sum = mix(mix(sum, gkey(gnode(table, n))), gval(gnode(table, n)));
  } else if (object->tt == LUA_TLCL) {
    const LClosure *closure = gco2lcl(object);
    for (n = 0; n < closure->nupvalues; n++) if (closure->upvals[n]) sum = mix(sum, closure->upvals[n]->v);
  } else if (object->tt == LUA_TCCL) {
    for (n = 0; n < gco2ccl(object)->nupvalues; n++) sum = mix(sum, gco2ccl(object)->upvalue + n);
  } else {
    lua_State *thread = gco2th(object);
    const CallInfo *ci;
    for (n = 0; thread->stack + n < thread->top; n++) sum = mix(sum, thread->stack + n);
    for (ci = thread->ci; ci != NULL; ci = ci->previous) if (isLua(ci)) sum = sum * 31 + (size_t)ci->u.l.savedpc;
  }
  return sum;
}

/* A checksum of all that is in the objects that were there when the counts were `made`. */
Serial cw_fingerprint(lua_State *L, const Serial *made) {
  Serial sum = 0, serial;
  TValue value;
  EACH_OBJECT(object) if ((serial = serial_of(object, &value)))
    if (serial / SERIAL_STEP - made[serial % SERIAL_STEP] - 1 >= 1u << 28) sum += contents(object);
  return sum;
}

/* Unlike Lua's `rawequal`, it tells 1 from 1.0, which print differently. */
int cw_is_same_value(const TValue *a, const TValue *b) { return ttype(a) == ttype(b) && luaV_rawequalobj(a, b); }

const TValue *cw_raw_get(Table *table, const TValue *key) { return luaH_get(table, key); }

/* The same for a key that need not exist as a string. */
const TValue *cw_raw_field(lua_State *L, Table *table, const char *name, size_t length) {
  int is_short = length <= LUAI_MAXSHORTLEN;
  Node *node = gnode(table, is_short ? luaS_hash(name, length, G(L)->seed) & (sizenode(table) - 1) : 0);
  for (;; node += is_short ? gnext(node) : 1) {
    const TValue *key = gkey(node);
    if (!ttisnil(gval(node)) && ttisstring(key) && vslen(key) == length && memcmp(svalue(key), name, length) == 0)
      return gval(node);
    if (is_short ? gnext(node) == 0 : node == gnode(table, sizenode(table) - 1)) return luaO_nilobject;
  }
}

/* Makes upvalue `n` of a closure that has just been made the same variable as `cell`. */
void cw_share_cell(lua_State *L, LClosure *closure, int n, UpVal *cell) {
  cell->refcount++;
  luaC_upvdeccount(L, closure->upvals[n]);
  closure->upvals[n] = cell;
  if (upisopen(cell)) cell->u.open.touched = 1;
  luaC_upvalbarrier(L, cell);
}

/* One call on a coroutine's stack. Mirrored in stack.rs. */
typedef struct Call {
  lua_State *thread;
  CallInfo *info;
  const TValue *function;
  const Proto *code; /* NULL for a C function */
  ptrdiff_t base; /* where its registers begin on the stack */
  int pc;
} Call;

/* Steps from `call`, whose `info` starts as NULL, to the next call outwards. Gives 0 after the last. */
int cw_outer_call(Call *call) {
  lua_State *thread = call->thread;
  CallInfo *ci = call->info = call->info ? call->info->previous : thread->ci;
  if (ci == &thread->base_ci) return 0;
  call->function = thread->status == LUA_YIELD && ci == thread->ci ? restorestack(thread, ci->extra) : ci->func;
  call->code = isLua(ci) ? ci_func(ci)->p : NULL;
  call->base = isLua(ci) ? ci->u.l.base - thread->stack : 0;
  call->pc = !isLua(ci) ? -1 : currentpc(ci) < 0 ? 0 : currentpc(ci);
  return 1;
}

TValue *cw_register(const Call *call, int n) { return call->thread->stack + call->base + n; }

void cw_set_pc(const Call *call, int pc) { call->info->u.l.savedpc = ci_func(call->info)->p->code + pc + 1; }

/* What the caller knows the function as, or NULL. */
const char *cw_call_name(const Call *call) {
  const char *name = NULL;
  return getfuncname(call->thread, call->info, &name) ? name : NULL;
}

lua_State *cw_main_thread(lua_State *L) { return G(L)->mainthread; }

/* The coroutine that `thread` is running, or whose error it is passing on. Otherwise NULL. */
lua_State *cw_resumed(lua_State *thread) {
  CallInfo *ci = thread->ci;
  const TValue *resumed;
  /* A message handler may lie on top. */
  if (thread->status == LUA_OK && !isLua(ci) && ci->previous && ttisCclosure(ci->previous->func)) ci = ci->previous;
  if (ttisCclosure(ci->func) && clCvalue(ci->func)->f == luaB_auxwrap) resumed = clCvalue(ci->func)->upvalue;
  else if (ttislcf(ci->func) && fvalue(ci->func) == luaB_coresume && ci->func + 1 < thread->top) resumed = ci->func + 1;
  else return NULL;
  return ttisthread(resumed) && thvalue(resumed)->status != LUA_YIELD ? thvalue(resumed) : NULL;
}
