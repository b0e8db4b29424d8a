/* Quicker ways to the very results that the C library gives. */

#define TWO_TO_52 4503599627370496.0

INLINE int as_float(const TValue *value, lua_Number *out) {
  if (ttisfloat(value)) *out = fltvalue(value);
  else if (ttisinteger(value)) *out = cast_num(ivalue(value));
  else return 0;
  return 1;
}

/* Fails for an integer that a float cannot hold, as comparisons must be exact. */
INLINE int as_exact_float(const TValue *value, lua_Number *out) {
  return as_float(value, out) && (ttisfloat(value) || fabs(*out) < TWO_TO_52);
}

/* Fails for a float with a fraction, which then takes Lua's own path to its error. */
INLINE int as_integer(const TValue *value, lua_Integer *out) {
  if (LIKELY(ttisinteger(value))) {
    *out = ivalue(value);
    return 1;
  }
  if (!ttisfloat(value) || !(fabs(fltvalue(value)) < TWO_TO_52)) return 0;
  *out = (lua_Integer)fltvalue(value);
  return cast_num(*out) == fltvalue(value);
}

/* For |x| below 2^52. */
INLINE lua_Integer floor_to_integer(lua_Number x) {
  lua_Integer whole = (lua_Integer)x;
  return whole - (cast_num(whole) > x);
}

INLINE lua_Number float_floor(lua_Number x) {
  return LIKELY(fabs(x) < TWO_TO_52) ? copysign(cast_num(floor_to_integer(x)), x) : x;
}

/* `fmod` works bit by bit. With a whole divisor the product and the difference below are exact. */
INLINE lua_Number float_modulo(lua_Number a, lua_Number b) {
  lua_Number size = fabs(a), rest = -1;
  if (b >= 1 && b < TWO_TO_52 && size < TWO_TO_52 && cast_num((lua_Integer)b) == b)
    rest = size - cast_num((lua_Integer)(size / b)) * b;
  else if (size < b)
    rest = size;
  rest = LIKELY(rest >= 0) ? copysign(rest, a) : fmod(a, b);
  return rest * b < 0 ? rest + b : rest;
}

/* The square of a value that fits a single-precision float is exact. */
INLINE lua_Number float_power(lua_Number a, lua_Number b) {
  return b == 2 && (lua_Number)(float)a == a ? a * a : pow(a, b);
}

/* Both need b > 0. */
INLINE lua_Integer integer_modulo(lua_Integer a, lua_Integer b) {
  lua_Integer rest = a % b;
  return rest < 0 ? rest + b : rest;
}

INLINE lua_Integer integer_divide(lua_Integer a, lua_Integer b) { return a / b - (a % b < 0); }
