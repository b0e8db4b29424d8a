//! What Lua would ask of the C library about numbers, done alike on every platform. `c/portable.h` puts
//! these functions in its place. Where C libraries disagree, they follow glibc on x86-64.

mod binary;
mod format;
mod maths;
mod parse;
mod sine;
mod whole_power;

pub use maths::{cw_pow as power, with_x86_nan};
