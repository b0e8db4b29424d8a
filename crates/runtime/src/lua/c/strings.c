/* The usual cases of making and reading strings. As in library.c, all the rest goes to Lua's own functions. */

static void cw_init_characters(lua_State *L) {
  int code;
  for (code = 0; code <= UCHAR_MAX; code++) {
    char byte = (char)code;
    G(L)->characters[code] = kept_for_good(L, luaS_newlstr(L, &byte, 1));
  }
}

INLINE TString *character(lua_State *L, char byte) { return G(L)->characters[uchar(byte)]; }

/* What `string:name` finds, or NULL if that takes more than a look in the string library. */
INLINE const TValue *find_string_method(lua_State *L, const TString *name) {
  const Table *metatable = G(L)->mt[LUA_TSTRING];
  const TValue *methods = metatable ? find_field(metatable, G(L)->tmname[TM_INDEX]) : luaO_nilobject, *found;
  if (!ttistable(methods)) return NULL;
  found = find_field(hvalue(methods), name);
  return ttisnil(found) ? NULL : found;
}

/* Whether the arguments are a string and two positions that both name its byte `*at`, counted from 0. */
INLINE int names_one_byte(lua_State *L, int may_lack_second, size_t *at) {
  StkId string = FIRST_ARGUMENT(L);
  lua_Integer from, to;
  if (L->top < string + 2 || !ttisstring(string) || !as_integer(string + 1, &from)) return 0;
  if (L->top == string + 2 ? !may_lack_second : !as_integer(string + 2, &to) || to != from) return 0;
  *at = (size_t)from - 1;
  return l_castS2U(from) - 1 < vslen(string);
}

static int str_byte(lua_State *L) {
  size_t at;
  return names_one_byte(L, 1, &at) ? give_integer(L, uchar(svalue(FIRST_ARGUMENT(L))[at])) : stock_str_byte(L);
}

static int str_sub(lua_State *L) {
  size_t at;
  return names_one_byte(L, 0, &at) ? give_string(L, character(L, svalue(FIRST_ARGUMENT(L))[at])) : stock_str_sub(L);
}

static int str_char(lua_State *L) {
  StkId first = FIRST_ARGUMENT(L);
  lua_Integer code;
  if (L->top != first + 1 || !as_integer(first, &code) || l_castS2U(code) > UCHAR_MAX) return stock_str_char(L);
  return give_string(L, character(L, (char)code));
}

/* The number that nothing but digits spell. Negative for any other text or base, or if it has wrapped round to that. */
lua_Integer cw_read_digits(const TString *text, lua_Unsigned base) {
  const char *next = getstr(text), *end = next + text->shrlen;
  lua_Unsigned sum = 0;
  if (base - 2 > 34 || next == end) return -1;
  for (; next < end; next++) {
    /* Written for no branch on whether it is a letter, which in packed data is anyone's guess. */
    unsigned int byte = uchar(*next), digit = (byte & 31) - 16 + (byte >> 6) * 25;
    if (!lislalnum(byte) || byte == '_' || digit >= base) return -1;
    sum = sum * base + digit;
  }
  return l_castU2S(sum);
}

static int luaB_tonumber(lua_State *L) {
  StkId first = FIRST_ARGUMENT(L);
  int has_base = L->top == first + 2 && ttisshrstring(first) && ttisinteger(first + 1);
  lua_Integer number = has_base ? cw_read_digits(tsvalue(first), l_castS2U(ivalue(first + 1))) : -1;
  return number >= 0 ? give_integer(L, number) : stock_luaB_tonumber(L);
}

/* The longest integer has a sign and 19 digits. */
#define MOST_DIGITS 20

/* These two write backwards from `end`, and give the start. */
INLINE char *write_digits(char *end, lua_Unsigned rest, const unsigned int base, const char *digits) {
  do *--end = digits[rest % base];
  while ((rest /= base) != 0);
  return end;
}

static char *write_integer(char *end, lua_Integer value) {
  end = write_digits(end, value < 0 ? 0 - l_castS2U(value) : l_castS2U(value), 10, "0123456789");
  if (value < 0) *--end = '-';
  return end;
}

/* The head of `luaO_tostring`, for an integer or a float that prints as one with ".0". */
static int convert_whole_number(lua_State *L, StkId number) {
  char text[MOST_DIGITS + 2], *end = text + MOST_DIGITS, *start;
  lua_Integer whole;
  if (!as_integer(number, &whole)) return 0;
  start = write_integer(end, whole);
  if (ttisfloat(number)) {
    if (fabs(fltvalue(number)) >= 1e14 || (whole == 0 && signbit(fltvalue(number)))) return 0;
    *end++ = '.';
    *end++ = '0';
  }
  setsvalue2s(L, number, luaS_newlstr(L, start, (size_t)(end - start)));
  return 1;
}

/* The head of `luaV_concat`, for strings and integers that make a short string. No string is made of each integer. */
INLINE int join_briefly(lua_State *L, int count) {
  char text[MOST_DIGITS + LUAI_MAXSHORTLEN], *end = text + sizeof text, *start = end;
  const char *limit = text + MOST_DIGITS;
  StkId first = L->top - count, part;
  for (part = L->top - 1; part >= first; part--) {
    if (ttisshrstring(part)) {
      int length = tsvalue(part)->shrlen;
      if (length > start - limit) return 0;
      while (length > 0) *--start = svalue(part)[--length];
    } else if (!ttisinteger(part) || (start = write_integer(start, ivalue(part))) < limit) {
      return 0;
    }
  }
  setsvalue2s(L, first, luaS_newlstr(L, start, (size_t)(end - start)));
  L->top = first + 1;
  return 1;
}

/* Whether `tostring` runs no metamethod for a string or a number. */
INLINE int has_plain_text(lua_State *L, const TValue *value) {
  return (ttisstring(value) || ttisnumber(value)) && lacks_field(L, G(L)->mt[ttnov(value)], NAME_TOSTRING_METHOD);
}

static int luaB_tostring(lua_State *L) {
  StkId first = FIRST_ARGUMENT(L);
  if (first == L->top || !has_plain_text(L, first)) return stock_luaB_tostring(L);
  setobj2s(L, L->top, first);
  L->top++;
  if (ttisnumber(first)) {
    luaO_tostring(L, L->top - 1);
    luaC_checkGC(L);
  }
  return 1;
}

/* Pushes what the global `tostring` makes of the first argument, as `print` and `trace` need. */
void cw_push_text(lua_State *L) {
  const TValue *function = find_field(hvalue(cw_globals(L)), G(L)->names[NAME_TOSTRING]);
  StkId first = FIRST_ARGUMENT(L);
  int is_unseen = !L->hookmask && L->nCcalls + 1 < LUAI_MAXCCALLS;
  if (is_unseen && ttislcf(function) && fvalue(function) == luaB_tostring && first < L->top && has_plain_text(L, first)) {
    luaB_tostring(L);
    return;
  }
  lua_getglobal(L, "tostring");
  lua_pushvalue(L, 1);
  lua_call(L, 1, 1);
}

/* For a brief result whose items are like `%s`, `%d`, `%3d` and `%02x`. */
static int str_format(lua_State *L) {
  char text[256], *out = text;
  StkId value = FIRST_ARGUMENT(L);
  const char *form, *end;
  if (value == L->top || !ttisstring(value)) return stock_str_format(L);
  for (form = svalue(value), end = form + vslen(value); form < end; form++) {
    char digits[MOST_DIGITS], *item_end = digits + MOST_DIGITS, *item, padding = ' ';
    int width = 0;
    lua_Integer integer;
    /* No item is longer than a short string. */
    if (out > text + sizeof text - LUAI_MAXSHORTLEN) return stock_str_format(L);
    if (*form != '%' || *++form == '%') {
      *out++ = *form;
      continue;
    }
    if (++value == L->top) return stock_str_format(L);
    if (*form == 's' && ttisshrstring(value) && has_plain_text(L, value)) {
      item = svalue(value);
      item_end = item + tsvalue(value)->shrlen;
    } else if (*form == 's' && ttisinteger(value) && has_plain_text(L, value)) {
      item = write_integer(item_end, ivalue(value));
    } else {
      if (*form == '0') padding = *form++;
      if (is_within(*form, '1', '9')) width = *form++ - '0';
      if (!as_integer(value, &integer)) return stock_str_format(L);
      if (*form == 'd' || *form == 'i') item = write_integer(item_end, integer);
      else if (*form == 'x') item = write_digits(item_end, l_castS2U(integer), 16, "0123456789abcdef");
      else if (*form == 'X') item = write_digits(item_end, l_castS2U(integer), 16, "0123456789ABCDEF");
      else return stock_str_format(L);
      width -= (int)(item_end - item);
      if (padding == '0' && *item == '-') *out++ = *item++;
      for (; width > 0; width--) *out++ = padding;
    }
    while (item < item_end) *out++ = *item++;
  }
  lua_pushlstring(L, text, (size_t)(out - text));
  return 1;
}

/* For the test that holds each of these functions to Lua's own. */
#define PAIR(name) {#name, name, stock_##name}
const struct { const char *name; lua_CFunction ours, stock; } cw_library_pairs[] = {
    PAIR(luaB_type),     PAIR(luaB_select),   PAIR(luaB_pairs), PAIR(luaB_ipairs), PAIR(luaB_getmetatable),
    PAIR(luaB_tonumber), PAIR(luaB_tostring), PAIR(tinsert),    PAIR(tremove),     PAIR(unpack),
    PAIR(str_byte),      PAIR(str_sub),       PAIR(str_char),   PAIR(str_format),  {NULL, NULL, NULL},
};
