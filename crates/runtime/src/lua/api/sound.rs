//! Bindings for effects and music.

use std::ffi::CStr;

use cartwheel_machine::machine::{self, Machine};
use cartwheel_machine::sound::{CHANNELS, Cue, Effect, Voice};

use crate::lua::call::{Call, Returns, expect, float};
use crate::lua::layout::tag;

const NOTES: [&[u8]; 12] =
    [b"C-", b"C#", b"D-", b"D#", b"E-", b"F-", b"F#", b"G-", b"G#", b"A-", b"A#", b"B-"];

pub fn sfx(call: &mut Call) -> Returns {
    expect(call.count >= 1, c"invalid sfx params\n")?;
    expect(call.int(0) <= 63, c"unknown sfx index\n")?;
    let id = u8::try_from(call.int(0)).ok();
    let effect = Effect::read(&call.machine().ram, id.unwrap_or(0));
    let key = note(call)?.unwrap_or(effect.key());
    let (duration, channel) = (call.int_or(2, -1), call.int(3) as usize);
    expect(channel < CHANNELS, c"unknown channel\n")?;
    let volumes = match call.tag(4) {
        // TIC-80 takes the elements' types for their values.
        tag::TABLE => [1, 2].map(|side| call.element(4, side).basic_type() as u8),
        _ => [call.int_or(4, 15) as u8 & 15; 2],
    };
    let speed = Some(call.int_or(5, i32::MAX))
        .filter(|speed| (-4..=3).contains(speed))
        .unwrap_or(effect.speed());
    call.apply(machine::Effect::Sound, move |Machine { sequencer, ram, .. }| {
        sequencer.sfx(
            ram,
            channel,
            Voice { effect: id, key, speed, volumes, frames_played: 0 },
            duration,
        );
    });
    Ok(0)
}

/// The key that the second argument names, if it names one.
fn note(call: &mut Call) -> Result<Option<i32>, &'static CStr> {
    if call.tag(1) == tag::INTEGER {
        return Ok(Some(call.int(1)));
    }
    let Some(text) = call.string(1) else { return Ok(None) };
    match text.split(|&byte| byte == 0).next() {
        Some(&[letter, sign, octave]) => {
            let note = NOTES.iter().position(|name| *name == [letter, sign]);
            Ok(note.map(|note| note as i32 + 12 * (i32::from(octave) - i32::from(b'1'))))
        }
        _ => Err(c"invalid note, should be like C#4\n"),
    }
}

pub fn music(call: &mut Call) -> Returns {
    let [track, block, row, tempo, speed] = [0, 1, 2, 5, 6].map(|index| call.int_or(index, -1));
    expect(track <= 7, c"invalid music track index")?;
    let cue = Cue {
        track,
        block,
        row,
        looped: call.count <= 3 || call.truth(3),
        sustain: call.truth(4),
        tempo,
        speed,
    };
    call.apply(machine::Effect::Sound, move |Machine { sequencer, ram, .. }| {
        sequencer.music(ram, &cue)
    });
    Ok(0)
}

/// Nothing is captured, so the spectrum is flat.
pub fn fft(call: &mut Call) -> Returns {
    expect(call.count >= 1, c"invalid params, fft(start_freq, end_freq=-1)\n")?;
    call.give([float(0.0)])
}

pub fn ffts(call: &mut Call) -> Returns {
    expect(call.count >= 1, c"invalid params, ffts(start_freq, end_freq=-1)\n")?;
    fft(call)
}
