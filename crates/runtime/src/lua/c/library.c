/* The usual cases of the busiest functions of the base and table libraries, without the checks of Lua's API. Every other
   case goes to Lua's own function, which the library patch has renamed to `stock_`, and so does every error. */

/* Of the C function that is running. */
#define FIRST_ARGUMENT(L) ((L)->ci->func + 1)

/* For a state that is being opened. A string that is not new is a reserved word or a repeat, and so is fixed already. */
static TString *kept_for_good(lua_State *L, TString *string) {
  if (G(L)->allgc == obj2gco(string)) luaC_fix(L, obj2gco(string));
  return string;
}

static void cw_init_names(lua_State *L) {
  static const char *const others[] = {"tostring", "__tostring", "__pairs", "__ipairs", "__metatable"};
  int n;
  for (n = 0; n < NAME_COUNT; n++)
    G(L)->names[n] = kept_for_good(L, luaS_new(L, n < LUA_NUMTAGS ? ttypename(n) : others[n - LUA_NUMTAGS]));
}

INLINE int lacks_field(lua_State *L, const Table *metatable, int name) {
  return metatable == NULL || ttisnil(find_field(metatable, G(L)->names[name]));
}

INLINE int give_integer(lua_State *L, lua_Integer value) {
  setivalue(L->top, value);
  L->top++;
  return 1;
}

INLINE int give_string(lua_State *L, TString *string) {
  setsvalue2s(L, L->top, string);
  L->top++;
  return 1;
}

/* The heads of `luaL_checkinteger` and `luaL_checknumber`, which serve all the other functions. */
INLINE int is_integer_argument(lua_State *L, int n, lua_Integer *out) {
  return n > 0 && L->ci->func + n < L->top && as_integer(L->ci->func + n, out);
}

INLINE int is_number_argument(lua_State *L, int n, lua_Number *out) {
  return n > 0 && L->ci->func + n < L->top && as_float(L->ci->func + n, out);
}

static int luaB_type(lua_State *L) {
  StkId first = FIRST_ARGUMENT(L);
  return first < L->top ? give_string(L, G(L)->names[ttnov(first)]) : stock_luaB_type(L);
}

/* How many of the last of `count` values `select` gives for a number, or -1 if it may fail. */
INLINE int count_selected(const TValue *selector, int count) {
  if (!ttisinteger(selector) || ivalue(selector) < 1) return -1;
  return ivalue(selector) > count ? 0 : count - (int)ivalue(selector) + 1;
}

INLINE int asks_for_count(const TValue *selector) { return ttisshrstring(selector) && *svalue(selector) == '#'; }

static int luaB_select(lua_State *L) {
  StkId first = FIRST_ARGUMENT(L);
  int count = cast_int(L->top - first) - 1, selected;
  if (count < 0) return stock_luaB_select(L);
  if (asks_for_count(first)) return give_integer(L, count);
  selected = count_selected(first, count);
  return selected >= 0 ? selected : stock_luaB_select(L);
}

/* Gives what a generic `for` starts with, unless the metamethod `name` has a say. */
INLINE int begin_traversal(lua_State *L, int name, lua_CFunction iterator) {
  StkId first = FIRST_ARGUMENT(L), results = L->top;
  if (first == results || !ttistable(first) || !lacks_field(L, hvalue(first)->metatable, name)) return 0;
  setfvalue(results, iterator);
  setobj2s(L, results + 1, first);
  if (iterator == ipairsaux) setivalue(results + 2, 0)
  else setnilvalue(results + 2);
  L->top += 3;
  return 1;
}

static int luaB_pairs(lua_State *L) { return begin_traversal(L, NAME_PAIRS, luaB_next) ? 3 : stock_luaB_pairs(L); }
static int luaB_ipairs(lua_State *L) { return begin_traversal(L, NAME_IPAIRS, ipairsaux) ? 3 : stock_luaB_ipairs(L); }

static int luaB_getmetatable(lua_State *L) {
  StkId first = FIRST_ARGUMENT(L);
  Table *metatable = first < L->top && ttistable(first) ? hvalue(first)->metatable : NULL;
  if (metatable == NULL || !lacks_field(L, metatable, NAME_METATABLE)) return stock_luaB_getmetatable(L);
  sethvalue(L, L->top, metatable);
  L->top++;
  return 1;
}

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

/* The first argument, if it is a table with no metatable. */
INLINE Table *plain_list(lua_State *L) {
  StkId first = FIRST_ARGUMENT(L);
  return first < L->top && ttistable(first) && hvalue(first)->metatable == NULL ? hvalue(first) : NULL;
}

/* For a list with room in its array. */
static int tinsert(lua_State *L) {
  StkId first = FIRST_ARGUMENT(L), value = L->top - 1;
  Table *list = plain_list(L);
  lua_Integer length, place;
  if (list == NULL) return stock_tinsert(L);
  length = (lua_Integer)luaH_getn(list);
  place = length + 1;
  if (length >= list->sizearray) return stock_tinsert(L);
  if (value != first + 1) {
    if (value != first + 2 || !as_integer(first + 1, &place) || place < 1 || place > length + 1) return stock_tinsert(L);
    if (place <= length) memmove(list->array + place, list->array + place - 1, (size_t)(length + 1 - place) * sizeof(TValue));
  }
  setobj2t(L, &list->array[place - 1], value);
  luaC_barrierback(L, list, value);
  return 0;
}

/* For a list that is all in its array. */
static int tremove(lua_State *L) {
  StkId second = FIRST_ARGUMENT(L) + 1;
  Table *list = plain_list(L);
  lua_Integer length, place;
  if (list == NULL) return stock_tremove(L);
  place = length = (lua_Integer)luaH_getn(list);
  if (second < L->top && !as_integer(second, &place)) return stock_tremove(L);
  if (length > list->sizearray || place < 1 || place > length) return stock_tremove(L);
  setobj2s(L, L->top, &list->array[place - 1]);
  L->top++;
  if (place < length) memmove(list->array + place - 1, list->array + place, (size_t)(length - place) * sizeof(TValue));
  setnilvalue(&list->array[length - 1]);
  return 1;
}

/* For a whole list that fits the slots which every C function has. */
static int unpack(lua_State *L) {
  Table *list = plain_list(L);
  lua_Unsigned length, n;
  if (list == NULL || L->top != FIRST_ARGUMENT(L) + 1) return stock_unpack(L);
  length = luaH_getn(list);
  if (length > list->sizearray || length > LUA_MINSTACK) return stock_unpack(L);
  for (n = 0; n < length; n++) setobj2s(L, L->top + n, &list->array[n]);
  L->top += length;
  return (int)length;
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
