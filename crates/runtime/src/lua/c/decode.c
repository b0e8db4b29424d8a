/* Turns an instruction, the first time it runs, into an `Op` that is quick to execute: operands are
   byte offsets or pointers, and the kind says which of them are constants. Op n stands for
   instruction n, so errors, hooks and coroutines work on Lua's own bytecode. */

/* Register with register, register with constant, constant with register. */
#define THREE_WAYS(X, name) X(name##_RR) X(name##_RK) X(name##_KR)

/* Each of those for two integers, an integer and a float, a float and an integer, and two floats. An
   op changes to the kind for the types that it meets. */
#define FOUR_TYPES(X, name) X(name##_II) X(name##_IF) X(name##_FI) X(name##_FF)
#define TYPED(X, name) FOUR_TYPES(X, name##_RR) FOUR_TYPES(X, name##_RK) FOUR_TYPES(X, name##_KR)

#define KINDS(X)                                                                                  \
  X(UNDECODED) X(MOVE) X(LOAD_CONSTANT) X(LOAD_WIDE_CONSTANT) X(LOAD_BOOLEAN) X(LOAD_NIL)         \
  X(GET_UPVALUE) X(SET_UPVALUE) X(GET_GLOBAL) X(GET_FIELD) X(GET_ELEMENT) X(GET_KEYED) X(GET_ANY) \
  X(GET_OUTER_KEYED) X(GET_METHOD) X(SET_GLOBAL_R) X(SET_GLOBAL_K) X(SET_FIELD_R) X(SET_FIELD_K)  \
  THREE_WAYS(X, SET_KEYED) X(SET_ANY) X(NEW_TABLE) X(SET_LIST)                                    \
  TYPED(X, ADD) TYPED(X, SUB) TYPED(X, MUL) TYPED(X, MOD) TYPED(X, POW) TYPED(X, DIV)             \
  TYPED(X, IDIV) TYPED(X, LT) TYPED(X, LE) THREE_WAYS(X, BAND) THREE_WAYS(X, BOR)                 \
  THREE_WAYS(X, BXOR) THREE_WAYS(X, SHL) THREE_WAYS(X, SHR) X(ARITHMETIC_ANY)                     \
  X(NEGATE) X(NOT) X(LENGTH) X(CONCATENATE) THREE_WAYS(X, EQ) X(COMPARE_ANY) X(TEST) X(TEST_SET)  \
  X(JUMP) X(JUMP_BACK_OR_CLOSE) X(FOR_PREPARE) X(FOR_LOOP) X(ITERATE) X(ITERATE_LOOP)             \
  X(CALL) X(CALL_BUILTIN) X(CALL_FLOOR) X(CALL_ABS) X(CALL_SQRT) X(CALL_SIN) X(CALL_COS)          \
  X(CALL_MIN) X(CALL_MAX) X(TAIL_CALL) X(RETURN) X(RETURN_ONE) X(CLOSURE) X(VARARG)               \
  X(NOTED_TABLE) X(NOTED_FIELD_R) X(NOTED_FIELD_K) X(NOTED_GLOBAL_R) X(NOTED_GLOBAL_K) X(NOTED_UPVALUE)

#define AS_ENUM(name) DO_##name,
enum { KINDS(AS_ENUM) KIND_COUNT };

typedef struct Op {
  unsigned short kind, a, b, c;
  union {
    const TValue *constant;
    TString *name;
    struct Op *target;
    lua_Integer integer;
  } x; /* that of a call or a return is spare, and Rust keeps notes in it */
} Op;

/* Above its kind an op may have a debugger's `Mark`. The host is called before such an op runs. */
#define MARK_SHIFT 8
#define MARKED_KINDS ((MARK_BREAKPOINT + 1) << MARK_SHIFT)
#define KIND_OF(op) ((op)->kind & ((1 << MARK_SHIFT) - 1))
#define SET_KIND(op, to) ((op)->kind = (unsigned short)((op)->kind - KIND_OF(op) + (to)))
CHECK(KIND_COUNT <= 1 << MARK_SHIFT);

#define OPS_PER_INSTRUCTION (sizeof(Op) / sizeof(Instruction))
#define OFFSET(index) ((unsigned short)((index) * sizeof(TValue)))

OUT_OF_LINE void make_ops(lua_State *L, Proto *proto) {
  Op *ops;
  proto->heat = G(L)->hosting.compiles == COMPILE_AT_ONCE ? HOT : 0;
  if (G(L)->hosting.lend_ops) {
    ops = G(L)->hosting.lend_ops(L, proto);
  } else {
    L->ci->u.l.savedpc++; /* gives a memory error a line */
    ops = luaM_newvector(L, proto->sizecode, Op);
    L->ci->u.l.savedpc--;
    memset(ops, 0, proto->sizecode * sizeof(Op));
  }
  proto->ops = ops;
  proto->pc_bias = (size_t)proto->code - (size_t)ops / OPS_PER_INSTRUCTION;
  if (G(L)->hosting.has_marks) cw_on_start(L, proto);
}

static void cw_free_ops(lua_State *L, Proto *proto) {
  if (proto->ops && !G(L)->hosting.lend_ops) luaM_freearray(L, proto->ops, proto->sizecode);
}

/* Operand B or C as a field name, if it is a short constant string. */
static TString *field_name(const Proto *proto, int operand) {
  const TValue *constant = ISK(operand) ? &proto->k[INDEXK(operand)] : luaO_nilobject;
  return ttisshrstring(constant) ? tsvalue(constant) : NULL;
}

/* Picks the RR, RK or KR kind of the family that starts at `first`, or `otherwise` for two constants.
   A register operand goes to `b`, and the other operand to `x`. */
static void decode_three_ways(Op *op, const Proto *proto, int b, int c, int first, int otherwise) {
  int kinds_a_way = first >= DO_ADD_RR_II && first <= DO_LE_RR_II ? 4 : 1;
  op->kind = ISK(b) && ISK(c) ? otherwise : first + kinds_a_way * (ISK(c) ? 1 : ISK(b) ? 2 : 0);
  op->b = OFFSET(ISK(b) ? c : b);
  if (ISK(b) || ISK(c)) op->x.constant = &proto->k[INDEXK(ISK(b) ? b : c)];
  else op->x.integer = OFFSET(c);
}

/* How many ops ahead a test goes when its jump is taken. It goes straight to the target of a plain
   forward jump. A jump that closes variables or goes back has more to do, so the test goes to it. */
static unsigned short test_distance(Instruction jump) {
  int distance = GETARG_sBx(jump) + 2;
  return GETARG_A(jump) == 0 && distance >= 2 && distance <= USHRT_MAX ? distance : 1;
}

static void decode_get(Op *op, const Proto *proto, Instruction i) {
  int c = GETARG_C(i);
  op->x.name = field_name(proto, c);
  if (GET_OPCODE(i) == OP_GETTABUP) {
    op->kind = op->x.name ? DO_GET_GLOBAL : ISK(c) ? DO_GET_ANY : DO_GET_OUTER_KEYED;
    op->b = GETARG_B(i);
  } else if (GET_OPCODE(i) == OP_SELF) {
    op->kind = op->x.name ? DO_GET_METHOD : DO_GET_ANY;
  } else if (op->x.name || !ISK(c)) {
    op->kind = op->x.name ? DO_GET_FIELD : DO_GET_KEYED;
  } else if (ttisinteger(&proto->k[INDEXK(c)])) {
    op->kind = DO_GET_ELEMENT;
    op->x.integer = ivalue(&proto->k[INDEXK(c)]);
  } else {
    op->kind = DO_GET_ANY;
  }
}

static void decode_set(Op *op, const Proto *proto, Instruction i) {
  int b = GETARG_B(i), c = GETARG_C(i), global = GET_OPCODE(i) == OP_SETTABUP;
  op->x.name = field_name(proto, b);
  if (op->x.name) {
    op->kind = (global ? DO_SET_GLOBAL_R : DO_SET_FIELD_R) + (ISK(c) != 0);
    op->b = OFFSET(INDEXK(c));
    if (global) op->a = GETARG_A(i);
  } else if (global) {
    op->kind = DO_SET_ANY;
  } else {
    decode_three_ways(op, proto, b, c, DO_SET_KEYED_RR, DO_SET_ANY);
  }
}

/* The functions of `math` that have a kind of op to themselves. */
#define SHORTCUTS(X) X(FLOOR, floor) X(ABS, abs) X(SQRT, sqrt) X(SIN, sin) X(COS, cos) X(MIN, min) X(MAX, max)

/* A call is specialised on the first function that it meets. That is only a guess, so each handler
   checks its callee again. */
static int call_kind(const TValue *callee, int results) {
  lua_CFunction f = ttislcf(callee) && (results == 1 || results == LUA_MULTRET) ? fvalue(callee) : NULL;
#define AS_TEST(KIND, name) if (f == math_##name) return DO_CALL_##KIND;
  SHORTCUTS(AS_TEST)
  return ttislcf(callee) ? DO_CALL_BUILTIN : DO_CALL;
}

static void take_notes(lua_State *L, Op *op);

OUT_OF_LINE void decode(lua_State *L, const Proto *proto, Op *op) {
  int pc = (int)(op - proto->ops);
  Instruction i = proto->code[pc];
  OpCode code = GET_OPCODE(i);
  int a = GETARG_A(i), b = GETARG_B(i), c = GETARG_C(i), mark = op->kind - KIND_OF(op);
  op->a = OFFSET(a);
  op->b = getBMode(code) == OpArgU ? b : OFFSET(b);
  op->c = getCMode(code) == OpArgU ? c : OFFSET(c);
  if (getOpMode(code) == iAsBx) op->x.target = op + 1 + GETARG_sBx(i);
  switch (code) {
    case OP_MOVE: op->kind = DO_MOVE; break;
    case OP_LOADK: op->kind = DO_LOAD_CONSTANT; op->x.constant = &proto->k[GETARG_Bx(i)]; break;
    case OP_LOADKX:
      op->kind = DO_LOAD_WIDE_CONSTANT;
      op->x.constant = &proto->k[GETARG_Ax(proto->code[pc + 1])];
      break;
    case OP_LOADBOOL: op->kind = DO_LOAD_BOOLEAN; break;
    case OP_LOADNIL: op->kind = DO_LOAD_NIL; break;
    case OP_GETUPVAL: op->kind = DO_GET_UPVALUE; break;
    case OP_SETUPVAL: op->kind = DO_SET_UPVALUE; break;
    case OP_GETTABUP: case OP_GETTABLE: case OP_SELF: decode_get(op, proto, i); break;
    case OP_SETTABUP: case OP_SETTABLE: decode_set(op, proto, i); break;
    case OP_NEWTABLE: op->kind = DO_NEW_TABLE; break;
    case OP_SETLIST: op->kind = DO_SET_LIST; break;
    case OP_UNM: op->kind = DO_NEGATE; break;
    case OP_BNOT: op->kind = DO_ARITHMETIC_ANY; break;
    case OP_NOT: op->kind = DO_NOT; break;
    case OP_LEN: op->kind = DO_LENGTH; break;
    case OP_CONCAT: op->kind = DO_CONCATENATE; break;
    case OP_JMP: op->kind = a == 0 && op->x.target > op ? DO_JUMP : DO_JUMP_BACK_OR_CLOSE; break;
    case OP_EQ: case OP_LT: case OP_LE:
      decode_three_ways(op, proto, b, c, code == OP_EQ ? DO_EQ_RR : DO_LT_RR_II + 12 * (code - OP_LT), DO_COMPARE_ANY);
      op->a = a;
      op->c = test_distance(proto->code[pc + 1]);
      break;
    case OP_TEST: case OP_TESTSET:
      op->kind = code == OP_TEST ? DO_TEST : DO_TEST_SET;
      op->x.target = op + test_distance(proto->code[pc + 1]);
      break;
    case OP_CALL: op->kind = call_kind(L->ci->u.l.base + a, c - 1); break;
    case OP_TAILCALL: op->kind = DO_TAIL_CALL; break;
    case OP_RETURN:
      op->c = proto->sizep > 0; /* whether there can be variables to close */
      op->kind = b == 2 && !op->c ? DO_RETURN_ONE : DO_RETURN;
      break;
    case OP_FORPREP: op->kind = DO_FOR_PREPARE; break;
    case OP_FORLOOP: op->kind = DO_FOR_LOOP; break;
    case OP_TFORCALL: op->kind = DO_ITERATE; decode(L, proto, op + 1); break;
    case OP_TFORLOOP: op->kind = DO_ITERATE_LOOP; break;
    case OP_CLOSURE: op->kind = DO_CLOSURE; break;
    case OP_VARARG: op->kind = DO_VARARG; break;
    case OP_BAND: case OP_BOR: case OP_BXOR: case OP_SHL: case OP_SHR:
      decode_three_ways(op, proto, b, c, DO_BAND_RR + 3 * (code - OP_BAND), DO_ARITHMETIC_ANY);
      break;
    default: decode_three_ways(op, proto, b, c, DO_ADD_RR_II + 12 * (code - OP_ADD), DO_ARITHMETIC_ANY);
  }
  if (G(L)->hosting.top_locals && proto->linedefined == 0 && (code == OP_RETURN || code == OP_TAILCALL))
    keep_top_locals(L, proto, pc);
  if (G(L)->hosting.on_made) take_notes(L, op);
  op->kind |= mark;
  if (G(L)->hosting.on_first_run) G(L)->hosting.on_first_run(L, proto->serial, pc);
}
