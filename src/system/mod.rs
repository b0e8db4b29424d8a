//! An operating system as the core's host: its files, clock and threads. The constructors here are thin
//! conveniences that hand those in.

pub mod files;
pub mod flags;
pub mod paths;
pub mod watch;

use std::io;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use image::{ImageFormat, ImageReader};

use crate::session::{Session, SessionSettings};
use crate::watchdog::Services;
use crate::{Cart, CartError, Console, ErrorKind, Font, Options, png_file};
use files::read_limited;

fn services(options: &Options) -> Result<Services, CartError> {
    let watchdog = watch::start(options.limits.timeout).map_err(|error| {
        CartError::new(ErrorKind::Memory, format!("cannot start a thread: {error}"))
    })?;
    let start = Instant::now();
    Ok(Services { clock: Arc::new(move || start.elapsed()), watchdog })
}

impl Console {
    /// Powers a console on. None of the cart's code runs until the first [`tick`](Self::tick).
    ///
    /// # Errors
    /// If the system cannot provide a thread to watch the time.
    pub fn new(cart: &Cart, options: Options) -> Result<Self, CartError> {
        Ok(Self::hosted(services(&options)?, cart, options))
    }

    /// Sets, once for the whole process, what to do when a frame is still running five seconds after
    /// its timeout. `last_resort` gets a message, on another thread, and should end the process.
    pub fn on_unstoppable(last_resort: fn(&str)) {
        let _ = watch::LAST_RESORT.set(last_resort);
    }
}

impl Session {
    /// Prepares a play of `cart`. None of its code runs yet.
    ///
    /// # Errors
    /// As for [`Console::new`].
    pub fn new(
        cart: &Cart,
        options: Options,
        settings: SessionSettings,
    ) -> Result<Self, CartError> {
        Ok(Self::hosted(services(&options)?, cart, options, settings))
    }

    /// Like [`Session::new`], with `clock` in place of the system's. It gives the time since any fixed
    /// moment.
    ///
    /// # Errors
    /// If the system cannot provide a thread to watch the time.
    pub fn with_clock(
        cart: &Cart,
        options: Options,
        settings: SessionSettings,
        clock: impl Fn() -> Duration + Send + Sync + 'static,
    ) -> Result<Self, CartError> {
        let services = Services { clock: Arc::new(clock), ..services(&options)? };
        Ok(Self::hosted(services, cart, options, settings))
    }
}

impl Font {
    /// Reads a PNG file laid out as [`Font::from_image`] says. The error names the file.
    pub fn load(path: impl AsRef<Path>) -> io::Result<Self> {
        let read = |path| -> Result<Self, Box<dyn std::error::Error>> {
            let bytes = read_limited(path, 16 << 20, "a font")?;
            let header = ImageReader::with_format(io::Cursor::new(&bytes), ImageFormat::Png);
            let (width, height) = header.into_dimensions()?;
            let image =
                ((width, height) == (128, 128)).then(|| png_file::decode(&bytes)).transpose()?;
            let font = image.as_ref().and_then(Self::from_image);
            Ok(font.ok_or(format!("it is {width}x{height}, not 128x128"))?)
        };
        let path = path.as_ref();
        read(path).map_err(|cause| {
            io::Error::other(format!("{}: cannot read the font: {cause}", path.display()))
        })
    }
}
