/* What the dispatch loop does not do in place. Nearly all is left to Lua's own code: to the routine
   behind the instruction where there is one, and else to Lua's loop, run for that one instruction.

   Each function expects `savedpc` just past its instruction, and may move the stack. */

#define THIS_INSTRUCTION(L) ((L)->ci->u.l.savedpc[-1])

static TValue *operand(lua_State *L, int field) {
  return ISK(field) ? &ci_func(L->ci)->p->k[INDEXK(field)] : L->ci->u.l.base + field;
}

/* This and the next two take long on a long string, and code without a loop or a call polls nowhere else. */
OUT_OF_LINE void general_arithmetic(lua_State *L) {
  Instruction i = THIS_INSTRUCTION(L);
  OpCode code = GET_OPCODE(i);
  TValue *left = operand(L, GETARG_B(i));
  TValue *right = code >= OP_UNM ? left : operand(L, GETARG_C(i));
  poll_stop(L);
  luaO_arith(L, LUA_OPADD + (code - OP_ADD), left, right, operand(L, GETARG_A(i)));
}

OUT_OF_LINE int general_compare(lua_State *L) {
  Instruction i = THIS_INSTRUCTION(L);
  TValue *left = operand(L, GETARG_B(i)), *right = operand(L, GETARG_C(i));
  poll_stop(L);
  return GET_OPCODE(i) == OP_EQ   ? luaV_equalobj(L, left, right)
         : GET_OPCODE(i) == OP_LT ? luaV_lessthan(L, left, right)
                                  : luaV_lessequal(L, left, right);
}

OUT_OF_LINE void concatenate(lua_State *L) {
  poll_stop(L);
  stock_execute(L, OP_CONCAT);
}

/* `slot` is what a look-up of `key` has found, and holds nil. Most such stores are those of constructors. */
OUT_OF_LINE void store_new_key(lua_State *L, const TValue *table, const TValue *key, const TValue *value, TValue *slot) {
  if (ttisshrstring(key) && store_plainly(L, hvalue(table), key, value)) return;
  luaV_finishset(L, table, (TValue *)key, (TValue *)value, slot);
}

/* With a constant opcode, the compiler reduces `stock_execute` to that opcode's case. */
#define BY_LUA(name, opcode) OUT_OF_LINE void name(lua_State *L) { stock_execute(L, opcode); }

BY_LUA(set_list, OP_SETLIST)
BY_LUA(make_closure, OP_CLOSURE)
BY_LUA(tail_call, OP_TAILCALL)
BY_LUA(any_instruction, GET_OPCODE(THIS_INSTRUCTION(L)))

/* The collector's step after the instruction has put a new object in its register, the highest in use. */
OUT_OF_LINE void collect_after(lua_State *L) {
  collect_below(L, L->ci->u.l.base + GETARG_A(THIS_INSTRUCTION(L)) + 1)
}

OUT_OF_LINE void new_table(lua_State *L) {
  Instruction i = THIS_INSTRUCTION(L);
  make_table(L, operand(L, GETARG_A(i)), luaO_fb2int(GETARG_B(i)), luaO_fb2int(GETARG_C(i)));
  collect_after(L);
}

/* Moves `count` results down to `to`, as `wanted` values. Returns the end of them. */
INLINE StkId move_results(lua_State *L, StkId to, const TValue *from, int count, int wanted) {
  int n;
  if (wanted == LUA_MULTRET) wanted = count;
  for (n = 0; n < wanted; n++) setobj(L, to + n, n < count ? from + n : luaO_nilobject);
  return to + wanted;
}

/* A step of a generic `for` over `next` or `ipairs`, without a call. Gives 1 if the loop goes on, 0 if it has
   ended, and -1 if the iterator must really be called. */
INLINE int step_in_place(lua_State *L, StkId iterator, Op *op) {
  StkId state = iterator + 1, control = iterator + 2, key = iterator + 3;
  Table *table;
  if (!ttislcf(iterator) || !ttistable(state) || op->c > 2 || L->hookmask) return -1;
  table = hvalue(state);
  if (fvalue(iterator) == luaB_next) {
    unsigned int place = place_after(table, control, (unsigned int)op->x.integer);
    if (UNLIKELY(place == UNKNOWN_PLACE)) return -1;
    if (!next_entry(L, table, place, key, &op->x.integer)) return 0;
    setobj(L, control, key);
    return 1;
  }
  if (fvalue(iterator) == ipairsaux && ttisinteger(control)) {
    lua_Integer index = intop(+, ivalue(control), 1);
    const TValue *element = find_element(table, index);
    if (ttisnil(element)) return table->metatable ? -1 : 0;
    chgivalue(control, index);
    setivalue(key, index);
    setobj(L, key + 1, element);
    return 1;
  }
  return -1;
}
