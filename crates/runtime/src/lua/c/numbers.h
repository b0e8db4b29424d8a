/* Quicker ways to the very results that Lua's own routines give. */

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

/* `fmod` does long division. With a whole divisor the product and the difference below are exact. */
INLINE lua_Number float_modulo(lua_Number a, lua_Number b) {
  lua_Number size = fabs(a), rest = -1;
  if (size < b) return a * b < 0 ? a + b : a;
  if (b >= 1 && b < TWO_TO_52 && size < TWO_TO_52 && cast_num((lua_Integer)b) == b)
    rest = size - cast_num((lua_Integer)(size / b)) * b;
  rest = LIKELY(rest >= 0) ? copysign(rest, a) : fmod(a, b);
  return rest * b < 0 ? rest + b : rest;
}

/* A product and a square root are correctly rounded, as `pow` is. */
INLINE lua_Number float_power(lua_Number a, lua_Number b) {
  return b == 2 ? float_multiply(a, a) : b == 0.5 && a > 0 ? sqrt(a) : pow(a, b);
}

/* Effects ask for the same few hundred angles at every pixel, so recent answers are kept. */
typedef struct { lua_Number angle, answer; } Remembered[1024];

INLINE lua_Number remembered(Remembered memory, lua_Number (*function)(lua_Number), lua_Number angle) {
  FloatBits key;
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
