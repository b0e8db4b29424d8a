//! What the runtime needs from an operating system: files, a clock and a thread.

pub mod files;
pub mod paths;
pub mod watchdog_thread;

use std::io;
use std::path::Path;
use std::sync::Arc;

use cartwheel_machine::{Font, Tape, png_file};
use cartwheel_runtime::session::{Session, SessionSettings};
use cartwheel_runtime::{Cart, CartError, Console, Options};
use image::{ImageFormat, ImageReader};

use files::read_limited;

/// A console whose frames have a time limit. It fails only if the system has no thread to spare.
pub fn console(cart: &Cart, options: Options) -> Result<Console, CartError> {
    let services = watchdog_thread::services(&options.limits)?;
    Ok(Console::new(cart, options, services))
}

/// A session on such a console.
pub fn session(
    cart: &Cart,
    options: Options,
    settings: SessionSettings,
) -> Result<Session, CartError> {
    let services = watchdog_thread::services(&options.limits)?;
    Ok(Session::new(cart, options, settings, services))
}

/// A session that plays `tape` up to `last_frame`, with the tape's own settings and limits in place of those in `options`.
pub(crate) fn replay(
    cart: &Cart,
    tape: &Arc<Tape>,
    last_frame: u64,
    options: Options,
) -> Result<Session, CartError> {
    let options =
        Options { setup: tape.setup(), limits: options.limits.with_tape(tape), ..options };
    let (tape, last_frame) = (Some(tape.clone()), Some(last_frame));
    session(cart, options, SessionSettings { tape, last_frame, ..Default::default() })
}

/// Reads a PNG file laid out as [`Font::from_image`] says. The error names the file.
pub fn load_font(path: impl AsRef<Path>) -> io::Result<Font> {
    let read = |path| -> Result<Font, Box<dyn std::error::Error>> {
        let bytes = read_limited(path, 16 << 20, "a font")?;
        let header = ImageReader::with_format(io::Cursor::new(&bytes), ImageFormat::Png);
        let (width, height) = header.into_dimensions()?;
        let image =
            ((width, height) == (128, 128)).then(|| png_file::decode(&bytes)).transpose()?;
        let font = image.as_ref().and_then(Font::from_image);
        Ok(font.ok_or(format!("it is {width}x{height}, not 128x128"))?)
    };
    let path = path.as_ref();
    read(path).map_err(|cause| {
        io::Error::other(format!("{}: cannot read the font: {cause}", path.display()))
    })
}
