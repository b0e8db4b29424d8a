/* Numbers that owe nothing to the C library, the locale or the processor. The `cw_` functions are in
   src/lua/numbers. Of <math.h> only `sqrt`, `fabs` and `copysign` remain, which are exact. */

#include <math.h>
#include <stdarg.h>
#include <string.h>

#define TWO_TO_52 4503599627370496.0

typedef union { lua_Number number; unsigned long long bits; } FloatBits;

/* A cart can print the sign of a NaN, and processors differ on it. This is x86's rule: the first
   operand that is a NaN, or else a new negative one. */
OUT_OF_LINE lua_Number nan_from(lua_Number a, lua_Number b) {
  FloatBits nan;
  nan.bits = 0xFFF8000000000000ull;
  if (a != a || b != b) nan.number = a != a ? a : b;
  nan.bits |= 1ull << 51;
  return nan.number;
}

#if defined(__x86_64__) && defined(__GNUC__) && !defined(CW_SWITCH_DISPATCH)
/* Here the rule costs nothing, so long as the compiler cannot swap the operands. */
#define OPERATION(name, sign, instruction) \
  INLINE lua_Number name(lua_Number a, lua_Number b) { __asm__(instruction " %1, %0" : "+x"(a) : "xm"(b)); return a; }
INLINE lua_Number float_root(lua_Number x) { return sqrt(x); }
#else
#define OPERATION(name, sign, instruction)                 \
  INLINE lua_Number name(lua_Number a, lua_Number b) {     \
    lua_Number result = a sign b;                          \
    return LIKELY(result == result) ? result : nan_from(a, b); \
  }
INLINE lua_Number float_root(lua_Number x) { return LIKELY(x >= 0) ? sqrt(x) : nan_from(x, x); }
#endif
OPERATION(float_add, +, "addsd")
OPERATION(float_subtract, -, "subsd")
OPERATION(float_multiply, *, "mulsd")
OPERATION(float_divide, /, "divsd")

/* For |x| below 2^52. */
INLINE lua_Integer floor_to_integer(lua_Number x) {
  lua_Integer whole = (lua_Integer)x;
  return whole - (cast_num(whole) > x);
}

INLINE lua_Number float_floor(lua_Number x) {
  return LIKELY(fabs(x) < TWO_TO_52) ? copysign(cast_num(floor_to_integer(x)), x) : x;
}

INLINE lua_Number float_ceiling(lua_Number x) { return -float_floor(-x); }

double cw_sin(double), cw_cos(double), cw_tan(double), cw_asin(double), cw_acos(double), cw_atan2(double, double);
double cw_sinh(double), cw_cosh(double), cw_tanh(double), cw_exp(double), cw_pow(double, double);
double cw_log(double), cw_log2(double), cw_log10(double);
double cw_fmod(double, double), cw_frexp(double, int *), cw_ldexp(double, int);
double cw_parse_float(const char *text, char **end);
int cw_format(char *out, size_t size, const char *form, long long integer, double number, const char *string);

/* Both logarithms may be NaNs, of which qemu's x86 picks another than a real one. */
INLINE lua_Number log_in_base(lua_Number x, lua_Number base) {
  lua_Number above = cw_log(x), below = cw_log(base), result = above / below;
  return LIKELY(result == result) ? result : nan_from(above, below);
}

#define sin cw_sin
#define cos cw_cos
#define tan cw_tan
#define asin cw_asin
#define acos cw_acos
#define atan2 cw_atan2
#define sinh cw_sinh
#define cosh cw_cosh
#define tanh cw_tanh
#define exp cw_exp
#define pow cw_pow
#define log cw_log
#define log2 cw_log2
#define log10 cw_log10
#define fmod cw_fmod
#define frexp cw_frexp
#define ldexp cw_ldexp
#define floor float_floor
#define ceil float_ceiling
#define sqrt float_root

/* `snprintf`, for a form that ends in its one conversion. */
static int format_item(char *out, size_t size, const char *form, ...) {
  const char *letter = form + strlen(form) - 1, *string = NULL;
  long long integer = 0;
  double number = 0;
  va_list item;
  va_start(item, form);
  switch (*letter | 32) {
    case 's': string = va_arg(item, const char *); break;
    case 'a': case 'e': case 'f': case 'g': number = va_arg(item, double); break;
    default: integer = letter[-1] == 'l' ? va_arg(item, long long) : va_arg(item, int);
  }
  va_end(item);
  return cw_format(out, size, form, integer, number, string);
}

#undef luai_numadd
#undef luai_numsub
#undef luai_nummul
#undef luai_numdiv
#undef l_sprintf
#undef lua_str2number
#undef lua_getlocaledecpoint
#define luai_numadd(L, a, b) float_add(a, b)
#define luai_numsub(L, a, b) float_subtract(a, b)
#define luai_nummul(L, a, b) float_multiply(a, b)
#define luai_numdiv(L, a, b) float_divide(a, b)
#define l_sprintf format_item
#define lua_str2number cw_parse_float
#define lua_getlocaledecpoint() '.'
