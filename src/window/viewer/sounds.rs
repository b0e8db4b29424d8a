//! The page of the effects and tracks, to try.

use cartwheel_machine::SoundKind::{self, Effect, Track};

use super::page::{FAINT, Gesture, Grid, Layout, Subject};
use crate::window::display::{Area, Composite, GREEN, QUIET, RAISED, TEXT, YELLOW};
use crate::window::sound::Jukebox;

/// Effects fill the columns before this one, which has the tracks.
const TRACKS: i32 = 4;
const ROWS: i32 = 16;

#[derive(Default)]
pub struct SoundsPage {
    selected: (i32, i32),
    /// What was started last, and its length in frames.
    started: Option<((i32, i32), usize)>,
}

fn grid(layout: &Layout) -> Grid {
    let unit = layout.unit;
    let first = Area::new(0, layout.body.y + 8 * unit, 51 * unit, 7 * unit);
    Grid { first, columns: TRACKS + 1, rows: ROWS }
}

fn sound_at((column, row): (i32, i32)) -> Option<(SoundKind, u8)> {
    let sound = if column < TRACKS { (Effect, column * ROWS + row) } else { (Track, row) };
    (sound.1 < sound.0.count().into()).then_some((sound.0, sound.1 as u8))
}

impl SoundsPage {
    pub fn take(&mut self, gesture: Gesture, subject: &Subject, jukebox: &Jukebox) {
        let grid = grid(&subject.layout);
        let place = grid.moved(self.selected, gesture, (TRACKS, 8));
        if sound_at(place).is_some() {
            self.selected = place;
        } else if matches!(gesture, Gesture::Step(..) | Gesture::Leap(..)) {
            self.selected = (TRACKS, i32::from(Track.count()) - 1);
        }
        let is_chosen = match gesture {
            Gesture::Click(x, y) => grid.at(x, y) == Some(self.selected),
            _ => gesture == Gesture::Choose,
        };
        let (Some((kind, number)), true) = (sound_at(self.selected), is_chosen) else { return };
        let audition = subject.assets.sounds().audition(kind, number);
        // A short effect starts again, so that it can be tapped.
        let stops = audition.len() > 60 && self.playing(jukebox).is_some_and(|it| it.0 == place);
        let is_silent = kind == Track && !subject.assets.sounds().has(kind, number);
        self.started = Some((place, audition.len()));
        jukebox.play((!stops && !is_silent).then_some(audition));
    }

    /// The place of what is playing, and the share of it that is done.
    pub fn playing(&self, jukebox: &Jukebox) -> Option<((i32, i32), f64)> {
        let ((place, length), left) = (self.started?, jukebox.frames_left());
        (left > 0).then(|| (place, 1.0 - left as f64 / length as f64))
    }

    pub fn draw(&self, composite: &mut Composite, subject: &Subject, jukebox: &Jukebox) {
        let (layout, sounds) = (&subject.layout, subject.assets.sounds());
        let (grid, playing) = (grid(layout), self.playing(jukebox));
        for (column, title) in [(0, "Effects"), (TRACKS, "Tracks")] {
            layout.write(composite, grid.place((column, -1)), &[(title, QUIET)]);
        }
        let rule = Area { width: 1, height: ROWS * grid.first.height, ..grid.place((TRACKS, 0)) };
        composite.fill(rule, RAISED);
        for place in (0..=TRACKS).flat_map(|column| (0..ROWS).map(move |row| (column, row))) {
            let Some((kind, number)) = sound_at(place) else { continue };
            let (area, done) = (grid.place(place), playing.filter(|it| it.0 == place));
            if place == self.selected {
                composite.fill(area, RAISED);
                composite.fill(Area { width: layout.hair(), ..area }, YELLOW);
            }
            if let Some((_, done)) = done {
                let width = (f64::from(area.width) * done) as i32;
                composite.fill(Area { width, ..area }, [0x38, 0xB7, 0x64, 110]);
            }
            let (name, ink) = match sounds.name(kind, number) {
                _ if !sounds.has(kind, number) => (String::new(), FAINT),
                Some(name) => (name.into(), TEXT),
                None => (kind.to_string(), QUIET),
            };
            let (numeral, ink) = match done {
                Some(_) => (GREEN, GREEN),
                None => (if ink == FAINT { FAINT } else { YELLOW }, ink),
            };
            layout.write(composite, area, &[(&format!("{number:2} "), numeral), (&name, ink)]);
        }
        let Some((kind, number)) = sound_at(self.selected) else { return };
        let call = format!("{}({number})  ", if kind == Effect { "sfx" } else { "music" });
        let name = sounds.name(kind, number).map(|name| format!("{name}  ")).unwrap_or_default();
        let length = match sounds.has(kind, number) {
            true => sounds.audition(kind, number).length(),
            false => "empty".into(),
        };
        layout.status(composite, &[(&call, YELLOW), (&name, TEXT), (&length, QUIET)]);
    }
}
