//! The capture keys: a PNG of this frame, a GIF of the last ten seconds, and a tape of the whole play.

use std::collections::VecDeque;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cartwheel_machine::{Picture, Tape, png_file};

use super::writer::Writer;
use crate::host::files::write_whole;
use crate::launch::Launch;
use crate::outputs::gif::Gif;
use crate::project::TapeOnDisk;
use crate::terminal::output::shell_word;
use crate::window::link::Link;
use cartwheel_runtime::Recording;

const CLIP_FRAMES: usize = 600;

/// A picture as runs of red, green, blue and length, which for most is several times smaller.
type Packed = Arc<[[u8; 4]]>;

enum Shot {
    Screenshot(Picture),
    Clip(Vec<Packed>),
    Play(Box<Tape>),
}

pub struct Camera {
    clip: VecDeque<Packed>,
    last: Picture,
    scratch: Vec<[u8; 4]>,
    writer: Writer<Shot>,
}

impl Camera {
    /// Files go to the working directory, named after the cart's file and never its text.
    pub fn new(cart: &Path, link: Link) -> Self {
        let stem = PathBuf::from(cart.file_stem().unwrap_or_default());
        let writer = Writer::of_each(move |capture| {
            let (path, bytes) = match capture {
                Shot::Screenshot(picture) => {
                    (free_name(&stem, "png"), Ok(png_file::encode(&picture.screen())))
                }
                Shot::Clip(frames) => (free_name(&stem, "gif"), gif(&frames)),
                Shot::Play(tape) => (free_name(&stem, "tape"), Ok(tape.to_string().into_bytes())),
            };
            match bytes.and_then(|bytes| write_whole(&path, &bytes)) {
                Ok(()) if path.extension().is_some_and(|it| it == "tape") => link.tell(format!(
                    "saved {tape}. To make it a test: cartwheel test {tape} --bless",
                    tape = shell_word(&path)
                )),
                Ok(()) => link.tell(format!("saved {}", path.display())),
                Err(cause) => link.warn(format!("cannot write {}: {cause}", path.display())),
            }
        });
        Self { clip: VecDeque::new(), last: Picture::default(), scratch: Vec::new(), writer }
    }

    /// Adds a picture that was shown to the clip.
    pub fn remember(&mut self, picture: &Picture) {
        let same = self.clip.back().filter(|_| *picture == self.last).cloned();
        let packed = same.unwrap_or_else(|| {
            self.last.pixels_mut().copy_from_slice(picture.pixels());
            pack(picture, &mut self.scratch)
        });
        if self.clip.len() == CLIP_FRAMES {
            self.clip.pop_front();
        }
        self.clip.push_back(packed);
    }

    pub fn screenshot(&self, picture: &Picture) {
        self.writer.write(Shot::Screenshot(picture.clone()));
    }

    pub fn tape(&self, recording: Box<Recording>, launch: &Launch) {
        // Only the tape's folder counts, for the way from there to the cart.
        let (at, snaps) = (Path::new("play.tape"), [(recording.finished, "end".into())]);
        let snaps = &snaps[..usize::from(recording.finished > 0)];
        let tape = Tape::of_play(&recording.setup, &recording.inputs, snaps);
        let tape = tape.moved_to(at).with_file("cart", &launch.args.cart);
        self.writer.write(Shot::Play(launch.files.name_in(tape).into()));
    }

    pub fn gif(&self) {
        let mut frames: Vec<_> = self.clip.iter().cloned().collect();
        if frames.is_empty() {
            frames.push(pack(&self.last, &mut Vec::new()));
        }
        self.writer.write(Shot::Clip(frames));
    }
}

fn pack(picture: &Picture, scratch: &mut Vec<[u8; 4]>) -> Packed {
    scratch.clear();
    let rows = picture.pixels().chunks(Picture::WIDTH);
    for run in rows.flat_map(|row| row.chunk_by(|a, b| a == b)) {
        let [red, green, blue, _] = run[0];
        scratch.push([red, green, blue, (run.len() - 1) as u8]);
    }
    scratch.as_slice().into()
}

fn gif(frames: &[Packed]) -> io::Result<Vec<u8>> {
    let (mut gif, mut picture) = (Gif::new(Vec::new(), false)?, Picture::default());
    for runs in frames {
        let mut at = 0;
        for &[red, green, blue, more] in runs.iter() {
            picture.pixels_mut()[at..=at + usize::from(more)].fill([red, green, blue, 255]);
            at += usize::from(more) + 1;
        }
        gif.push(&picture)?;
    }
    gif.finish()
}

/// The first of `STEM-1.EXTENSION`, `STEM-2.EXTENSION` and so on that does not exist.
fn free_name(stem: &Path, extension: &str) -> PathBuf {
    let mut numbered = (1u64..).map(|number| {
        let mut name = stem.as_os_str().to_owned();
        name.push(format!("-{number}.{extension}"));
        PathBuf::from(name)
    });
    numbered.find(|path| path.symlink_metadata().is_err()).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::window::controls::bindings::Bindings;

    #[test]
    fn the_gif_is_the_last_ten_seconds_at_their_true_speed() {
        let mut camera = Camera::new(Path::new("a.lua"), Link::new(&Bindings::default()).0);
        let mut picture = Picture::default();
        for frame in 0..900 {
            picture.pixels_mut()[4 * Picture::WIDTH + 9] = [(frame / 10) as u8, 0, 0, 255];
            camera.remember(&picture);
        }
        let bytes = gif(camera.clip.make_contiguous()).unwrap();
        let mut options = ::gif::DecodeOptions::new();
        options.set_color_output(::gif::ColorOutput::RGBA);
        let frames: Vec<_> = options.read_info(&bytes[..]).unwrap().into_iter().flatten().collect();
        assert_eq!(frames.iter().map(|frame| frame.delay).sum::<u16>(), 1000);
        assert_eq!(frames[0].buffer[..8], [0, 0, 0, 255, 30, 0, 0, 255]);
    }

    #[test]
    fn a_capture_never_replaces_a_file() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("v1.2-1.png"), "").unwrap();
        assert_eq!(free_name(&folder.path().join("v1.2"), "png"), folder.path().join("v1.2-2.png"));
    }
}
