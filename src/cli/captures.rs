//! The files that a headless run writes. Each is streamed, and appears only once it is whole.

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use cartwheel_machine::{Picture, png_file};
use cartwheel_runtime::Console;
use clap::Args;

use crate::host::files::WholeFile;
use crate::outputs::gif::Gif;
use crate::outputs::overwrite::{OutputKind, Outputs};
use crate::outputs::wav::Wav;
use crate::terminal::{Failure, output};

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

type Output = BufWriter<WholeFile>;

pub struct Captures {
    /// Each with the path that its errors name.
    files: Vec<(PathBuf, Capture)>,
    border: bool,
    has_frames: bool,
}

enum Capture {
    Digest(Output),
    Wav(Wav<Output>),
    Gif(Gif<Output>),
    Screenshot(Output),
}

impl Captures {
    /// Opens the files, so that a bad path fails before the run.
    pub fn create(args: &CaptureArgs, mut outputs: Outputs, frames: u64) -> Result<Self, Failure> {
        use OutputKind::{Other, Screenshot};
        let mut files = Vec::new();
        let mut open = |path: &Option<PathBuf>, kind, start: &dyn Fn(_) -> io::Result<Capture>| {
            let Some(path) = path else { return Ok(()) };
            let file = BufWriter::with_capacity(64 << 10, outputs.create(path, kind)?);
            let capture = start(file).map_err(|cause| Failure::cannot_write(path, cause));
            capture.map(|capture| files.push((path.clone(), capture)))
        };
        open(&args.digest, Other, &|file| Ok(Capture::Digest(file)))?;
        open(&args.wav, Other, &|file| Wav::new(file, frames).map(Capture::Wav))?;
        open(&args.gif, Other, &|file| Gif::new(file, args.border).map(Capture::Gif))?;
        open(&args.screenshot, Screenshot, &|file| Ok(Capture::Screenshot(file)))?;
        Ok(Self { files, border: args.border, has_frames: false })
    }

    /// Adds the frame that `console` has just finished.
    pub fn add(&mut self, console: &Console) -> Result<(), Failure> {
        self.has_frames = true;
        for (path, capture) in &mut self.files {
            let added = match capture {
                Capture::Digest(file) => writeln!(file, "{}", console.digest_line()),
                Capture::Wav(wav) => wav.push(console.samples()),
                Capture::Gif(gif) => gif.push(console.picture()),
                Capture::Screenshot(_) => Ok(()),
            };
            added.map_err(|cause| Failure::cannot_write(path, cause))?;
        }
        Ok(())
    }

    /// Puts the files in place. `last` is the last finished frame, if there is one to be had.
    pub fn finish(self, last: Option<&Picture>) -> Result<(), Failure> {
        let mut result = Ok(());
        for (path, capture) in self.files {
            let file = match (capture, last) {
                (Capture::Digest(file), _) => Ok(file),
                (Capture::Wav(wav), _) => wav.finish(),
                (Capture::Gif(gif), _) if self.has_frames => gif.finish(),
                (Capture::Screenshot(file), Some(last)) => write_png(file, last, self.border),
                _ => {
                    let path = path.display();
                    output::warn(&format!("there is no finished frame to write to {path}"));
                    continue;
                }
            };
            // One file that fails does not keep the others from being finished.
            let finished = file.and_then(|file| file.into_inner()?.finish());
            result = result.and(finished.map_err(|cause| Failure::cannot_write(&path, cause)));
        }
        result
    }
}

fn write_png(mut file: Output, picture: &Picture, border: bool) -> io::Result<Output> {
    let image = if border { picture.with_border() } else { picture.screen() };
    file.write_all(&png_file::encode(&image)).map(|()| file)
}
