/* Clearing the registers that hold only leftovers, so that they keep nothing alive in a cart's eyes.

   A metamethod, a hook or a message handler is called above all of a function's registers. What the unused ones hold
   depends on which code has run there before, and whether it was compiled. */

enum { UNDECIDED, IN_USE, LEFT_OVER };

/* What is known of each register. The first instruction to mention one decides. */
typedef struct Registers {
  unsigned char use[MAXREGS + 1];
} Registers;

static void decide(Registers *registers, int first, int last, int use) {
  for (; first <= last && first <= MAXREGS; first++)
    if (registers->use[first] == UNDECIDED) registers->use[first] = (unsigned char)use;
}

/* A constant's number is above every register's. */
static void decide_operand(Registers *registers, int operand) { decide(registers, operand, operand, IN_USE); }

static void decide_by_instruction(Registers *registers, const Instruction *at) {
  OpCode code = GET_OPCODE(*at);
  int a = GETARG_A(*at), b = GETARG_B(*at), c = GETARG_C(*at);
  int last_read = a - 1, last_written = testAMode(code) ? a : a - 1; /* of the rows that start at A */
  if (getOpMode(code) == iABC) {
    if (getBMode(code) == OpArgR || getBMode(code) == OpArgK) decide_operand(registers, b);
    if (getCMode(code) == OpArgR || getCMode(code) == OpArgK) decide_operand(registers, c);
  }
  switch (code) {
    case OP_SETTABLE: case OP_SETUPVAL: case OP_TEST: last_read = a; break;
    case OP_CONCAT: decide(registers, b, c, IN_USE); break;
    case OP_LOADNIL: last_written = a + b; break;
    case OP_SELF: last_written = a + 1; break;
    case OP_VARARG: last_written = MAXREGS; break;
    case OP_CALL: case OP_TAILCALL: last_read = b ? a + b - 1 : MAXREGS; last_written = MAXREGS; break;
    case OP_RETURN: last_read = b ? a + b - 2 : MAXREGS; break;
    case OP_SETLIST: last_read = b ? a + b : MAXREGS; break;
    case OP_FORPREP: case OP_FORLOOP: case OP_TFORCALL: last_read = a + 2; last_written = MAXREGS; break;
    case OP_TFORLOOP: last_read = a + GETARG_C(at[-1]); break;
    case OP_JMP: /* into a generic `for`, whose variables are written at its foot */
      at += 1 + GETARG_sBx(*at);
      if (GET_OPCODE(*at) == OP_TFORCALL) decide(registers, GETARG_A(*at) + 3, MAXREGS, LEFT_OVER);
      break;
    default: break;
  }
  decide(registers, a, last_read, IN_USE);
  decide(registers, a, last_written, LEFT_OVER);
}

static void decide_locals(Registers *registers, const Proto *proto, int pc) {
  int n, in_scope = 0;
  for (n = 0; n < proto->sizelocvars; n++) in_scope += proto->locvars[n].startpc <= pc && pc < proto->locvars[n].endpc;
  decide(registers, 0, in_scope - 1, IN_USE);
}

/* In `a < b or c`, the way that has loaded `c` jumps over two instructions that load false and true in its place. */
static int skips_booleans(const Proto *proto, int pc) {
  const Instruction *at = proto->code + pc;
  return GET_OPCODE(at[0]) == OP_JMP && GET_OPCODE(at[1]) == OP_LOADBOOL && GETARG_C(at[1]) != 0 &&
         pc > 0 && !testTMode(GET_OPCODE(at[-1]));
}

/* A register is in use if it is a local in scope, or if it is read or becomes a local before it is written. No temporary
   outlives its statement, in which all jumps go forwards, so it is enough to read on as far as the next local. */
static void decide_from(Registers *registers, const Proto *proto, int pc) {
  int n, end = proto->sizecode;
  for (n = 0; n < proto->sizelocvars; n++)
    if (proto->locvars[n].startpc > pc && proto->locvars[n].startpc < end) end = proto->locvars[n].startpc;
  decide_locals(registers, proto, pc);
  for (; pc < end; pc += skips_booleans(proto, pc) ? 3 : 1) decide_by_instruction(registers, proto->code + pc);
  decide_locals(registers, proto, end);
}

/* `end` is where the next call's part of the stack begins. */
static void clear_leftovers_of_call(CallInfo *ci, StkId end) {
  const Proto *proto = ci_func(ci)->p;
  int n, pc = currentpc(ci) < 0 ? 0 : currentpc(ci);
  Registers registers = {{UNDECIDED}};
  if (!(ci->callstatus & CIST_HOOKED)) { /* the instruction has begun */
    switch (GET_OPCODE(proto->code[pc])) {
      case OP_CALL: case OP_TAILCALL: case OP_TFORCALL: case OP_NEWTABLE: case OP_CLOSURE: case OP_CONCAT:
        return; /* these call from just above the registers in use */
      case OP_SELF: decide_operand(&registers, GETARG_A(proto->code[pc]) + 1); break;
      default: break;
    }
  }
  decide_from(&registers, proto, pc);
  for (n = 0; n < proto->maxstacksize && ci->u.l.base + n < end; n++)
    if (registers.use[n] != IN_USE) setnilvalue(ci->u.l.base + n);
}

static void cw_clear_leftovers(lua_State *thread) {
  CallInfo *ci;
  StkId end = thread->top;
  for (ci = thread->ci; ci != NULL; ci = ci->previous) {
    if (isLua(ci)) clear_leftovers_of_call(ci, end);
    end = ci->func;
  }
}
