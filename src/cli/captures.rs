//! The files that a headless run writes. Each is streamed, and appears only once it is whole.

use std::io::{self, BufWriter, Cursor, Write};
use std::path::PathBuf;

use cartwheel::files::WholeFile;
use cartwheel::{Console, Picture};
use clap::Args;

use super::wav::Wav;
use crate::front::gif::Gif;
use crate::front::overwrite::{OutputKind, Outputs};
use crate::front::{Failure, output};

#[derive(Args)]
#[command(next_help_heading = "Headless outputs")]
pub struct CaptureArgs {
    /// Write the last frame
    #[arg(long, value_name = "PNG", requires = "headless")]
    pub screenshot: Option<PathBuf>,
    /// Write every frame as an animation
    #[arg(long, value_name = "FILE", requires = "headless")]
    pub gif: Option<PathBuf>,
    /// Keep the border in the screenshot and the GIF: 256x144, not 240x136
    #[arg(long, requires = "headless")]
    pub border: bool,
    /// Write the sound
    #[arg(long, value_name = "FILE", requires = "headless")]
    pub wav: Option<PathBuf>,
    /// Write checksums of each frame's picture and sound
    #[arg(long, value_name = "FILE", requires = "headless")]
    pub digest: Option<PathBuf>,
}

type File = BufWriter<WholeFile>;

pub struct Captures {
    digest: Option<Encoded<File>>,
    wav: Option<Encoded<Wav<File>>>,
    gif: Option<Encoded<Gif<File>>>,
    screenshot: Option<Encoded<File>>,
    border: bool,
    has_frames: bool,
}

/// An encoder, with the path that its errors name.
struct Encoded<T>(PathBuf, T);

impl Captures {
    /// Opens the files, so that a bad path fails before the run.
    pub fn create(args: &CaptureArgs, mut outputs: Outputs, frames: u64) -> Result<Self, Failure> {
        use OutputKind::{Other, Screenshot};
        let outputs = &mut outputs;
        Ok(Self {
            digest: Encoded::create(&args.digest, outputs, Other, Ok)?,
            wav: Encoded::create(&args.wav, outputs, Other, |file| Wav::new(file, frames))?,
            gif: Encoded::create(&args.gif, outputs, Other, |file| Gif::new(file, args.border))?,
            screenshot: Encoded::create(&args.screenshot, outputs, Screenshot, Ok)?,
            border: args.border,
            has_frames: false,
        })
    }

    /// Adds the frame that `console` has just finished.
    pub fn add(&mut self, console: &Console) -> Result<(), Failure> {
        self.has_frames = true;
        Encoded::write(&mut self.digest, |file| {
            let (picture, sound) = (console.picture().digest(), console.sound_digest());
            writeln!(file, "{} {picture:08x} {sound:08x}", console.frame())
        })?;
        Encoded::write(&mut self.wav, |wav| wav.push(console.samples()))?;
        Encoded::write(&mut self.gif, |gif| gif.push(console.picture()))
    }

    /// Puts the files in place. `last` is the last finished frame, if there is one to be had.
    pub fn finish(mut self, last: Option<&Picture>) -> Result<(), Failure> {
        let no_gif = self.gif.take_if(|_| !self.has_frames).map(|gif| gif.0);
        let no_screenshot = self.screenshot.take_if(|_| last.is_none()).map(|png| png.0);
        for path in no_gif.into_iter().chain(no_screenshot) {
            output::warn(&format!("there is no finished frame to write to {}", path.display()));
        }
        let screenshot = |mut file: File| {
            let image = last.map(if self.border { Picture::with_border } else { Picture::screen });
            let mut png = Cursor::new(Vec::new());
            let encoded = image.unwrap_or_default().write_to(&mut png, image::ImageFormat::Png);
            encoded.map_err(io::Error::other)?;
            file.write_all(png.get_ref()).map(|()| file)
        };
        let results = [
            Encoded::finish(self.digest, Ok),
            Encoded::finish(self.wav, Wav::finish),
            Encoded::finish(self.gif, Gif::finish),
            Encoded::finish(self.screenshot, screenshot),
        ];
        results.into_iter().collect()
    }
}

impl<T> Encoded<T> {
    fn create(
        path: &Option<PathBuf>,
        outputs: &mut Outputs,
        kind: OutputKind,
        start: impl FnOnce(File) -> io::Result<T>,
    ) -> Result<Option<Self>, Failure> {
        let Some(path) = path else { return Ok(None) };
        let file = BufWriter::with_capacity(64 << 10, outputs.create(path, kind)?);
        let encoder = start(file).map_err(|cause| Failure::cannot_write(path, cause))?;
        Ok(Some(Self(path.clone(), encoder)))
    }

    fn write(
        capture: &mut Option<Self>,
        write: impl FnOnce(&mut T) -> io::Result<()>,
    ) -> Result<(), Failure> {
        let Some(Self(path, encoder)) = capture else { return Ok(()) };
        write(encoder).map_err(|cause| Failure::cannot_write(path, cause))
    }

    fn finish(
        capture: Option<Self>,
        end: impl FnOnce(T) -> io::Result<File>,
    ) -> Result<(), Failure> {
        let Some(Self(path, encoder)) = capture else { return Ok(()) };
        let finished = end(encoder).and_then(|file| file.into_inner()?.finish());
        finished.map_err(|cause| Failure::cannot_write(&path, cause))
    }
}
