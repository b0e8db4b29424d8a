//! The picture on a PNG cart: a cartridge that bears a screenshot, the title and the author.

use image::{Rgb, RgbImage, Rgba, RgbaImage};

use crate::Font;

const SIDE: u32 = 256;
const MARGIN: u32 = 8;
const CASE: u32 = 0x333c57;
const SHADE: u32 = 0x1a1c2c;
const EDGE: u32 = 0x566c86;
const PALE: u32 = 0x94b0c2;
const WHITE: u32 = 0xf4f4f4;
const GOLD: u32 = 0xffcd75;

/// What a label says and shows.
#[derive(Clone, Debug)]
pub(super) struct Label {
    pub(super) screen: RgbImage,
    pub(super) title: String,
    pub(super) author: Option<String>,
    pub(super) description: Option<String>,
}

impl Label {
    /// A warning for each text that the label cannot show as it is written.
    pub(super) fn warnings(&self) -> Vec<String> {
        let sticker = Sticker { image: RgbaImage::default(), font: Font::default() };
        let author = self.author.as_ref().map(|author| format!("by {author}"));
        let texts = [
            ("title", Some(&self.title)),
            ("author", author.as_ref()),
            ("desc", self.description.as_ref()),
        ];
        let warning = |(tag, text): (&str, Option<&String>)| {
            let text = text?;
            let is_cut = match tag {
                "desc" => sticker.wrap(text).len() > self.description_rows().count(),
                _ => sticker.width(text) > Sticker::TEXT_WIDTH,
            };
            match text.chars().find(|c| !is_in_font(*c)) {
                Some(c) => Some(format!(
                    "the label's font has only ASCII, so it shows `?` for {c:?} in the {tag}"
                )),
                None => is_cut.then(|| format!("the label has room for only a part of the {tag}")),
            }
        };
        texts.into_iter().filter_map(warning).collect()
    }

    fn description_rows(&self) -> impl Iterator<Item = u32> {
        (if self.author.is_some() { 196 } else { 184 }..210).step_by(9)
    }

    pub(super) fn draw(&self) -> RgbaImage {
        let mut sticker = Sticker { image: RgbaImage::new(SIDE, SIDE), font: Font::default() };
        sticker.case();
        for (x, y, &Rgb([r, g, b])) in self.screen.enumerate_pixels() {
            sticker.image.put_pixel(MARGIN + x, MARGIN + y, Rgba([r, g, b, 255]));
        }
        let scale = if sticker.width(&self.title) * 2 <= 224 { 2 } else { 1 };
        sticker.text(&self.title, 169 - 3 * scale, scale, WHITE);
        if let Some(author) = &self.author {
            sticker.text(&format!("by {author}"), 182, 1, GOLD);
        }
        let lines = sticker.wrap(self.description.as_deref().unwrap_or_default());
        for (y, line) in self.description_rows().zip(lines) {
            sticker.text(&line, y, 1, PALE);
        }
        sticker.image
    }
}

fn is_in_font(c: char) -> bool {
    c.is_ascii_graphic() || c == ' '
}

struct Sticker {
    image: RgbaImage,
    font: Font,
}

impl Sticker {
    const TEXT_LEFT: u32 = 16;
    const TEXT_WIDTH: u32 = SIDE - 2 * Self::TEXT_LEFT;

    fn fill(&mut self, left: u32, top: u32, width: u32, height: u32, colour: u32) {
        for (x, y) in (top..top + height).flat_map(|y| (left..left + width).map(move |x| (x, y))) {
            self.image.put_pixel(x, y, Rgba((colour << 8 | 255).to_be_bytes()));
        }
    }

    fn case(&mut self) {
        for y in 0..SIDE {
            // Rounded at the top, and narrowing towards the connector.
            let inset = 3_u32.saturating_sub(y) + y.saturating_sub(228).min(12);
            self.fill(inset, y, SIDE - 2 * inset, 1, if y == 0 { EDGE } else { SHADE });
            if (1..SIDE - 1).contains(&y) {
                self.fill(inset, y, 1, 1, EDGE);
                self.fill(inset + 1, y, SIDE - 2 * inset - 2, 1, CASE);
            }
        }
        self.fill(MARGIN - 2, MARGIN - 2, 244, 140, SHADE);
        self.fill(MARGIN - 2, 153, 244, 65, SHADE);
        self.fill(MARGIN - 2, 218, 244, 1, EDGE);
        self.text("TIC-80 CART", 225, 1, PALE);
        for y in [225, 228] {
            self.fill(88, y, 152, 1, SHADE);
            self.fill(88, y + 1, 152, 1, EDGE);
        }
        self.fill(28, 240, 200, 16, SHADE);
        for pin in 0..24 {
            self.fill(34 + pin * 8, 244, 4, 12, GOLD);
        }
    }

    /// The columns of a character that have ink, and a blank one after them.
    fn columns(&self, c: char) -> Vec<u8> {
        let code = if is_in_font(c) { c } else { '?' } as usize;
        let rows = &self.font.0[code * 8..][..8];
        let column = |x: u8| rows.iter().rev().fold(0_u8, |bits, row| bits << 1 | row >> x & 1);
        let all: Vec<u8> = (0..8).map(column).collect();
        match (all.iter().position(|&bits| bits != 0), all.iter().rposition(|&bits| bits != 0)) {
            (Some(first), Some(last)) => [&all[first..=last], &[0]].concat(),
            _ => vec![0; 4],
        }
    }

    fn width(&self, text: &str) -> u32 {
        text.chars().map(|c| self.columns(c).len() as u32).sum()
    }

    fn wrap(&self, text: &str) -> Vec<String> {
        let mut lines: Vec<String> = Vec::new();
        for word in text.split_whitespace() {
            match lines.last_mut() {
                Some(line) if self.width(&format!("{line} {word}")) <= Self::TEXT_WIDTH => {
                    *line += &format!(" {word}");
                }
                _ => lines.push(word.into()),
            }
        }
        lines
    }

    /// Draws as many characters as fit.
    fn text(&mut self, text: &str, top: u32, scale: u32, colour: u32) {
        let mut x = 0;
        for c in text.chars() {
            let columns = self.columns(c);
            if x + columns.len() as u32 * scale > Self::TEXT_WIDTH {
                break;
            }
            for bits in columns {
                for y in (0..8).filter(|y| bits >> y & 1 == 1) {
                    self.fill(Self::TEXT_LEFT + x, top + y * scale, scale, scale, colour);
                }
                x += scale;
            }
        }
    }
}
