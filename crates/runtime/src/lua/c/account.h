/* The account of nominal bytes that times the collections which a cart can see. collector.c explains it. */

typedef long long Bytes;

/* Mirrored in layout.rs. */
typedef struct Account {
  Bytes spent; /* on what the cart has made since its last collection */
  Bytes allowance; /* how much it may spend before the next */
  Bytes live; /* what the last one left */
  Bytes stepped; /* by `collectgarbage("step")`, since then */
  int pause, step_multiplier; /* as the cart has set them */
  unsigned int round; /* changes whenever `spent` starts afresh */
  unsigned int frame; /* changes with each frame */
  unsigned char is_cart; /* the state of a test script has Lua's collector as it is */
  unsigned char is_watched; /* the cart could notice a collection. Until then `spent` means nothing */
  unsigned char is_stopped; /* by the cart */
  unsigned char is_suspended; /* while work is done that is not the cart's own */
  unsigned char keeps_weak; /* marking keeps weak entries, cached closures and objects with finalizers */
  unsigned char is_counting; /* marking is that of `count_live` */
} Account;

#define ACCOUNT(L) (G(L)->hosting.account)

#define TABLE_BYTES 56
#define PARTS_BYTES(elements, nodes) (16 * (Bytes)(elements) + 32 * (Bytes)(nodes))
#define STRING_BYTES(length) (25 + (Bytes)(length))
#define NEW_CLOSURE_BYTES 64
#define THREAD_BYTES 1024

#define charge(L, bytes) (ACCOUNT(L).spent += (bytes))
/* The shortest strings are free, so that a fast path may keep them at hand. */
#define charge_string(L, length) charge(L, (length) > 1 ? STRING_BYTES(length) : 0)

/* `gcrunning` is off within a finalizer. */
#define is_collection_due(L)                                                                                \
  (UNLIKELY(ACCOUNT(L).is_watched) && ACCOUNT(L).spent > ACCOUNT(L).allowance && !ACCOUNT(L).is_stopped &&  \
   !ACCOUNT(L).is_suspended && G(L)->gcrunning)
#define collect_if_due(L) (is_collection_due(L) ? cw_collect_if_due(L) : (void)0)

/* Lua makes a function's last closure serve again until the collector passes, and `==` can tell. Here it serves until
   the frame has ended and so many tables have been made, which is about when that would be in a small game. */
#define CACHE_LIFE 256
#define tables_made(g) ((unsigned int)(g)->hosting.counts[SERIAL_TABLE])
#define has_cached_closure(g, proto) \
  ((proto)->cache != NULL &&         \
   ((proto)->cache_frame == (g)->hosting.account.frame || tables_made(g) - (proto)->cache_tables < CACHE_LIFE))

/* A metatable may get these keys before or after it is set, so it is the storing of one that counts as looking. */
#define is_collectors_key(L, key) \
  (ttisshrstring(key) && UNLIKELY(tsvalue(key) == G(L)->tmname[TM_MODE] || tsvalue(key) == G(L)->tmname[TM_GC]))
#define notice_key(L, key) (is_collectors_key(L, key) ? begin_watching(L) : (void)0)

/* After an instruction that has made an object, with `limit` just above the registers in use. */
#define is_either_collector_due(L) (G(L)->GCdebt > 0 || is_collection_due(L))
#define collect_below(L, limit)                 \
  if (is_either_collector_due(L)) {             \
    L->top = (limit);                           \
    collect_if_due(L);                          \
    luaC_checkGC(L);                            \
    L->top = L->ci->top;                        \
  }
