/* What the patched Lua sources need from us. The files in patches/ show where each is called. */

#include <stddef.h>

#ifdef CW_ASSERTIONS
#include <assert.h>
#define lua_assert(condition) assert(condition)
#endif

#include "abi.h" /* the build script writes it from src/abi.rs */
#include "lua.h"

/* A static assertion. MSVC has `_Static_assert` only on request. */
#define CHECK(condition) extern char check_has_failed[(condition) ? 1 : -1]

#if defined(__GNUC__)
#define LIKELY(x) __builtin_expect(!!(x), 1)
#define UNLIKELY(x) __builtin_expect(!!(x), 0)
#define THREAD_LOCAL __thread
#define PREFETCH(address) __builtin_prefetch(address)
#define FALL_THROUGH __attribute__((fallthrough))
#define INLINE static inline __attribute__((always_inline))
#define OUT_OF_LINE static __attribute__((noinline))
#else
#define LIKELY(x) (x)
#define UNLIKELY(x) (x)
#define THREAD_LOCAL __declspec(thread)
#define PREFETCH(address) (void)0
#define FALL_THROUGH (void)0
#define INLINE static __forceinline
#define OUT_OF_LINE static __declspec(noinline)
#endif

/* What stands in for an object's address: see SERIAL_STEP. */
typedef unsigned long long Serial;
#define next_serial(L, kind) (++G(L)->hosting.counts[kind] * SERIAL_STEP + (kind))
/* The high bits of a table's serial say which code made it (lineage.c). */
#define table_serial(table) ((table)->serial & (((Serial)1 << LINEAGE_SHIFT) - 1))

/* For `stock_execute`, in place of the opcode of the one instruction that it is to run. */
#define EVERY_INSTRUCTION (-1)

#include "account.h"

struct Proto;

/* Part of every global state. Mirrored in layout.rs. */
typedef struct Hosting {
  const volatile unsigned char *stop; /* another thread sets it to end the running code, or to sample it */
  void (*on_stop)(lua_State *L, int out_of_memory);
  void (*on_first_run)(lua_State *L, Serial proto, int pc);
  void (*on_load)(lua_State *L, struct Proto *chunk);
  unsigned int (*on_made)(lua_State *L, unsigned int lineage, Serial proto, int pc, int is_first);
  void *(*lend_ops)(lua_State *L, struct Proto *proto); /* if set, ops are not in the heap: see lasting_ops.rs */
  Serial young; /* the first serial of the tables made in this frame */
  unsigned int variables; /* the lineage of the stores to globals and upvalues */
  int top_locals; /* 0, or the registry's index of a list for `keep_top_locals` */
  unsigned char compiles; /* NEVER_COMPILE, COMPILE_WHEN_HOT or COMPILE_AT_ONCE */
  unsigned char use_stock_loop; /* for tests, which compare our loop with Lua's. Set it before any code runs */
  unsigned char has_marks; /* whether a debugger has marked ops, and so must hear of each function that starts */
  unsigned char is_disturbed; /* compiled code must leave, as what it takes for granted has changed. It lasts for the frame */
  unsigned int steps; /* the turns of loops and the returns that have run, which measure work for the clock */
  Serial counts[SERIAL_KINDS];
  Account account;
  struct Ledger *ledger; /* the heap's lists of free blocks, if they may be used directly (allocate.h) */
} Hosting;

/* In an object's `marked`: the host has its address (probe.c). */
#define FOUND_BIT 0x10
/* Likewise: it is a string buffer's box (collector.c). */
#define BOX_BIT 0x40
/* Likewise: it is a table in one block with its parts (table_parts.h). */
#define JOINED_BIT 0x20

/* In marks.rs. They are reached only where the host has set a mark, SAMPLE_BIT or FOUND_BIT. */
void cw_on_mark(lua_State *L, int mark);
void cw_on_start(lua_State *L, struct Proto *proto);
void cw_on_sample(lua_State *L);
void cw_on_free(lua_State *L);

/* A state keeps at hand the name of each basic type, and after those these, which the library looks up. */
enum { NAME_TOSTRING = LUA_NUMTAGS, NAME_TOSTRING_METHOD, NAME_PAIRS, NAME_IPAIRS, NAME_METATABLE, NAME_COUNT };

/* Heads one of Lua's library functions that we have a quicker version of. */
#define STOCK(name) static int name(lua_State *L); OUT_OF_LINE int stock_##name(lua_State *L)

#include "lfunc.h"
#include "lstate.h"

#ifdef __wasm__
/* A web page has no second thread to watch the time, so every so many polls the host is called to look
   in. It gives the number of polls until the next time. */
int cw_look_in(void);
static int polls_left;
#define must_stop(L) ((void)(UNLIKELY(--polls_left < 0) && (polls_left = cw_look_in())), *G(L)->hosting.stop)
#define poll_soon() (polls_left = 0)
#else
#define must_stop(L) (*G(L)->hosting.stop)
#define poll_soon() (void)0
#endif
#define poll_stop(L) (UNLIKELY(must_stop(L)) ? cw_poll(L) : (void)0)
#define is_stopping(L) UNLIKELY(must_stop(L) & ~SAMPLE_BIT)
#define poll_sample(L) (UNLIKELY(*G(L)->hosting.stop & SAMPLE_BIT) ? cw_on_sample(L) : (void)0)

void cw_poll(lua_State *L);
static l_noret cw_out_of_memory(lua_State *L);
static void cw_init_hosting(lua_State *L);
static void *cw_resize_buffer(lua_State *L, lua_Alloc alloc, void *heap, void *block, size_t old,
                              size_t size);
static TString *cw_new_long_string(lua_State *L, size_t length);
static void cw_free_long_string(lua_State *L, TString *string);
static Serial cw_cell_serial(lua_State *L);
static Serial cw_identity(const TValue *object);
static void cw_push_address(lua_State *L, const char *kind, int index);
static void cw_bury_key(Node *node);
static TValue *cw_revive_key(lua_State *L, Table *table, Node *node, const TValue *key);
void cw_collect_if_due(lua_State *L);
static void begin_watching(lua_State *L);
static int cw_collect_garbage(lua_State *L, int request, int number);
static void cw_collect_as_last_resort(lua_State *L);
static void cw_keep_finalizable(global_State *g);
static void cw_clear_leftovers(lua_State *thread);
static int cw_mark_box(lua_State *L, GCObject *object, Table *metatable);
static void cw_free_box(lua_State *L, Udata *userdata);
static void cw_search(lua_State *L);
INLINE void *cw_allocate(lua_State *L, size_t kind, size_t size);
INLINE void cw_free(lua_State *L, void *block, size_t size);
static void cw_end_cycle(global_State *g);
INLINE void cw_free_joined_table(global_State *g, Table *table);
static int cw_lengthen_list(lua_State *L, Table *list, const TValue *key);
static int cw_widen_record(lua_State *L, Table *record, const TValue *key);
INLINE unsigned int cw_border(const TValue *array, unsigned int size);
static int cw_is_variable(CallInfo *ci, int n);
static void cw_free_ops(lua_State *L, Proto *proto);
static void keep_top_locals(lua_State *L, const Proto *proto, int pc);
INLINE int begin_call(lua_State *L, StkId callee, int wanted);
INLINE int set_first_metatable(lua_State *L);
static void cw_init_names(lua_State *L);
static void cw_init_characters(lua_State *L);
INLINE int is_integer_argument(lua_State *L, int n, lua_Integer *out);
INLINE int is_number_argument(lua_State *L, int n, lua_Number *out);
static int convert_whole_number(lua_State *L, StkId number);
INLINE int join_briefly(lua_State *L, int count);
INLINE int ask_order(lua_State *L, int a, int b);
INLINE Node *home_of(const Table *table, const TValue *key);
