//! A MIDI file as parts made of notes, in the file's own ticks.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap, VecDeque};

use cartwheel_machine::cart::Fault;
use cartwheel_machine::text::quote;
use midly::{Format, MetaMessage, MidiMessage, Timing, TrackEventKind};

/// The largest file, in bytes.
pub const SIZE_LIMIT: usize = 4 << 20;
/// Channel 10, as musicians count.
const DRUMS: u8 = 9;
/// Microseconds to a quarter note, where a file does not say.
const USUAL_TEMPO: u32 = 500_000;

#[derive(Clone, Copy)]
pub(super) struct Note {
    pub(super) start: u64,
    pub(super) end: u64,
    pub(super) key: u8,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Signature {
    pub(super) beats: u8,
    /// The power of two that is a beat's unit.
    pub(super) power: u8,
}

/// What one track plays on one channel.
pub(super) struct Part {
    /// Which they are, for a message.
    pub(super) label: String,
    /// The General MIDI instrument at its first note; `None` for drums.
    pub(super) program: Option<u8>,
    /// In the order of their starts.
    pub(super) notes: Vec<Note>,
}

#[derive(Default)]
pub(super) struct Song {
    pub(super) ticks_per_quarter: f64,
    /// Each tempo from its tick on, in microseconds to a quarter note. The first is at tick 0.
    pub(super) tempos: Vec<(u64, u32)>,
    /// Each time signature from its tick on.
    pub(super) times: Vec<(u64, Signature)>,
    pub(super) parts: Vec<Part>,
    pub(super) bends: usize,
    pub(super) controls: usize,
    /// Changes of instrument after a part's first note.
    pub(super) programs: usize,
    pub(super) has_dynamics: bool,
}

/// With its tick and its track.
type Event<'a> = (u64, usize, TrackEventKind<'a>);

impl Song {
    pub(super) fn read(file: &[u8]) -> Result<Self, Fault> {
        let (timing, events) = events(file)?;
        let ticks_per_quarter = match timing {
            Timing::Metrical(ticks) => ticks.as_int().into(),
            // Such a file counts real time, so any tempo will do.
            Timing::Timecode(rate, ticks) => f64::from(rate.as_f32()) * f64::from(ticks) / 2.0,
        };
        if ticks_per_quarter == 0.0 {
            return Err("its header gives a beat no ticks".into());
        }
        let mut song =
            Self { ticks_per_quarter, tempos: vec![(0, USUAL_TEMPO)], ..Self::default() };
        let end = events.last().map_or(0, |event| event.0);
        let (mut names, mut parts) = (HashMap::new(), BTreeMap::<_, Part>::new());
        // For each channel, the notes that are held on each track and key, the oldest first.
        let mut sounding = <[BTreeMap<_, VecDeque<usize>>; 16]>::default();
        let mut loudness = None;
        let (mut programs, mut has_played) = ([0; 16], [false; 16]);
        for (tick, track, kind) in events {
            let (channel, message) = match kind {
                TrackEventKind::Midi { channel, message } => (channel.as_int(), message),
                TrackEventKind::Meta(MetaMessage::TrackName(name)) => {
                    names.entry(track).or_insert(name.trim_ascii());
                    continue;
                }
                TrackEventKind::Meta(meta) => {
                    song.take_meta(tick, meta, timing)?;
                    continue;
                }
                _ => continue,
            };
            let slot = usize::from(channel);
            match message {
                MidiMessage::NoteOn { key, vel } if vel > 0 => {
                    let program = (channel != DRUMS).then_some(programs[slot]);
                    let new = || Part { label: String::new(), program, notes: Vec::new() };
                    let notes = &mut parts.entry((track, channel)).or_insert_with(new).notes;
                    sounding[slot].entry((track, key)).or_default().push_back(notes.len());
                    notes.push(Note { start: tick, end, key: key.as_int() });
                    song.has_dynamics |= *loudness.get_or_insert(vel) != vel;
                    has_played[slot] = true;
                }
                MidiMessage::NoteOn { key, .. } | MidiMessage::NoteOff { key, .. } => {
                    let oldest =
                        sounding[slot].get_mut(&(track, key)).and_then(VecDeque::pop_front);
                    if let Some((index, part)) = oldest.zip(parts.get_mut(&(track, channel))) {
                        part.notes[index].end = tick;
                    }
                }
                _ if ends_all_notes(message) => {
                    for ((track, _), held) in std::mem::take(&mut sounding[slot]) {
                        if let Some(part) = parts.get_mut(&(track, channel)) {
                            held.into_iter().for_each(|index| part.notes[index].end = tick);
                        }
                    }
                }
                MidiMessage::ProgramChange { program } => {
                    let before = std::mem::replace(&mut programs[slot], program.as_int());
                    song.programs += usize::from(has_played[slot] && program != before);
                }
                MidiMessage::PitchBend { bend } => song.bends += usize::from(bend.as_int() != 0),
                _ => song.controls += 1,
            }
        }
        for ((track, channel), part) in parts {
            let name = names.get(&track).filter(|name| !name.is_empty());
            let name = name.map(|name| format!(" {}", quote(&text(name))));
            let label =
                format!("track {}{}, channel {}", track + 1, name.unwrap_or_default(), channel + 1);
            song.parts.push(Part { label: label.replace('\n', " "), ..part });
        }
        Ok(song)
    }

    fn take_meta(&mut self, tick: u64, meta: MetaMessage, timing: Timing) -> Result<(), Fault> {
        match (meta, timing) {
            (MetaMessage::Tempo(tempo), Timing::Metrical(_)) if tempo == 0 => {
                return Err(format!("the tempo at tick {tick} gives a beat no time").into());
            }
            (MetaMessage::Tempo(tempo), Timing::Metrical(_)) => {
                self.tempos.pop_if(|(since, _)| *since == tick);
                self.tempos.push((tick, tempo.as_int()));
            }
            (MetaMessage::TimeSignature(beats, power, ..), _) => {
                self.times.push((tick, Signature { beats, power }));
            }
            _ => {}
        }
        Ok(())
    }
}

/// All Sound Off, All Notes Off, and the four changes of mode, which imply it.
fn ends_all_notes(message: MidiMessage) -> bool {
    matches!(message, MidiMessage::Controller { controller, .. } if matches!(controller.as_int(), 120 | 123..))
}

/// MIDI names no encoding, and older programs wrote Windows's.
fn text(bytes: &[u8]) -> Cow<'_, str> {
    str::from_utf8(bytes).map_or_else(|_| encoding_rs::WINDOWS_1252.decode(bytes).0, Cow::from)
}

/// The events of all tracks, in the order of time.
fn events(file: &[u8]) -> Result<(Timing, Vec<Event<'_>>), Fault> {
    if file.len() > SIZE_LIMIT {
        let limit = SIZE_LIMIT >> 20;
        return Err(format!("it is over the size limit for a MIDI file, {limit} MB").into());
    }
    // An `.rmi` file is one in a wrapper.
    let start =
        memchr::memmem::find(file, b"MThd").filter(|&at| at == 0 || file.starts_with(b"RIFF"));
    let smf = &file[start.ok_or("it is not a MIDI file: those begin with `MThd`")?..];
    // midly overflows on a frame rate of -128.
    let parsed = (smf.get(12) != Some(&0x80)).then(|| midly::parse(smf).ok()).flatten();
    let (header, tracks) = parsed.ok_or("its header is damaged or cut off")?;
    if header.format == Format::Sequential {
        return Err(
            "it is in MIDI format 2, a set of separate songs; save it as format 0 or 1".into()
        );
    }
    let (declared, mut found, mut events) = (tracks.size_hint().0, 0, Vec::new());
    for mut track in tracks.flatten() {
        let (mut tick, mut status) = (0, None);
        loop {
            // midly ends a track in silence at a fault.
            let at = track.unread().as_ptr().addr().saturating_sub(file.as_ptr().addr());
            let fault = || format!("track {} is damaged or cut off at byte {at}", found + 1);
            let event = track.next().and_then(Result::ok).ok_or_else(fault)?;
            tick += u64::from(event.delta.as_int());
            events.push((tick, found, event.kind));
            if event.kind == TrackEventKind::Meta(MetaMessage::EndOfTrack) {
                break;
            }
            // Against the standard, some programs let the running status outlast a meta event.
            status = track.running_status().or(status);
            *track.running_status_mut() = status;
        }
        found += 1;
    }
    if found < declared {
        return Err(format!("it is cut off: it has {found} of its {declared} tracks").into());
    }
    // One track's All Notes Off is not meant for the notes that another starts at that tick.
    events.sort_by_key(|&(tick, _, kind)| {
        (tick, !matches!(kind, TrackEventKind::Midi { message, .. } if ends_all_notes(message)))
    });
    Ok((header.timing, events))
}
