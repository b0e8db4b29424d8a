//! Each assembler against GNU objdump. `lua/oracle` checks what the code does, on the processor that it runs on.

use std::process::Command;

use super::super::ir::{Binary, Relation, Test, Unary, Width::*};
use super::Source::{Constant, Memory, Register};
use super::a64::A64;
use super::x64::X64;
use super::{Assembler, Shared};

/// The first two floats' registers.
const F0: u8 = 32;
const F1: u8 = 33;
const ORIGIN: usize = 0x1000;

/// Something of each form that an assembler has.
fn sample<A: Assembler>() -> Vec<u8> {
    let mut asm = A::new(ORIGIN, Shared::default());
    let shared = asm.write_shared(0x1234_5678_9ABC, 0x7654_3210);
    let mut bytes = asm.finish();
    let mut asm = A::new(ORIGIN + bytes.len(), shared);
    let (first, last, base) = (A::GENERAL[2], A::GENERAL[A::GENERAL.len() - 1], A::PINNED[2]);
    let high = A::FLOATS[A::FLOATS.len() - 1];
    for number in [0, -2, 0x8765_4321, -0x1234_5678, 0x1122_3344_5566_7788] {
        asm.copy(last, Constant(number));
        asm.store(base, 8, Bits64, Constant(number));
    }
    for (width, offset) in [(Bits8, 9), (Bits16, -14), (Bits32, 4000), (Bits64, 70_000)] {
        asm.copy(first, Memory(base, offset, width));
        let test = Test {
            left: Memory(base, offset, width),
            relation: Relation::Equal,
            right: Constant(100),
            is_negated: false,
        };
        asm.branch(test).into_iter().for_each(|site| asm.land(site));
    }
    asm.store(last, 10, Bits8, Constant(0));
    asm.store(last, 8, Bits32, Register(first));
    asm.store(last, -16, Bits64, Register(high));
    asm.store(last, 0, Bits64, Memory(base, 16, Bits64));
    asm.increment(base, 300, Bits32);
    asm.copy(high, Memory(last, 16, Bits64));

    use Binary::*;
    for op in [
        Add,
        Subtract,
        Multiply,
        MultiplyHigh,
        DivideUnsigned,
        And,
        Or,
        Xor,
        ShiftLeft,
        ShiftRight,
        ShiftRightSigned,
    ] {
        asm.binary(op, last, Register(last), Register(first));
        asm.binary(op, first, Register(last), Constant(5));
    }
    for op in [FloatAdd, FloatSubtract, FloatMultiply, FloatDivide] {
        asm.binary(op, high, Register(F0), Register(F1));
    }
    asm.binary(FloatAdd, F1, Register(F1), Constant(0.5f64.to_bits() as i64));
    for op in [Unary::Negate, Unary::Absolute, Unary::SquareRoot, Unary::Floor] {
        asm.unary(op, high, Register(F1));
    }
    asm.unary(Unary::ToFloat, high, Register(last));
    asm.unary(Unary::Truncate, last, Register(high));

    use Relation::*;
    let on_words = [Equal, Less, Greater, Below, Above, SharesBits].map(|it| (it, first, last));
    let on_floats = [FloatEqual, FloatLess, FloatAtMost].map(|it| (it, F1, high));
    for (relation, left, right) in on_words.into_iter().chain(on_floats) {
        let test =
            Test { left: Register(left), relation, right: Register(right), is_negated: false };
        asm.branch(!test).into_iter().for_each(|site| asm.land(site));
        asm.select(if left == F1 { F0 } else { A::GENERAL[0] }, test, test.left, test.right);
    }
    asm.field(first, last, Constant(0x1122_3344_5566), Some(5));
    asm.element(first, last, Register(A::GENERAL[0]));
    asm.stub(70_000);
    asm.call_code(last);
    asm.leave_call();
    bytes.extend(asm.finish());
    bytes
}

/// Compares with a listing of what was meant. `CARTWHEEL_WRITE_LISTINGS` renews them: then read the difference.
#[track_caller]
fn check_listing<A: Assembler>(name: &str, objdump: &str, options: &[&str]) {
    let file = std::env::temp_dir().join(format!("cartwheel-{name}-{}", std::process::id()));
    std::fs::write(&file, sample::<A>()).unwrap();
    let mut command = Command::new(objdump);
    command.args(["-Dz", "-b", "binary", "--no-show-raw-insn", &format!("--adjust-vma={ORIGIN}")]);
    let output = command.args(options).arg(&file).output();
    std::fs::remove_file(file).unwrap();
    let text = String::from_utf8(output.expect(objdump).stdout).unwrap();
    let tidy = |line: &str| {
        line.split("//").next().unwrap().split_whitespace().collect::<Vec<_>>().join(" ") + "\n"
    };
    let listing: String = text.lines().filter(|line| line.contains(":\t")).map(tidy).collect();
    let path = format!("src/lua/compile/backend/listings/{name}.txt");
    if std::env::var_os("CARTWHEEL_WRITE_LISTINGS").is_some() {
        std::fs::write(&path, &listing).unwrap();
    }
    let expected = std::fs::read_to_string(&path).unwrap();
    let difference = listing.lines().zip(expected.lines()).find(|(got, want)| got != want);
    assert!(listing == expected, "{path}: {difference:?}");
}

#[test]
#[ignore = "needs binutils for both processors: see .ci/platforms"]
fn objdump_reads_the_instructions_that_were_meant() {
    let intel = ["-m", "i386:x86-64", "-M", "intel"];
    check_listing::<X64<false>>("x64", "x86_64-linux-gnu-objdump", &intel);
    check_listing::<X64<true>>("x64-windows", "x86_64-linux-gnu-objdump", &intel);
    check_listing::<A64>("a64", "aarch64-linux-gnu-objdump", &["-m", "aarch64"]);
}

#[test]
fn a_conditional_branch_of_aarch64_reaches_a_megabyte_and_a_jump_further() {
    let (branch, jump, site) =
        (0x5400_0001u32.to_le_bytes(), 0x1400_0000u32.to_le_bytes(), 1 << 24);
    let aim = |code, distance: isize| {
        A64::aim(code, site, site.wrapping_add_signed(distance)).map(u32::from_le_bytes)
    };
    assert_eq!(
        [aim(branch, (1 << 20) - 4), aim(branch, -1 << 20)],
        [Some(0x547F_FFE1), Some(0x5480_0001)]
    );
    assert_eq!([aim(branch, 1 << 20), aim(jump, 1 << 20)], [None, Some(0x1404_0000)]);
}
