//! Whole files: their numbers, their bytes, and how they are written back.

use super::*;

const EVERY_STATEMENT: &str = include_str!("../../../../../tools/fuzz/seeds/every-statement.sound");
const STARTER: &str = include_str!("../../../../../src/templates/game/game.sound");
const MANUAL: &str = include_str!("../../../../../docs/sound.md");

fn checksum(text: &str) -> u32 {
    crc32fast::hash(&bytes_of(&sound(text).bank))
}

/// Games are stored as these texts, so the sums must never change. New ready sounds go elsewhere.
#[test]
fn a_file_gives_the_same_bytes_in_every_release() {
    let waves =
        "square pulse thin triangle saw sine hollow soft_square noise buzz high_square high_saw";
    let effects = "lead bass pad pluck bell flute organ brass kick snare hat open_hat tom crash \
        coin jump explosion hit laser powerup blip step win lose";
    let each = |kind, names: &str| -> String {
        names.split(' ').map(|it| format!("{kind}: {it}\n")).collect()
    };
    let texts = [&each("wave", waves), &each("effect", effects), EVERY_STATEMENT];
    assert_eq!(texts.map(checksum), [3_707_289_392, 3_250_042_542, 1_860_788_604]);
}

#[test]
fn numbers_follow_the_file_and_keep_clear_of_pinned_ones() {
    let text = "track end:\nvoice: @bass c\neffect one: hit\neffect 0 zero: coin\neffect two: jump";
    let module = String::from_utf8(module(&sound(text).names)).unwrap();
    assert_eq!(module, "return {\n  zero = 0,\n  one = 1,\n  two = 2,\n  [\"end\"] = 0,\n}\n");
}

#[test]
fn equal_patterns_are_shared() {
    let text = "phrase one: c/1 d e f\nphrase two: g/1*4\ntrack:\nvoice: one two one one\n\
        voice: two*2 r/1*4 one";
    let Sound { bank, names } = sound(text);
    let text = written(&bank, &names);
    assert!(text.contains("order 0:  1  2  1  1\n  order 1:  2  2  -  1\n"), "{text}");
}

#[test]
fn a_bank_is_written_as_a_person_would_write_it() {
    let text = "\
wave 0: triangle
wave 1: 0..15 7*16

effect 0 ping: e5, wave triangle*2 1, volume 15*3 12..0*2, arp [0 -4 -7], speed -1, pan left
effect 1 drum: c2, wave 1, volume 15..0/6, sweep 7..-8

track 0 theme: tempo 120, rows 32
  order 0:  1  2
  order 3:  -  1

pattern 1: [@ping c4/8 e g/4. r/8 vibrato 4 2 c5/4 |]*2 ~/2 ~/16 a#3 r/4. |
pattern 2: v9 drum/4 drum v15 ping/8 ping r/4 |

-- What the editor left in rows where it is not heard.
leftover 2: instrument 1 at 12

poke 0x10121: 0x64
";
    let Sound { bank, names } = sound(text);
    assert_eq!(written(&bank, &names), text);
    assert_eq!(
        written(&Bank::default(), &SoundNames::default()),
        "-- No waves, effects or tracks.\n"
    );
}

#[test]
fn the_examples_in_the_manual_and_the_starter_compile_and_are_written_back() {
    let examples = MANUAL.split("```sound").skip(1).map(|rest| rest.split("```").next().unwrap());
    assert!(examples.clone().count() >= 5);
    for text in examples.chain([STARTER]) {
        let Sound { bank, names } = sound(text);
        let again = sound(&written(&bank, &names));
        assert!(again.bank == bank && again.names == names, "{text}");
    }
}

#[test]
fn the_manual_lists_every_ready_sound() {
    for (name, _) in ready::WAVES.iter().chain(&ready::EFFECTS) {
        assert!(MANUAL.contains(&format!("`{name}`")), "{name}");
    }
}

#[test]
fn capitals_count_only_in_a_files_own_names() {
    let sound = |text: &str| read(text.as_bytes(), &mut Vec::new());
    let plain = "wave w: saw\neffect zap: laser a5, wave w, pan left\nphrase riff: c4/4 bb3 r kick\n\
        track theme: tempo 120, time 4/4\nvoice: @bass v9 chord major riff+2 loop vibrato off [zap]*4";
    let shouted = plain.to_uppercase();
    let mixed = shouted.replacen("RIFF", "riff", 1).replacen("ZAP", "zap", 1);
    for text in [&shouted, &mixed] {
        assert!(sound(text).unwrap().bank == sound(plain).unwrap().bank, "{text}");
    }
    assert_eq!(sound(&shouted).unwrap().names.effects[&0], "ZAP");

    let own = "effect Lead: bell\nphrase Wave: c\ntrack:\nvoice: @Lead c\nWave @lead c";
    let renamed = own.replace("Lead", "mine").replace("Wave", "riff");
    assert!(sound(own).unwrap().bank == sound(&renamed).unwrap().bank);
    assert!(sound(&own.replace("@Lead", "@LEAD")).is_err());
}
