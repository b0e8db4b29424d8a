//! `play --wav`, its lists, and `import`. The window's tests have `play` on a sound device.

use crate::project::Project;

const SOUNDS: &str = "\
effect beep: a4, wave square, volume 15*12 0
effect 5 hum: a3, wave square, volume 9
track once: tempo 120
voice: @hum a4/2 e5
track round: tempo 120
voice: @hum a4/1 | loop e5 |
";

/// A scale of three eighths and a rest at tempo 90, with running status.
const SONG: &[u8] = b"MThd\0\0\0\x06\0\0\0\x01\0\x02MTrk\0\0\0\x1e\0\xff\x51\x03\x0a\x2c\x2b\
    \0\x90\x45\x40\x01\x45\0\0\x48\x40\x01\x48\0\0\x39\x40\x01\x39\0\0\xff\x2f\0";

fn samples(project: &Project, name: &str) -> Vec<i16> {
    let wav = hound::WavReader::open(project.path(name)).unwrap();
    wav.into_samples().step_by(2).map(Result::unwrap).collect()
}

/// Checks the pitch between two moments, by counting the waves, to within 3%: half a semitone.
#[track_caller]
fn assert_pitch(samples: &[i16], (from, to): (f64, f64), hertz: f64) {
    let part = &samples[(from * 44_100.0) as usize..(to * 44_100.0) as usize];
    let rises = part.windows(2).filter(|pair| pair[0] <= 1000 && pair[1] > 1000).count();
    let found = rises as f64 / (to - from);
    assert!((found - hertz).abs() <= 0.03 * hertz, "{found} Hz from {from} s");
}

#[test]
fn an_effect_lasts_until_it_is_silent_and_a_track_once_through() {
    let project = Project::with(&[("game.sound", SOUNDS)]);
    for (flags, frames, last_pitch) in [
        ("--effect beep", 12, 440.0),
        ("--effect 5", 180, 220.0),
        ("--track 0", 120, 659.0),
        ("--track round", 240, 659.0),
    ] {
        project.run(&format!("play game.sound {flags} --wav out.wav")).exits(0);
        let (samples, end) = (samples(&project, "out.wav"), f64::from(frames) / 60.0);
        assert_eq!(samples.len(), 735 * frames as usize, "{flags}");
        assert_pitch(&samples, ((end - 0.5).max(0.0), end), last_pitch);
    }
}

#[test]
fn a_mistake_is_named_and_no_input_is_replaced() {
    let project = Project::with(&[("game.sound", SOUNDS), ("bad.sound", "effect a: volume 99")]);
    project.write("song.mid", SONG);
    for (arguments, message) in [
        ("play game.sound --effect bep", "game.sound: unknown effect `bep`; did you mean `beep`?"),
        ("play game.sound --track 8", "there is no track 8: they go from 0 to 7"),
        ("play game.sound --track 2", "track 2 is empty"),
        ("play game.sound --bank 1", "one bank"),
        ("play game.sound --wav a.wav", "--effect"),
        ("play game.sound --effect 0 --track 0", "cannot be used with"),
        ("play bad.sound --effect 0 --wav a.wav", "bad.sound:1:"),
        ("play game.sound --effect 0 --wav game.sound", "this command reads it"),
        ("play game.sound --effect 0 --wav song.mid", "would replace a song"),
        ("import song.mid -o game.sound", "that this cartwheel did not make"),
        ("import song.mid -o song.mid", "must end in .sound"),
        ("import game.sound -o new.sound", "game.sound: it is not a MIDI file"),
        ("import sonq.mid", "did you mean song.mid?"),
    ] {
        project.run(arguments).exits(2).complains(message);
    }
    assert_eq!(project.list("."), ["bad.sound", "game.sound", "song.mid"]);
    assert_eq!(project.read("game.sound"), SOUNDS);
}

#[test]
fn an_imported_song_has_its_pitches_at_their_times() {
    let project = Project::with(&[]);
    project.write("song.mid", SONG);
    for _ in 0..2 {
        let ran = project.run("import song.mid").exits(0).prints("1 bar of 4/4 at tempo 90");
        assert_eq!(ran.stderr, "");
    }
    project.run("play song.sound --track song --wav song.wav").exits(0);
    let samples = samples(&project, "song.wav");
    assert_eq!(samples.len(), 160 * 735);
    for (eighth, hertz) in (0..).zip([440.0, 523.0, 220.0, 0.0]) {
        let start = f64::from(eighth) / 3.0;
        assert_pitch(&samples, (start + 0.02, start + 0.33), hertz);
    }
}
