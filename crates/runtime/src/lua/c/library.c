/* The usual cases of the library's busiest functions, without the checks of Lua's API. The speed patch has each function
   try these first. They leave the same objects on the stack, so the collector keeps its pace. */

/* `setmetatable(table, metatable)` for a table that has none. */
INLINE int set_first_metatable(lua_State *L) {
  StkId first = L->ci->func + 1;
  Table *table, *metatable;
  if (L->top != first + 2 || !ttistable(first) || !ttistable(first + 1) || hvalue(first)->metatable) return 0;
  table = hvalue(first);
  table->metatable = metatable = hvalue(first + 1);
  luaC_objbarrier(L, table, metatable);
  luaC_checkfinalizer(L, obj2gco(table), metatable);
  L->top--;
  return 1;
}

/* `table.insert(list, value)` for a list with no metatable and room in its array. */
INLINE int append_in_place(lua_State *L) {
  StkId first = L->ci->func + 1;
  Table *list;
  lua_Unsigned length;
  if (L->top != first + 2 || !ttistable(first) || hvalue(first)->metatable) return 0;
  list = hvalue(first);
  if (list->sizearray == 0 || !ttisnil(&list->array[list->sizearray - 1])) return 0;
  length = luaH_getn(list);
  setivalue(L->top, (lua_Integer)length + 1);
  setobj2t(L, &list->array[length], first + 1);
  luaC_barrierback(L, list, first + 1);
  return 1;
}

/* Has the function that `table.sort` was given compare two values, which are counted back from the top. */
INLINE int ask_order(lua_State *L, int a, int b) {
  StkId call = L->top;
  setobj2s(L, call, L->ci->func + 2);
  setobj2s(L, call + 1, call + a);
  setobj2s(L, call + 2, call + b);
  L->top += 3;
  luaD_callnoyield(L, call, 1);
  L->top--;
  return !l_isfalse(L->top);
}
