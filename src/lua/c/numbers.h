/* Quicker ways to the very results that the C library gives. */

#define TWO_TO_52 4503599627370496.0

INLINE int as_float(const TValue *value, lua_Number *out) {
  if (LIKELY(ttisfloat(value))) *out = fltvalue(value);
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

/* What rounding took from `square`, which is x * x (Dekker's exact product). */
INLINE lua_Number square_error(lua_Number x, lua_Number square) {
  lua_Number spread = x * 134217729.0, high = spread - (spread - x), low = x - high;
  return (high * high - square) + 2 * high * low + low * low;
}

/* 0.45 of the gap between the positive `x` and the float below it. */
INLINE lua_Number clear_margin(lua_Number x) {
  union { lua_Number number; unsigned long long bits; } below;
  below.number = x;
  below.bits--;
  return 0.45 * (x - below.number);
}

/* `pow` is slow, and errs by at most 0.52 of the gap between two floats. So if the true square or root
   is within 0.45 of a gap of a float, `pow` must give that float, and need not be called. */
INLINE lua_Number float_power(lua_Number a, lua_Number b) {
  if (b == 2 && fabs(a) < 1e30 && fabs(a) > 1e-30) {
    lua_Number square = a * a;
    if (fabs(square_error(a, square)) < clear_margin(square)) return square;
  } else if (b == 0.5 && a < 1e30 && a > 1e-30) {
    lua_Number root = sqrt(a), square = root * root;
    if (fabs(a - square - square_error(root, square)) < 2 * root * clear_margin(root)) return root;
  }
  return pow(a, b);
}

/* Effects ask for the same few hundred angles at every pixel, so recent answers are kept. */
typedef struct { lua_Number angle, answer; } Remembered[1024];

INLINE lua_Number remembered(Remembered memory, lua_Number (*function)(lua_Number), lua_Number angle) {
  union { lua_Number number; unsigned long long bits; } key;
  unsigned int at;
  if (UNLIKELY(angle == 0)) return function(angle); /* the memory starts as zeros */
  key.number = angle;
  at = (unsigned int)((key.bits ^ key.bits >> 32) * 0x9E3779B97F4A7C15ull >> 54);
  if (memory[at].angle != angle) {
    memory[at].answer = function(angle);
    memory[at].angle = angle;
  }
  return memory[at].answer;
}

static THREAD_LOCAL Remembered sines, cosines;
#define sine(angle) remembered(sines, sin, angle)
#define cosine(angle) remembered(cosines, cos, angle)

/* Both need b > 0. */
INLINE lua_Integer integer_modulo(lua_Integer a, lua_Integer b) {
  lua_Integer rest = a % b;
  return rest < 0 ? rest + b : rest;
}

INLINE lua_Integer integer_divide(lua_Integer a, lua_Integer b) { return a / b - (a % b < 0); }

INLINE lua_Integer shift_left(lua_Integer a, lua_Integer b) {
  return LIKELY(l_castS2U(b) < 64) ? intop(<<, a, b) : luaV_shiftl(a, b);
}

INLINE lua_Integer shift_right(lua_Integer a, lua_Integer b) {
  return LIKELY(l_castS2U(b) < 64) ? intop(>>, a, b) : luaV_shiftl(a, intop(-, 0, b));
}
