/* The usual cases of taking and freeing a small block, inlined. They work on the lists of heap/mod.rs, which does all
   the rest. A state that has no `ledger` goes Lua's own way: a test script's, and one with a checked heap. */

/* These two are mirrored in heap/mod.rs. */
typedef struct Free {
  struct Free *next;
  size_t size;
} Free;

typedef struct Ledger {
  size_t freed_since_merge;
  char *fresh_start, *fresh_end;
  Free *lists[LARGEST_SMALL_BLOCK / HEAP_GRAIN + 1]; /* those of larger blocks follow */
} Ledger;

#define IN_WHOLE_GRAINS(size) (((size) + HEAP_GRAIN - 1) / HEAP_GRAIN * HEAP_GRAIN)
#define is_small_block(size) ((size_t)(size) - 1 < LARGEST_SMALL_BLOCK)

/* NULL if none is at hand. */
INLINE void *take_small_block(global_State *g, size_t size) {
  Ledger *ledger = g->hosting.ledger;
  size_t whole = IN_WHOLE_GRAINS(size);
  if (LIKELY(ledger && is_small_block(size))) {
    Free *block = ledger->lists[whole / HEAP_GRAIN];
    if (block) {
      ledger->lists[whole / HEAP_GRAIN] = block->next;
      PREFETCH(block->next); /* one that has been free for a while has left the cache */
      g->GCdebt += size;
      return block;
    }
    if ((size_t)(ledger->fresh_end - ledger->fresh_start) >= whole) {
      ledger->fresh_start += whole;
      g->GCdebt += size;
      return ledger->fresh_start - whole;
    }
  }
  return NULL;
}

/* `kind` is for Lua's allocation function, which is told what a new block is for. */
INLINE void *cw_allocate(lua_State *L, size_t kind, size_t size) {
  void *block = take_small_block(G(L), size);
  return LIKELY(block != NULL) ? block : luaM_realloc_(L, NULL, kind, size);
}

INLINE void free_small_block(global_State *g, void *block, size_t size) {
  Ledger *ledger = g->hosting.ledger;
  Free *freed = block;
  size_t whole = IN_WHOLE_GRAINS(size);
  freed->next = ledger->lists[whole / HEAP_GRAIN];
  freed->size = whole;
  ledger->lists[whole / HEAP_GRAIN] = freed;
  ledger->freed_since_merge += whole;
  g->GCdebt -= size;
}

INLINE void cw_free(lua_State *L, void *block, size_t size) {
  if (LIKELY(G(L)->hosting.ledger && is_small_block(size))) free_small_block(G(L), block, size);
  else if (block != NULL) luaM_realloc_(L, block, size, 0);
}

/* In heap/mod.rs. */
void cw_tidy_heap(void *heap);

/* A small heap would have its library marked again after every few hundred objects, so the collector rests for this
   much longer. Not so in a search, which passes over the whole heap for each checkpoint. */
#define EXTRA_REST (128 << 10)

static void cw_end_cycle(global_State *g) {
  if (g->hosting.ledger) cw_tidy_heap(g->ud);
  if (g->hosting.account.is_cart && !g->hosting.lend_ops) luaE_setdebt(g, g->GCdebt - EXTRA_REST);
}
