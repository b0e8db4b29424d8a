//! Any bytes as a tape. One that parses holds the same input once it is written and read again.

#![no_main]

use cartwheel_machine::Tape;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    match Tape::parse("a.tape", bytes) {
        Err(error) => cartwheel_fuzz::check_message("a.tape", error),
        Ok(tape) => {
            let again = Tape::parse("a.tape", tape.to_string().as_bytes()).unwrap();
            assert_eq!(tape.setup(), again.setup());
            for frame in (1..200).chain([tape.last_frame()]) {
                assert_eq!(tape.input(frame), again.input(frame));
            }
        }
    }
});
