//! How a console starts: what its frames depend on, and what they may cost.

use std::io::Cursor;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use super::coverage::Coverage;
use super::input::{Button, Key};

/// Everything that [`Console::new`](crate::Console::new) needs beside the cart.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Options {
    /// What the frames depend on.
    pub setup: Setup,
    /// What a frame may cost.
    pub limits: Limits,
    /// The system font.
    pub font: Font,
    /// Whether to make samples. The sound registers are sequenced either way.
    pub sound: bool,
    /// Whether to note what the top level sets up, which reloading needs. It changes no frame.
    pub reloadable: bool,
    /// A clock for `time()` in place of the frame count. The run is then not repeatable.
    pub wall_clock: Option<WallClock>,
    /// Where to note which lines run. It changes no frame.
    pub coverage: Option<Coverage>,
}

/// The time that the game has been running, pauses left out.
pub type WallClock = Arc<dyn Fn() -> Duration + Send + Sync>;

/// With the cart and the input, all that a run's frames depend on. A tape stores it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Setup {
    /// The seed of `math.random`.
    pub seed: u32,
    /// `tstamp()` in frame 1, in Unix seconds.
    pub epoch: u64,
    /// The `pmem` slots at power-on.
    pub saved: [u32; 256],
    /// Whether the host acts as a window does: it resets the cursor byte before every frame, and
    /// keeps relative mouse mode on until the cart ends it.
    pub interactive: bool,
    /// For each button id, the code of a key that presses it too, or 0.
    pub key_map: [u8; 32],
}

impl Default for Setup {
    /// The setup of a headless run.
    fn default() -> Self {
        let mut key_map = [0; 32];
        // The arrows, Z, X, A and S.
        key_map[..8].copy_from_slice(&[58, 59, 60, 61, 26, 24, 1, 19]);
        Self { seed: 1, epoch: 1_700_000_000, saved: [0; 256], interactive: false, key_map }
    }
}

impl Setup {
    /// The keys of `key_map`, each with its button.
    pub fn key_buttons(&self) -> Vec<(Key, Button)> {
        let pairs = self.key_map.into_iter().zip(Button::all());
        pairs.filter_map(|(code, button)| Some((Key::from_code(code)?, button))).collect()
    }
}

/// The limits past which a frame fails.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// The longest that one frame may take, or `None` for no limit.
    pub timeout: Option<Duration>,
    /// The largest that the Lua heap may grow, in bytes, gaps included.
    pub memory: usize,
    /// When Lua is compiled to machine code. It changes nothing but the speed.
    pub compilation: Compilation,
}

/// When Lua is compiled to machine code, on the platforms where it can be.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Compilation {
    /// Never: it is all interpreted.
    Off,
    /// Once a function has run for a while.
    #[default]
    Hot,
    /// At a function's first call. This is for testing the compiler.
    Always,
}

impl Default for Limits {
    fn default() -> Self {
        // The build that checks cartwheel itself has every test try the compiler.
        let compilation =
            if cfg!(feature = "checked-heap") { Compilation::Always } else { Compilation::Hot };
        Self { timeout: Some(Duration::from_secs(10)), memory: 512 << 20, compilation }
    }
}

/// The system font as RAM holds it: 256 glyphs of 8 rows, leftmost pixel in the lowest bit.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Font(pub [u8; 2048]);

impl Font {
    /// Reads 16x16 cells of 8x8 pixels, light on dark. `None` unless the image is 128x128.
    pub fn from_image(image: &image::DynamicImage) -> Option<Self> {
        if (image.width(), image.height()) != (128, 128) {
            return None;
        }
        let mut bytes = [0; 2048];
        for (x, y, &image::LumaA([light, alpha])) in image.to_luma_alpha8().enumerate_pixels() {
            let glyph = y / 8 * 16 + x / 8;
            let ink = light >= 128 && alpha >= 128;
            bytes[(glyph * 8 + y % 8) as usize] |= u8::from(ink) << (x % 8);
        }
        Some(Self(bytes))
    }
}

impl Default for Font {
    /// The built-in font.
    fn default() -> Self {
        static BUILT_IN: OnceLock<Option<Font>> = OnceLock::new();
        // The file has a bit for each pixel. Taking those as they are spares a twentieth of a short run.
        let decode = || {
            let (file, mut rows) = (Cursor::new(include_bytes!("font.png")), [0u8; 2048]);
            png::Decoder::new(file).read_info().ok()?.next_frame(&mut rows).ok()?;
            Some(Self(std::array::from_fn(|at| {
                let (glyph, y) = (at / 8, at % 8);
                rows[(glyph / 16 * 8 + y) * 16 + glyph % 16].reverse_bits()
            })))
        };
        BUILT_IN.get_or_init(decode).clone().expect("font.png is a 128x128 PNG of 1 bit a pixel")
    }
}

#[test]
fn the_built_in_font_is_what_its_image_shows() {
    let image = image::load_from_memory(include_bytes!("font.png")).unwrap();
    assert_eq!(Some(Font::default()), Font::from_image(&image));
}
