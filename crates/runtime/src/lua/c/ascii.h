/* Letters, their order and their classes are ASCII's, whatever the process's locale. A window
   system or a program that embeds us may set one, and frames must not depend on it. */

#include <ctype.h>
#include <string.h>

#include "lctype.h"

#undef isalnum
#undef isalpha
#undef iscntrl
#undef isdigit
#undef isgraph
#undef islower
#undef ispunct
#undef isspace
#undef isupper
#undef isxdigit
#undef tolower
#undef toupper

INLINE int is_within(int c, int first, int last) { return c >= first && c <= last; }
INLINE int is_letter(int c) { return is_within(c | 32, 'a', 'z'); }
INLINE int is_letter_or_digit(int c) { return is_letter(c) || is_within(c, '0', '9'); }
INLINE int is_control(int c) { return is_within(c, 0, 31) || c == 127; }
INLINE int is_mark(int c) { return is_within(c, '!', '~') && !is_letter_or_digit(c); }
INLINE int in_lower_case(int c) { return is_letter(c) ? c | 32 : c; }
INLINE int in_upper_case(int c) { return is_letter(c) ? c & ~32 : c; }

#define isalnum(c) is_letter_or_digit(c)
#define isalpha(c) is_letter(c)
#define iscntrl(c) is_control(c)
#define isdigit(c) is_within(c, '0', '9')
#define isgraph(c) is_within(c, '!', '~')
#define islower(c) is_within(c, 'a', 'z')
#define ispunct(c) is_mark(c)
#define isspace(c) (lisspace(c) != 0)
#define isupper(c) is_within(c, 'A', 'Z')
#define isxdigit(c) (lisxdigit(c) != 0)
#define tolower(c) in_lower_case(c)
#define toupper(c) in_upper_case(c)
#define strcoll(a, b) strcmp(a, b)
