//! Every number on which the Rust and the C must agree.
//!
//! The build script includes this file too. It writes our own numbers to `abi.h`, from which the C takes them. Those
//! that come from Lua's headers go to `abi_checks.h`, which does not compile if one is wrong.

#![allow(dead_code, reason = "some are only for C, for the build script or for one processor")]

/// Constants, and a list of them for the build script. In C each goes by the expression after its arrow, or else by
/// its own name.
macro_rules! constants {
    ($list:ident: $($(#[$doc:meta])* $name:ident: $type:ty = $value:expr $(=> $in_c:literal)?;)*) => {
        $($(#[$doc])* pub const $name: $type = $value;)*
        pub const $list: &[(&str, i64)] = &[$(([$($in_c,)? stringify!($name)][0], $name as i64)),*];
    };
}

/// Enums, with the name that each variant has in C after the arrow.
macro_rules! enums {
    ($($(#[$meta:meta])* $enum:ident { $($name:ident $(= $value:literal)? => $in_c:ident,)* })*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        $(#[$meta])*
        pub enum $enum { $($name $(= $value)?,)* }
        impl $enum {
            pub const IN_C: &[(&str, i64)] = &[$((stringify!($in_c), Self::$name as i64)),*];
        }
    )*};
}

constants! { DEFINED:
    /// A serial is an object's number among those of its kind, times this, plus the kind. Kinds count apart, so a
    /// new function in a cart moves no table. Goldens depend on this numbering.
    SERIAL_STEP: u64 = 8;
    SERIAL_TABLE: usize = 0;
    SERIAL_FUNCTION: usize = 1;
    SERIAL_THREAD: usize = 2;
    SERIAL_PROTO: usize = 3;
    /// A local that a closure has captured.
    SERIAL_CELL: usize = 4;
    /// The same, of a chunk's top level.
    SERIAL_TOP_CELL: u64 = 5;
    SERIAL_KINDS: usize = 6;
    /// Where a cart's objects start counting, so that a larger library does not move them.
    FIRST_SERIAL: u64 = 1 << 12;
    /// A table keeps its lineage in the bits of its serial from this one up, and so is no larger for it.
    LINEAGE_SHIFT: u32 = 44;
    /// The serials of a cart's tables fit in so many bits. The host's own are further than that from any of them.
    CART_SERIAL_BITS: u32 = 40;

    /// The size of every block of the heap is a multiple of this.
    HEAP_GRAIN: usize = 16;
    /// Up to this size, the free blocks of each size have a list of their own. Above it, those of each power of two have.
    LARGEST_SMALL_BLOCK: usize = 512;

    /// In the flag that stops code, beside the reason: the profiler asks where the code is.
    SAMPLE_BIT: u8 = 0x80;
    /// `keep_top_locals` lists for each local its chunk, its name, whether it has a value, and that value.
    TOP_LOCAL_ITEMS: usize = 4;
    /// What `cw_pcall_leaf` gives, in place of a status, for a function that calls another.
    IS_NO_LEAF: i32 = -1;

    // The values of `Hosting::compiles`.
    NEVER_COMPILE: u8 = 0;
    COMPILE_WHEN_HOT: u8 = 1;
    COMPILE_AT_ONCE: u8 = 2;
    /// A function's heat counts its calls and the turns of its loops up to this. Above it, it names its compiled unit.
    HOT: u16 = 1000;
    // What `cw_run_code` gives in place of a number of results.
    LEFT_CODE: i32 = -1;
    HAS_NO_CODE: i32 = -2;
    /// What `cw_tail_call` gives if a C function has returned. `cw_call` adds the number of results to it.
    HAS_RETURNED: i32 = 1;
    /// Which of a unit's two entries is for a call that already has its frame.
    BODY_ENTRY: usize = 1;
    /// Compiled code runs only with so many slots of the stack above its registers, for the calls that it inlines.
    SPARE_SLOTS: usize = 72;
}

enums! {
    /// What the debugger has noted of an instruction. Each says all that those before it do, and 0 is no mark.
    #[repr(C)]
    Mark { Instruction = 1 => MARK_INSTRUCTION, Line => MARK_LINE, Breakpoint => MARK_BREAKPOINT, }

    /// The library's functions that compiled code knows.
    #[repr(u8)]
    Builtin {
        Floor => IS_FLOOR, Ceiling => IS_CEILING, Abs => IS_ABS, Sqrt => IS_SQRT, Sin => IS_SIN, Cos => IS_COS,
        Min => IS_MIN, Max => IS_MAX, Type => IS_TYPE, Select => IS_SELECT, Pairs => IS_PAIRS, Next => IS_NEXT,
        Ipairs => IS_IPAIRS, IpairsStep => IS_IPAIRS_STEP, SetMetatable => IS_SET_METATABLE, Insert => IS_INSERT,
        Byte => IS_BYTE, Sub => IS_SUB, Char => IS_CHAR, Length => IS_LENGTH, ToNumber => IS_TO_NUMBER, Tan => IS_TAN,
        Atan => IS_ATAN, Exp => IS_EXP, Log => IS_LOG, Pow => IS_POW, Radians => IS_RADIANS, Assert => IS_ASSERT,
        GetMetatable => IS_GET_METATABLE,
    }

    /// Lua's own, so these are checked.
    #[repr(u8)]
    Opcode {
        Move => OP_MOVE, LoadConstant => OP_LOADK, LoadWide => OP_LOADKX, LoadBoolean => OP_LOADBOOL,
        LoadNil => OP_LOADNIL, GetUpvalue => OP_GETUPVAL, GetFromUpvalue => OP_GETTABUP, Get => OP_GETTABLE,
        SetInUpvalue => OP_SETTABUP, SetUpvalue => OP_SETUPVAL, Set => OP_SETTABLE, NewTable => OP_NEWTABLE,
        GetMethod => OP_SELF, Add => OP_ADD, Subtract => OP_SUB, Multiply => OP_MUL, Modulo => OP_MOD,
        Power => OP_POW, Divide => OP_DIV, FloorDivide => OP_IDIV, BitAnd => OP_BAND, BitOr => OP_BOR,
        BitXor => OP_BXOR, ShiftLeft => OP_SHL, ShiftRight => OP_SHR, Negate => OP_UNM, BitNot => OP_BNOT,
        Not => OP_NOT, Length => OP_LEN, Concatenate => OP_CONCAT, Jump => OP_JMP, Equal => OP_EQ, Less => OP_LT,
        LessOrEqual => OP_LE, Test => OP_TEST, TestSet => OP_TESTSET, Call => OP_CALL, TailCall => OP_TAILCALL,
        Return => OP_RETURN, ForLoop => OP_FORLOOP, ForPrepare => OP_FORPREP, Iterate => OP_TFORCALL,
        IterateLoop => OP_TFORLOOP, SetList => OP_SETLIST, Closure => OP_CLOSURE, Vararg => OP_VARARG,
        ExtraArgument => OP_EXTRAARG,
    }
}

constants! { CHECKED:
    // Where an instruction's operands begin, above its opcode.
    POS_A: u32 = 6;
    POS_C: u32 = 14;
    POS_B: u32 = 23;
    /// What is added to the distance of a jump, so that it is never negative.
    JUMP_BIAS: usize = (1 << 17) - 1 => "MAXARG_sBx";
    /// From here up, operand B or C is a constant's number.
    FIRST_CONSTANT: usize = 256 => "BITRK";
    /// How many items of a constructor one instruction stores.
    LIST_BATCH: usize = 50 => "LFIELDS_PER_FLUSH";
    /// How many types there are, from nil to thread.
    BASIC_TYPES: i32 = 9 => "LUA_NUMTAGS";
}

/// The type of a value.
pub mod tag {
    constants! { CHECKED:
        COLLECTABLE: i32 = 64 => "BIT_ISCOLLECTABLE";
        NIL: i32 = 0 => "LUA_TNIL";
        BOOLEAN: i32 = 1 => "LUA_TBOOLEAN";
        LIGHT_USERDATA: i32 = 2 => "LUA_TLIGHTUSERDATA";
        FLOAT: i32 = 3 => "LUA_TNUMFLT";
        INTEGER: i32 = 3 | 16 => "LUA_TNUMINT";
        SHORT_STRING: i32 = 4 | COLLECTABLE => "ctb(LUA_TSHRSTR)";
        LONG_STRING: i32 = 4 | 16 | COLLECTABLE => "ctb(LUA_TLNGSTR)";
        TABLE: i32 = 5 | COLLECTABLE => "ctb(LUA_TTABLE)";
        CLOSURE: i32 = 6 | COLLECTABLE => "ctb(LUA_TLCL)";
        BUILTIN: i32 = 6 | 16 => "LUA_TLCF";
        C_CLOSURE: i32 = 6 | 32 | COLLECTABLE => "ctb(LUA_TCCL)";
        USERDATA: i32 = 7 | COLLECTABLE => "ctb(LUA_TUSERDATA)";
        THREAD: i32 = 8 | COLLECTABLE => "ctb(LUA_TTHREAD)";
        /// The bits that hold one of the `LUA_T` constants.
        BASIC_TYPE: i32 = 15 => "novariant(~0)";
    }
}

/// The sizes, offsets and bits that compiled code relies on. They are checked only where that code is made.
pub mod compiled {
    constants! { CHECKED:
        VALUE: i32 = 16 => "sizeof(TValue)";
        TAG: i32 = 8 => "offsetof(TValue, tt_)";
        NODE: i32 = 32 => "sizeof(Node)";
        NODE_KEY: i32 = 16 => "offsetof(Node, i_key)";
        NODE_NEXT: i32 = 28 => "offsetof(Node, i_key.nk.next)";
        STRING_HASH: i32 = 12 => "offsetof(TString, hash)";
        SHORT_LENGTH: i32 = 11 => "offsetof(TString, shrlen)";
        LONG_LENGTH: i32 = 16 => "offsetof(TString, u.lnglen)";
        STRING_BYTES: i32 = 24 => "sizeof(UTString)";
        LOG_NODES: i32 = 11 => "offsetof(Table, lsizenode)";
        ARRAY_SIZE: i32 = 12 => "offsetof(Table, sizearray)";
        ARRAY: i32 = 16 => "offsetof(Table, array)";
        NODES: i32 = 24 => "offsetof(Table, node)";
        LAST_FREE: i32 = 32 => "offsetof(Table, lastfree)";
        METATABLE: i32 = 40 => "offsetof(Table, metatable)";
        SERIAL: i32 = 56 => "offsetof(Table, serial)";
        CODE: i32 = 32 => "offsetof(LClosure, p)";
        UPVALUES: i32 = 40 => "offsetof(LClosure, upvals)";
        WHITE: i32 = 3 => "WHITEBITS";
        HEAT: i32 = 14 => "offsetof(Proto, heat)";
        MARKED: i32 = 9 => "offsetof(Table, marked)";
        BLACK: i32 = 1 << 2 => "bitmask(BLACKBIT)";
        /// A table's cache of the metamethods that it lacks.
        ABSENT_METAMETHODS: i32 = 10 => "offsetof(Table, flags)";
        /// The bit of `__eq` in it.
        EQUALITY: i32 = 1 << 5 => "1 << TM_EQ";
        INDEX_EVENT: i32 = 0 => "TM_INDEX";
        NEW_INDEX_EVENT: i32 = 1 => "TM_NEWINDEX";
        FINALIZER_EVENT: i32 = 2 => "TM_GC";
        MODE_EVENT: i32 = 3 => "TM_MODE";
        LENGTH_EVENT: i32 = 4 => "TM_LEN";
        /// Those of the other operators follow, in the order of their opcodes.
        ADD_EVENT: i32 = 6 => "TM_ADD";
        CALL_EVENT: i32 = 23 => "TM_CALL";
        MOST_C_CALLS: i32 = 200 => "LUAI_MAXCCALLS";
        /// The stack that a C function may count on, in values.
        C_FUNCTION_ROOM: i32 = 20 => "LUA_MINSTACK";

        L_TOP: i32 = 16 => "offsetof(lua_State, top)";
        L_GLOBAL: i32 = 24 => "offsetof(lua_State, l_G)";
        L_NCCALLS: i32 = 198 => "offsetof(lua_State, nCcalls)";
        L_CI: i32 = 32 => "offsetof(lua_State, ci)";
        L_STACK_LAST: i32 = 48 => "offsetof(lua_State, stack_last)";
        L_OPENUPVAL: i32 = 64 => "offsetof(lua_State, openupval)";
        L_HOOKMASK: i32 = 200 => "offsetof(lua_State, hookmask)";

        CI_FUNC: i32 = 0 => "offsetof(CallInfo, func)";
        CI_TOP: i32 = 8 => "offsetof(CallInfo, top)";
        CI_PREVIOUS: i32 = 16 => "offsetof(CallInfo, previous)";
        CI_NEXT: i32 = 24 => "offsetof(CallInfo, next)";
        CI_BASE: i32 = 32 => "offsetof(CallInfo, u.l.base)";
        CI_SAVEDPC: i32 = 40 => "offsetof(CallInfo, u.l.savedpc)";
        /// 16 bits, which `callstatus` follows.
        CI_NRESULTS: i32 = 64 => "offsetof(CallInfo, nresults)";
        /// The `callstatus` of a Lua function, as part of one 32-bit store to `nresults`.
        IS_LUA: i32 = 2 << 16 => "CIST_LUA << 8 * (offsetof(CallInfo, callstatus) - offsetof(CallInfo, nresults))";
    }
}
