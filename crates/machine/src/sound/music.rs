//! The tracker: where the music is, and what each row and command does.

use super::CHANNELS;
use super::renumbering::{PATTERN_SIZE, Renumbering};
use super::voice::{Effect, Voice, frequency};
use crate::ram::{self, Ram};

// The live state, which carts read and poke.
const TRACK: usize = ram::MUSIC_STATE;
const BLOCK: usize = ram::MUSIC_STATE + 1;
const ROW: usize = ram::MUSIC_STATE + 2;
const FLAGS: usize = ram::MUSIC_STATE + 3;

const LOOP: u8 = 1;
const MODE: u8 = 6;
const SUSTAIN: u8 = 8;
const PLAY_BLOCK: u8 = 2;
const PLAY_TRACK: u8 = 4;

/// The arguments of `music`.
pub struct Cue {
    /// At most 7; a negative one only stops the music.
    pub track: i32,
    pub block: i32,
    pub row: i32,
    pub looped: bool,
    pub sustain: bool,
    pub tempo: i32,
    pub speed: i32,
}

#[derive(Clone, Default, PartialEq)]
pub struct Music {
    channels: [Channel; CHANNELS],
    /// Frames within the block.
    clock: i64,
    /// Where not negative, these override the track's own.
    tempo: i32,
    speed: i32,
    /// The block and row of a waiting jump.
    jump: Option<(u8, i64)>,
}

#[derive(Clone, Copy, Default, PartialEq)]
struct Channel {
    voice: Voice,
    chord: Command,
    vibrato: Command,
    slide: Command,
    slide_origin: i32,
    pitch: i32,
    /// The address of a delayed row, and the frames that it still waits.
    waiting: Option<(usize, i32)>,
}

/// A command's two digits, and the frames since it began.
#[derive(Clone, Copy, Default, PartialEq)]
struct Command {
    x: i32,
    y: i32,
    count: i32,
}

impl Command {
    fn xy(self) -> i32 {
        16 * self.x + self.y
    }
}

/// The playing track, with the overrides applied.
struct Track {
    address: usize,
    tempo: i64,
    speed: i64,
    length: i64,
}

impl Track {
    fn row_at(&self, clock: i64) -> i64 {
        clock.saturating_mul(self.tempo).checked_div(150 * self.speed).unwrap_or(0)
    }

    fn clock_at(&self, row: i64) -> i64 {
        (150 * row).saturating_mul(self.speed).checked_div(self.tempo).unwrap_or(0)
    }

    /// Each channel's pattern in the current block; 0 is none.
    fn patterns(&self, ram: &Ram) -> [usize; CHANNELS] {
        let block = ram.word(nth(self.address, 3, ram[BLOCK]));
        std::array::from_fn(|channel| (block >> (6 * channel) & 63) as usize)
    }
}

impl Music {
    pub fn start(&mut self, ram: &mut Ram, cue: &Cue) {
        self.stop(ram);
        ram[TRACK] = cue.track as u8;
        if cue.track >= 0 {
            ram[BLOCK] = cue.block.max(0) as u8;
            ram[ROW] = 0xFF;
            ram[FLAGS] = ram[FLAGS] & 0xF0
                | PLAY_TRACK
                | (u8::from(cue.looped) * LOOP)
                | (u8::from(cue.sustain) * SUSTAIN);
            self.clear(15);
            self.tempo = cue.tempo;
            self.speed = cue.speed;
            self.clock = self.track(ram).clock_at(cue.row.max(0).into());
        }
    }

    pub fn stop(&mut self, ram: &mut Ram) {
        self.clear(0);
        ram[FLAGS] &= !MODE;
        ram[TRACK] = 0xFF;
    }

    pub(super) fn renumber(&mut self, ram: &mut Ram, effects: &Renumbering, music: &Renumbering) {
        if ram[FLAGS] & MODE == 0 {
            return;
        }
        match music.tracks.get(usize::from(ram[TRACK])) {
            Some(Some(track)) => ram[TRACK] = *track,
            Some(None) => return self.stop(ram),
            // The cart has poked a number that no track has.
            None => {}
        }
        for Channel { voice, waiting, .. } in &mut self.channels {
            voice.effect = voice.effect.and_then(|effect| effects.effects[usize::from(effect)]);
            *waiting = waiting.and_then(|(address, delay)| {
                let offset = address - ram::PATTERNS;
                let Some(pattern) = music.patterns.get(offset / PATTERN_SIZE) else {
                    return Some((address, delay));
                };
                let start = ram::PATTERNS + PATTERN_SIZE * usize::from((*pattern)?);
                Some((start + offset % PATTERN_SIZE, delay))
            });
        }
    }

    pub(crate) fn advance(&mut self, ram: &mut Ram) {
        if ram[FLAGS] & MODE == 0 {
            return;
        }
        let track = self.track(ram);
        let last_row = i64::from(ram[ROW] as i8);
        let mut row = track.row_at(self.clock);
        if let Some((block, target)) = self.jump.take_if(|_| row != last_row) {
            ram[BLOCK] = block;
            row = target;
            self.clock = track.clock_at(target);
        }
        if row >= track.length {
            row = 0;
            self.clock = 0;
            if !self.finish_block(ram, &track) {
                return self.stop(ram);
            }
        }
        if row != last_row {
            ram[ROW] = row as u8;
            for (channel, pattern) in self.channels.iter_mut().zip(track.patterns(ram)) {
                if pattern > 0 {
                    let address =
                        ram::PATTERNS + PATTERN_SIZE * (pattern - 1) + 3 * (row as usize % 64);
                    self.jump = channel.read_row(ram, address).or(self.jump);
                }
            }
        }
        for (index, channel) in self.channels.iter_mut().enumerate() {
            channel.play(ram, index);
        }
        self.clock = self.clock.saturating_add(1);
    }

    /// Moves on from the end of a block. Returns whether the music goes on.
    fn finish_block(&mut self, ram: &mut Ram, track: &Track) -> bool {
        let looped = ram[FLAGS] & LOOP != 0;
        if ram[FLAGS] & SUSTAIN == 0 {
            self.clear(15);
        }
        if ram[FLAGS] & MODE != PLAY_TRACK {
            return looped || ram[FLAGS] & MODE != PLAY_BLOCK;
        }
        ram[BLOCK] = ram[BLOCK].wrapping_add(1);
        let is_over = ram[BLOCK] as i8 >= 16 || track.patterns(ram) == [0; CHANNELS];
        if is_over && looped {
            ram[BLOCK] = 0;
        }
        looped || !is_over
    }

    fn clear(&mut self, volume: u8) {
        let voice = Voice { volumes: [volume; 2], ..Voice::default() };
        self.channels = [Channel { voice, ..Channel::default() }; CHANNELS];
        self.jump = None;
    }

    fn track(&self, ram: &Ram) -> Track {
        let address = nth(ram::TRACKS, 51, ram[TRACK]);
        let [tempo, shortening, speed] = *ram.array(address + 48);
        let choose = |wanted: i32, own: i32| i64::from(if wanted < 0 { own } else { wanted });
        Track {
            address,
            tempo: choose(self.tempo, 150 + i32::from(tempo as i8)),
            speed: choose(self.speed, 6 + i32::from(speed as i8)),
            length: 64 - i64::from(shortening),
        }
    }
}

/// The address of an item in a list. A cart can poke any signed byte for the index, and TIC-80 then
/// reads what lies that far off, which is still in RAM.
fn nth(list: usize, size: isize, index: u8) -> usize {
    list.wrapping_add_signed(size * isize::from(index as i8))
}

/// The fields of a pattern's row.
struct Row(u32);

impl Row {
    const DELAY: u32 = 7;

    fn bits(&self, low: u32, count: u32) -> u32 {
        self.0 >> low & ((1 << count) - 1)
    }

    fn command(&self) -> (u32, Command) {
        let (x, y) = (self.bits(4, 4) as i32, self.bits(8, 4) as i32);
        (self.bits(12, 3), Command { x, y, count: 0 })
    }
}

impl Channel {
    /// Returns the jump that the row asks for.
    fn read_row(&mut self, ram: &Ram, address: usize) -> Option<(u8, i64)> {
        let mut row = Some(Row(ram.word(address)));
        if let Some((Row::DELAY, command)) = row.as_ref().map(Row::command) {
            self.waiting = Some((address, command.xy()));
            row = None;
        }
        if let Some((address, _)) = self.waiting.take_if(|(_, delay)| *delay == 0) {
            row = Some(Row(ram.word(address)));
        }
        let row = row?;
        self.apply_note(ram, &row);
        let (code, command) = row.command();
        match code {
            1 => self.voice.volumes = [command.x as u8, command.y as u8],
            2 => self.chord = command,
            3 => return Some((command.x as u8, 4 * i64::from(command.y))),
            4 => self.slide = Command { count: self.slide.count, ..command },
            5 => self.pitch = command.xy() - 128,
            6 => self.vibrato = command,
            _ => {}
        }
        None
    }

    fn apply_note(&mut self, ram: &Ram, row: &Row) {
        let (note, volumes) = (row.bits(0, 4), self.voice.volumes);
        if note != 0 {
            self.slide.count = 0;
            self.slide_origin = self.voice.key;
        }
        if note == 1 {
            self.voice = Voice { volumes, ..Voice::default() };
        } else if note >= 4 {
            let effect = (row.bits(15, 1) << 5 | row.bits(16, 5)) as u8;
            let key = (note - 4 + 12 * row.bits(21, 3)) as i32;
            let speed = Effect::read(ram, effect).speed();
            self.voice = Voice { effect: Some(effect), key, speed, volumes, frames_played: 0 };
        }
    }

    fn play(&mut self, ram: &mut Ram, index: usize) {
        let Self { chord, vibrato, slide, .. } = *self;
        let cycle = if chord.y == 0 { 2 } else { 3 };
        let mut key = self.voice.key + [0, chord.x, chord.y][chord.count as usize % cycle];
        let mut bend = self.pitch;
        if vibrato.x != 0 {
            bend += (vibrato.y * sine(16 * (vibrato.count % (2 * vibrato.x)) / vibrato.x)) >> 16;
        }
        if slide.count < slide.xy() {
            key = self.slide_origin;
            bend += (frequency(self.voice.key) - frequency(key)) * slide.count / slide.xy();
        }
        self.voice.play(ram, index, key, bend);

        for command in [&mut self.chord, &mut self.vibrato, &mut self.slide] {
            command.count = command.count.saturating_add(1);
        }
        if let Some((_, delay @ 1..)) = &mut self.waiting {
            *delay -= 1;
        }
    }
}

/// 65,536 times the sine of `step` thirty-seconds of a turn.
fn sine(step: i32) -> i32 {
    (65536.0 * pxfm::f_sin(std::f64::consts::PI * f64::from(step) / 16.0)).round() as i32
}
