//! Any bytes as a MIDI file. What is imported must load as a `.sound` file.

#![no_main]

use cartwheel_import::midi::ImportedSong;
use cartwheel_import::notation;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    match ImportedSong::from_bytes("song.mid", bytes) {
        Ok(song) => {
            notation::read(song.text.as_bytes(), &mut Vec::new()).unwrap();
        }
        Err(error) => {
            assert!(!error.to_string().contains("first bar"), "any song has a start that fits");
            cartwheel_fuzz::check_message("song.mid", error);
        }
    }
});
