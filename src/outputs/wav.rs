//! Streams sound to a WAV file. The header comes first with the planned length, so that a pipe,
//! which cannot go back to it, gets a good file too.

use std::io::{self, ErrorKind, Seek, Write};

const RATE: u32 = 44_100;
/// Two channels of 16 bits.
const PAIR_SIZE: u32 = 4;
const FRAME_SIZE: u32 = RATE / 60 * PAIR_SIZE;
/// What follows the first size field, the samples aside.
const HEADER_REST: u32 = 36;
const MOST_FRAMES: u32 = (u32::MAX - HEADER_REST) / FRAME_SIZE;

pub struct Wav<W> {
    out: W,
    planned: u32,
    written: u32,
}

impl<W: Write + Seek> Wav<W> {
    pub fn new(mut out: W, frames: u64) -> io::Result<Self> {
        let planned = u32::try_from(frames).ok().filter(|frames| *frames <= MOST_FRAMES);
        let planned = planned.ok_or_else(|| {
            io::Error::other(format!("a WAV file holds {MOST_FRAMES} frames at most, not {frames}"))
        })?;
        out.write_all(&header(planned))?;
        Ok(Self { out, planned, written: 0 })
    }

    /// Adds one frame's samples.
    pub fn push(&mut self, samples: &[i16]) -> io::Result<()> {
        self.written += 1;
        let bytes: Vec<u8> = samples.iter().flat_map(|sample| sample.to_le_bytes()).collect();
        self.out.write_all(&bytes)
    }

    pub fn finish(mut self) -> io::Result<W> {
        if self.written != self.planned {
            match self.out.rewind() {
                Err(error) if error.kind() == ErrorKind::NotSeekable => {}
                rewound => rewound.and_then(|()| self.out.write_all(&header(self.written)))?,
            }
        }
        Ok(self.out)
    }
}

fn header(frames: u32) -> Vec<u8> {
    let size = frames * FRAME_SIZE;
    let (format_size, pcm, channels, bits) = (16, 1, 2, 16);
    let format =
        [format_size, pcm | channels << 16, RATE, RATE * PAIR_SIZE, PAIR_SIZE | bits << 16];
    let format = format.map(u32::to_le_bytes);
    let (outer_size, data_size) = ((size + HEADER_REST).to_le_bytes(), size.to_le_bytes());
    [b"RIFF", &outer_size[..], b"WAVEfmt ", format.as_flattened(), b"data", &data_size].concat()
}
