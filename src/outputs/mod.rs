//! The files that more than one front end writes, and the rule for what they may replace.

pub mod gif;
pub mod overwrite;
pub mod profile;
pub mod wav;
