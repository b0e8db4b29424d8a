//! One line in the format of SDL's controller database: a GUID, a name, and where each control is.
//!
//! In `03000000790000001100000010010000,Retro Pad,a:b2,dpup:-a1,dpleft:h0.8,platform:Linux`, the
//! south button is button 2, up is the lower half of axis 1, and left is the left of hat 0.

use std::env;

use super::device::Guid;
use crate::window::controls::pads::PadControl::{self, *};

pub struct Mapping {
    /// Without the checksum.
    pub guid: Guid,
    /// The checksum of the only name that this is meant for.
    pub crc: Option<u16>,
    pub controls: Vec<(PadControl, Source)>,
    /// What is wrong with the fields that were passed over.
    pub faults: Vec<String>,
}

/// A part of a pad, by SDL's numbers.
#[derive(Clone, Copy)]
pub enum Source {
    Button(usize),
    Axis(usize, Travel),
    /// A hat's horizontal (0) or vertical (1) axis.
    Hat {
        number: usize,
        axis: usize,
        travel: Travel,
    },
}

/// The stretch of an axis over which a control goes from released to pressed. An axis runs from -1
/// to 1.
#[derive(Clone, Copy, PartialEq)]
pub struct Travel {
    pub from: f32,
    pub to: f32,
}

impl Travel {
    pub const WHOLE: Self = Self { from: -1.0, to: 1.0 };
    pub const LOWER_HALF: Self = Self { from: 0.0, to: -1.0 };
    pub const UPPER_HALF: Self = Self { from: 0.0, to: 1.0 };

    fn reversed(self) -> Self {
        Self { from: self.to, to: self.from }
    }

    /// What is left after `share` of the way.
    fn after(self, share: f32) -> Self {
        Self { from: self.from + share * (self.to - self.from), to: self.to }
    }
}

#[rustfmt::skip]
const BUTTONS: [(&str, PadControl); 16] = [
    ("a", South), ("b", East), ("x", West), ("y", North), ("back", Select), ("start", Start),
    ("leftshoulder", L1), ("rightshoulder", R1), ("lefttrigger", L2), ("righttrigger", R2),
    ("leftstick", L3), ("rightstick", R3),
    ("dpup", DpadUp), ("dpdown", DpadDown), ("dpleft", DpadLeft), ("dpright", DpadRight),
];

/// Each axis of a stick, with the controls at its low and its high end.
const STICKS: [(&str, [PadControl; 2]); 4] = [
    ("leftx", [LeftStickLeft, LeftStickRight]),
    ("lefty", [LeftStickUp, LeftStickDown]),
    ("rightx", [RightStickLeft, RightStickRight]),
    ("righty", [RightStickUp, RightStickDown]),
];

/// How the names of the fields begin that SDL knows and we have no use for.
const UNUSED: [&str; 7] = ["guide", "misc", "paddle", "touchpad", "sdk", "type", "face"];

/// The bit of each direction of a hat, with its axis.
const HAT_BITS: [(u8, usize, Travel); 4] = [
    (1, 1, Travel::LOWER_HALF),
    (2, 0, Travel::UPPER_HALF),
    (4, 1, Travel::UPPER_HALF),
    (8, 0, Travel::LOWER_HALF),
];

impl Mapping {
    /// Gives `None` for a line that is blank, a comment, or not meant for here.
    pub fn parse(line: &str) -> Result<Option<Self>, String> {
        let mut fields = line.split(',').map(str::trim);
        let guid = fields.next().unwrap_or_default();
        // The last two stand for every pad of another driver.
        if line.trim().is_empty() || guid.starts_with('#') || guid == "xinput" || guid == "hidapi" {
            return Ok(None);
        }
        let Some(guid) = Guid::parse(guid) else {
            return Err(format!("it starts with `{guid}`, not with a GUID of 32 hex digits"));
        };
        let mut mapping = Self {
            guid: guid.without_crc(),
            crc: Some(guid.crc()).filter(|&crc| crc != 0),
            controls: Vec::new(),
            faults: Vec::new(),
        };
        let mut swaps: &[[PadControl; 2]] = &[];
        let after_name = fields.skip(1);
        for field in after_name.filter(|field| !field.is_empty()) {
            match field.split_once(':') {
                Some(("platform", name)) if name.eq_ignore_ascii_case("Linux") => {}
                Some(("platform", _)) => return Ok(None),
                Some(("crc", digits)) => {
                    let crc = u16::from_str_radix(digits, 16);
                    mapping.crc = Some(crc.map_err(|_| format!("`{field}` is not 4 hex digits"))?);
                }
                Some(("hint", hint)) => match swaps_for_hint(hint) {
                    Some(pairs) => swaps = pairs,
                    None => return Ok(None),
                },
                Some((name, source)) => {
                    if let Err(fault) = mapping.add(&name.to_ascii_lowercase(), source) {
                        mapping.faults.push(format!("`{field}` is ignored: {fault}"));
                    }
                }
                None => mapping.faults.push(format!("`{field}` is ignored: it lacks a colon")),
            }
        }
        if mapping.controls.is_empty() {
            return Err("it has no control, such as `a:b0`, after the GUID and the name".into());
        }
        for (control, _) in &mut mapping.controls {
            if let Some(&[one, other]) = swaps.iter().find(|pair| pair.contains(control)) {
                *control = if *control == one { other } else { one };
            }
        }
        Ok(Some(mapping))
    }

    fn add(&mut self, name: &str, source: &str) -> Result<(), &'static str> {
        let (half, name) = split_sign(name);
        if source.is_empty() || UNUSED.iter().any(|start| name.starts_with(start)) {
            return Ok(());
        }
        let button = BUTTONS.iter().find(|(known, _)| *known == name);
        let stick = STICKS.iter().find(|(known, _)| *known == name);
        let control = match (button, stick) {
            (Some(&(_, control)), _) => control,
            (_, Some(&(_, [low, _]))) if half == Travel::LOWER_HALF => low,
            (_, Some(&(_, [_, high]))) => high,
            (None, None) => return Err("SDL has no such control"),
        };
        for source in
            parse_source(source).ok_or("expected the likes of b0, a1, -a1, a1~ or h0.4")?
        {
            match (source, stick) {
                (Source::Axis(number, travel), Some(&(_, [low, high])))
                    if half == Travel::WHOLE =>
                {
                    self.controls.push((low, Source::Axis(number, travel.reversed().after(0.5))));
                    self.controls.push((high, Source::Axis(number, travel.after(0.5))));
                }
                // Some entries give a button a whole axis that rests in the middle, where the button
                // must be off.
                (Source::Axis(number, travel), None)
                    if travel.from == -travel.to && !matches!(control, L2 | R2) =>
                {
                    self.controls.push((control, Source::Axis(number, travel.after(0.25))));
                }
                _ => self.controls.push((control, source)),
            }
        }
        Ok(())
    }
}

/// Reads `b0`, `a1`, `+a1`, `-a1`, `a1~` or `h0.4`. A hat's mask may name several directions.
fn parse_source(text: &str) -> Option<Vec<Source>> {
    let (travel, text) = split_sign(text);
    let (travel, text) = match text.strip_suffix('~') {
        Some(text) => (travel.reversed(), text),
        None => (travel, text),
    };
    match text.split_at_checked(1)? {
        ("b", number) => Some(vec![Source::Button(number.parse().ok()?)]),
        ("a", number) => Some(vec![Source::Axis(number.parse().ok()?, travel)]),
        ("h", rest) => {
            let (number, mask) = rest.split_once('.')?;
            let (number, mask) = (number.parse().ok()?, mask.parse::<u8>().ok()?);
            let directions = HAT_BITS.into_iter().filter(|(bit, ..)| mask & bit != 0);
            Some(directions.map(|(_, axis, travel)| Source::Hat { number, axis, travel }).collect())
        }
        _ => None,
    }
}

fn split_sign(text: &str) -> (Travel, &str) {
    match text.split_at_checked(1) {
        Some(("+", rest)) => (Travel::UPPER_HALF, rest),
        Some(("-", rest)) => (Travel::LOWER_HALF, rest),
        _ => (Travel::WHOLE, text),
    }
}

/// Reads a condition such as `!NAME:=1`, on an environment variable that is 1 by default. Gives
/// `None` if it fails, and otherwise the buttons to exchange.
///
/// Two of them instead say that the line names the face buttons by label. We bind by position.
fn swaps_for_hint(hint: &str) -> Option<&'static [[PadControl; 2]]> {
    let is_negated = hint.starts_with('!');
    let hint = hint.trim_start_matches('!');
    let (name, default) = hint.split_once(":=").unwrap_or((hint, "0"));
    match name {
        "SDL_GAMECONTROLLER_USE_BUTTON_LABELS" if !is_negated => {
            Some(&[[South, East], [West, North]])
        }
        "SDL_GAMECONTROLLER_USE_GAMECUBE_LABELS" if !is_negated => Some(&[[East, West]]),
        "SDL_GAMECONTROLLER_USE_BUTTON_LABELS" | "SDL_GAMECONTROLLER_USE_GAMECUBE_LABELS" => {
            Some(&[])
        }
        _ => {
            let value = env::var(name).ok().filter(|value| !value.is_empty());
            let value = value.as_deref().unwrap_or(default);
            let is_set = value != "0" && !value.eq_ignore_ascii_case("false");
            (is_set != is_negated).then_some(&[])
        }
    }
}
