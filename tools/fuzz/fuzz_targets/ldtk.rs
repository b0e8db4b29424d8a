//! Any bytes as an LDtk project: as a map, as flags, and as a module. What follows a zero byte is a level's own file.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut files = bytes.splitn(2, |&byte| byte == 0);
    let project = files.next().unwrap_or_default();
    cartwheel_fuzz::scratch_file("a.ldtkl", files.next().unwrap_or_default());
    cartwheel_fuzz::load_art("flags", "world.ldtk", project);
    cartwheel_fuzz::load_art("map", "world.ldtk", project);
    cartwheel_fuzz::require("world.ldtk");
    cartwheel_fuzz::use_level("world.ldtk");
});
