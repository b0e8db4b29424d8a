//! Streams frames to a looping GIF that plays at their true speed.
//!
//! A GIF counts time in hundredths of a second, and viewers slow down a picture that lasts less than
//! two. So the 60 frames of a second are sampled 50 times, and equal pictures are merged.

use std::collections::HashMap;
use std::io::{self, Write};

use cartwheel_machine::Picture;
use gif::{DisposalMethod, Encoder, Frame, Repeat};

type Pixel = [u8; 4];

/// A pixel that stays as the previous picture left it.
const UNCHANGED: Pixel = [0; 4];
/// The time between samples, in hundredths of a second.
const STEP: u16 = 2;

pub struct Gif<W: Write> {
    encoder: Encoder<W>,
    /// The part of the border that is left out, at the sides and at the top and bottom.
    margin: (usize, usize),
    frames: u64,
    /// What a viewer shows once `waiting` is drawn.
    shown: Vec<Pixel>,
    /// The newest picture, whose duration is not known yet.
    waiting: Option<Frame<'static>>,
}

impl<W: Write> Gif<W> {
    /// Starts a GIF of 240x136 pixels, or 256x144 with the `border`.
    pub fn new(out: W, border: bool) -> io::Result<Self> {
        let margin = if border { (0, 0) } else { (Picture::BORDER_X, Picture::BORDER_Y) };
        let (width, height) = (Picture::WIDTH - 2 * margin.0, Picture::HEIGHT - 2 * margin.1);
        let mut encoder =
            Encoder::new(out, width as u16, height as u16, &[]).map_err(io::Error::other)?;
        encoder.set_repeat(Repeat::Infinite).map_err(io::Error::other)?;
        let shown = vec![UNCHANGED; width * height];
        Ok(Self { encoder, margin, frames: 0, shown, waiting: None })
    }

    /// Adds the next 1/60 s.
    pub fn push(&mut self, picture: &Picture) -> io::Result<()> {
        self.frames += 1;
        if self.frames.is_multiple_of(6) {
            return Ok(());
        }
        let mut change = self.take_change(picture);
        if let Some(waiting) = self.waiting.as_mut().filter(|_| change.is_none()) {
            match waiting.delay.checked_add(STEP) {
                Some(delay) => waiting.delay = delay,
                // A picture can last only so long, and then one that changes nothing takes over.
                None => change = Some(encode(&[UNCHANGED], 1)),
            }
        }
        match change.and_then(|change| self.waiting.replace(change)) {
            Some(done) => self.encoder.write_frame(&done).map_err(io::Error::other),
            None => Ok(()),
        }
    }

    pub fn finish(mut self) -> io::Result<W> {
        if let Some(last) = self.waiting.take() {
            self.encoder.write_frame(&last).map_err(io::Error::other)?;
        }
        self.encoder.into_inner().map_err(io::Error::other)
    }

    /// The band of rows in which `picture` differs from what is shown, which it then becomes.
    fn take_change(&mut self, picture: &Picture) -> Option<Frame<'static>> {
        let (left, top) = self.margin;
        let width = Picture::WIDTH - 2 * left;
        let row = |y: usize| &picture.pixels()[(y + top) * Picture::WIDTH + left..][..width];
        let differs = |(y, shown): &(usize, &[Pixel])| *shown != row(*y);
        let first = self.shown.chunks(width).enumerate().find(differs)?.0;
        let last = self.shown.chunks(width).enumerate().rfind(differs)?.0;

        let band = (first..=last).flat_map(row).zip(&mut self.shown[first * width..]);
        let changes: Vec<Pixel> = band
            .map(|(&new, old)| if std::mem::replace(old, new) == new { UNCHANGED } else { new })
            .collect();
        Some(Frame { top: first as u16, ..encode(&changes, width) })
    }
}

/// Exact, unless row callbacks have put more colours in one frame than a GIF can hold.
fn encode(pixels: &[Pixel], width: usize) -> Frame<'static> {
    let (width, height) = (width as u16, (pixels.len() / width) as u16);
    let frame = match indexed(pixels) {
        Some((indices, palette)) => {
            Frame::from_palette_pixels(width, height, indices, palette, Some(0))
        }
        None => Frame::from_rgba_speed(width, height, &mut pixels.as_flattened().to_vec(), 10),
    };
    Frame { delay: STEP, dispose: DisposalMethod::Keep, ..frame }
}

/// The pixels as indices and a palette, in which 0 is [`UNCHANGED`].
fn indexed(pixels: &[Pixel]) -> Option<(Vec<u8>, Vec<u8>)> {
    let mut known = HashMap::from([(UNCHANGED, 0)]);
    let (mut indices, mut palette) = (Vec::with_capacity(pixels.len()), vec![0; 3]);
    for run in pixels.chunk_by(|a, b| a == b) {
        let next = known.len();
        let index = *known.entry(run[0]).or_insert_with(|| {
            palette.extend(&run[0][..3]);
            next
        });
        indices.resize(indices.len() + run.len(), u8::try_from(index).ok()?);
    }
    Some((indices, palette))
}
