/* How the handlers in execute.c reach their operands, and the next op. */

#define REGISTER(offset) ((StkId)((char *)base + (offset)))
#define CONSTANT(offset) ((const TValue *)((const char *)closure->p->k + (offset)))
#define A REGISTER(op->a)
#define B REGISTER(op->b)
#define COPY(to, from) setobj(L, to, from)

/* Lua uses `savedpc` to find the current line and to resume, so it must be set before anything that
   can fail or call. Ops and instructions are parallel arrays, so the address of one gives that of
   the other: scale it by their sizes, and shift it by `pc_bias`. */
#define SAVE() \
  (ci->u.l.savedpc = (const Instruction *)((size_t)(op + 1) / OPS_PER_INSTRUCTION + closure->p->pc_bias))
#define SAVED_OP() ((Op *)(((size_t)ci->u.l.savedpc - closure->p->pc_bias) * OPS_PER_INSTRUCTION))

/* Calls one of Lua's routines, which may fail or move the stack, but runs no Lua code. */
#define ROUTINE(call) do { SAVE(); call; base = ci->u.l.base; } while (0)
/* The same for one that may run a metamethod, an iterator or a finalizer. Those can set a hook. */
#define GENERAL(call) do { ROUTINE(call); NOTICE_HOOK(); } while (0)
/* It comes before all that an op must not do twice, as the op starts again after a sample. */
#define POLL() do { if (UNLIKELY(must_stop(L))) goto polled; } while (0)
/* Whether a hook or the host must hear of a call or a return. */
#define IS_WANTED() (L->hookmask | *G(L)->hosting.stop)

/* Lua runs a test and the jump after it as one instruction, so a hook must not see that jump. */
#define MAY_FOLLOW_TEST(kind) ((kind) == DO_UNDECODED || (kind) == DO_JUMP || (kind) == DO_JUMP_BACK_OR_CLOSE)

/* DISPATCH goes to an op's handler by way of any hook or mark, and RUN goes straight there. No op tests
   for a hook, so NOTICE_HOOK must follow whatever can set one. With computed goto it swaps in a table
   whose every label is `hooked`; or, for a hook that only counts, one whose labels count and go on. With
   a switch it puts every kind past the last case. */
#if defined(__GNUC__) && !defined(CW_SWITCH_DISPATCH)
#define AS_LABEL(name) &&do_##name,
#define AS_COUNTING_LABEL(name) &&count_##name,
#define AS_COUNTER(name)                                                                            \
  count_##name:                                                                                     \
  if (MAY_FOLLOW_TEST(DO_##name) || UNLIKELY(L->hookcount <= 1)) goto hooked;                       \
  L->hookcount--;                                                                                   \
  goto do_##name;
#define DISPATCH_STATE                                                                              \
  static const void *const counting[] = {KINDS(AS_COUNTING_LABEL) [KIND_COUNT ... MARKED_KINDS - 1] = &&hooked}; \
  static const void *const plain[] = {KINDS(AS_LABEL) [KIND_COUNT ... MARKED_KINDS - 1] = &&hooked}; \
  static const void *const with_hook[] = {[0 ... MARKED_KINDS - 1] = &&hooked};                      \
  const void *const *labels = plain
#define NOTICE_HOOK() do { if (UNLIKELY(L->hookmask)) labels = L->hookmask == LUA_MASKCOUNT ? counting : with_hook; } while (0)
#define RUN() goto *plain[KIND_OF(op)]
#define DISPATCH() goto *labels[op->kind]
#define DISPATCH_SWITCH KINDS(AS_COUNTER)
#else
#define AS_CASE(name) case DO_##name: goto do_##name;
#define DISPATCH_STATE unsigned int chosen, detour = 0
#define NOTICE_HOOK() do { if (UNLIKELY(L->hookmask)) detour = KIND_COUNT; } while (0)
#define RUN() do { chosen = KIND_OF(op); goto choose; } while (0)
#define DISPATCH() do { chosen = op->kind + detour; goto choose; } while (0)
#define DISPATCH_SWITCH choose: switch (chosen) { KINDS(AS_CASE) default: goto hooked; }
#endif
#define GO(to) do { op = (to); DISPATCH(); } while (0)
#define NEXT() GO(op + 1)

/* The same for the start of a call or of a loop's turn, which is where compiled code takes over. */
#ifdef CW_COMPILE
#define TURN(to) do { op = (to); if (UNLIKELY(closure->p->heat >= HOT)) goto hot; closure->p->heat++; DISPATCH(); } while (0)
#else
#define TURN(to) GO(to)
#endif

/* Compiled code counts the very same steps, as a cart that waits on the clock can tell. */
#define COUNT_STEP() (G(L)->hosting.steps++)
#define LOOP(to) do { COUNT_STEP(); TURN(to); } while (0)
