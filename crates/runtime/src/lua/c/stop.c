/* Ending a cart's code from outside. The flag is polled at every call and backward jump, and in
   the library's long loops. It stays set, so a cart that catches the error with `pcall` is
   stopped again at once. */

static const unsigned char never_stop = 0;

static void cw_init_hosting(lua_State *L) {
  Hosting unhosted = {&never_stop, NULL, NULL, NULL, NULL, NULL, 0, 0, 0, NEVER_COMPILE, 0, 0, 0, 0, {0}, {0}, NULL};
  G(L)->hosting = unhosted;
  L->serial = SERIAL_THREAD;
}

/* Thrown as a memory error, for which Lua allocates nothing and runs no message handler. */
static l_noret unwind(lua_State *L, int out_of_memory) {
  if (G(L)->hosting.on_stop) G(L)->hosting.on_stop(L, out_of_memory);
  luaD_throw(L, LUA_ERRMEM);
}

l_noret cw_stop(lua_State *L) { unwind(L, 0); }

void cw_poll(lua_State *L) {
  poll_sample(L);
  if (*G(L)->hosting.stop & ~SAMPLE_BIT) cw_stop(L);
}

static l_noret cw_out_of_memory(lua_State *L) { unwind(L, 1); }

/* String buffers bypass Lua's own allocation, which collects garbage before it gives up. */
static void *cw_resize_buffer(lua_State *L, lua_Alloc alloc, void *heap, void *block, size_t old,
                              size_t size) {
  void *resized = alloc(heap, block, old, size);
  if (size > 1 << 20) poll_soon(); /* filling it takes long, and polls nothing */
  if (resized != NULL || size == 0) return resized;
  luaC_fullgc(L, 1);
  resized = alloc(heap, block, old, size);
  if (resized != NULL) return resized;
  cw_collect_as_last_resort(L);
  /* In a test script, dead buffers wait for their finalizers, which neither of those runs. */
  if (G(L)->gcrunning && !ACCOUNT(L).is_cart) luaC_fullgc(L, 0);
  resized = alloc(heap, block, old, size);
  if (resized == NULL) cw_out_of_memory(L);
  return resized;
}
