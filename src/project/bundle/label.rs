//! The picture on a PNG cart: a cartridge that bears a screenshot, the title and the author.

use std::path::Path;

use cartwheel_machine::cart::Region;
use cartwheel_machine::ram::nibble;
use cartwheel_machine::{Font, Picture};
use cartwheel_runtime::Cart;
use image::buffer::ConvertBuffer;
use image::{Rgb, RgbImage, Rgba, RgbaImage, imageops};

const SIDE: u32 = 256;
const MARGIN: u32 = 8;
const TEXT_LEFT: u32 = 16;
const TEXT_WIDTH: u32 = SIDE - 2 * TEXT_LEFT;
const CASE: u32 = 0x333c57;
const SHADE: u32 = 0x1a1c2c;
const EDGE: u32 = 0x566c86;
const PALE: u32 = 0x94b0c2;
const WHITE: u32 = 0xf4f4f4;
const GOLD: u32 = 0xffcd75;

/// What a label shows and says. A text is empty if the cart lacks its tag.
pub(super) struct Label {
    screen: RgbImage,
    pub(super) title: String,
    pub(super) byline: String,
    pub(super) description: String,
}

impl Label {
    /// It shows the cart's own cover if there is one, and otherwise the picture that was `played`.
    pub(super) fn new(cart: &Cart, played: &Picture) -> Self {
        let bank = &cart.banks()[0];
        let cover = bank.region(Region::Screen);
        let pixel = |x, y| Rgb(bank.colours()[usize::from(nibble(cover, (y * 240 + x) as usize))]);
        let has_cover = cover.iter().any(|&byte| byte != 0);
        let stem = Path::new(cart.name()).file_stem().unwrap_or_default();
        Self {
            screen: if has_cover { RgbImage::from_fn(240, 136, pixel) } else { played.screen() },
            title: cart.tag("title").unwrap_or_else(|| stem.to_string_lossy().into()),
            byline: cart.tag("author").map(|author| format!("by {author}")).unwrap_or_default(),
            description: cart.tag("desc").unwrap_or_default(),
        }
    }

    /// A warning for each text that the label cannot show as it is written.
    pub(super) fn warnings(&self) -> Vec<String> {
        let Self { title, byline, description, .. } = self;
        let texts = [
            ("title", title, width(title) > TEXT_WIDTH),
            ("author", byline, width(byline) > TEXT_WIDTH),
            ("desc", description, wrap(description).len() > self.description_rows().count()),
        ];
        let warnings =
            texts.map(|(tag, text, is_cut)| match text.chars().find(|c| !is_in_font(*c)) {
                Some(c) => Some(format!(
                    "the label's font has only ASCII, so it shows `?` for {c:?} in the {tag}"
                )),
                None => is_cut.then(|| format!("the label has room for only a part of the {tag}")),
            });
        warnings.into_iter().flatten().collect()
    }

    /// The top of each line that the description may take.
    fn description_rows(&self) -> impl Iterator<Item = u32> {
        (if self.byline.is_empty() { 184 } else { 196 }..210).step_by(9)
    }

    pub(super) fn draw(&self) -> RgbaImage {
        let mut image = RgbaImage::new(SIDE, SIDE);
        draw_case(&mut image);
        let screen: RgbaImage = self.screen.convert();
        imageops::replace(&mut image, &screen, MARGIN.into(), MARGIN.into());
        let scale = if width(&self.title) * 2 <= TEXT_WIDTH { 2 } else { 1 };
        draw_text(&mut image, &self.title, 169 - 3 * scale, scale, WHITE);
        draw_text(&mut image, &self.byline, 182, 1, GOLD);
        for (y, line) in self.description_rows().zip(wrap(&self.description)) {
            draw_text(&mut image, &line, y, 1, PALE);
        }
        image
    }
}

fn fill(image: &mut RgbaImage, left: u32, top: u32, width: u32, height: u32, colour: u32) {
    let patch = RgbaImage::from_pixel(width, height, Rgba((colour << 8 | 255).to_be_bytes()));
    imageops::replace(image, &patch, left.into(), top.into());
}

fn draw_case(image: &mut RgbaImage) {
    for y in 0..SIDE {
        // Rounded at the top, and narrowing towards the connector.
        let inset = 3_u32.saturating_sub(y) + y.saturating_sub(228).min(12);
        fill(image, inset, y, SIDE - 2 * inset, 1, if y == 0 { EDGE } else { SHADE });
        if (1..SIDE - 1).contains(&y) {
            fill(image, inset, y, 1, 1, EDGE);
            fill(image, inset + 1, y, SIDE - 2 * inset - 2, 1, CASE);
        }
    }
    fill(image, MARGIN - 2, MARGIN - 2, 244, 140, SHADE);
    fill(image, MARGIN - 2, 153, 244, 65, SHADE);
    fill(image, MARGIN - 2, 218, 244, 1, EDGE);
    draw_text(image, "TIC-80 CART", 225, 1, PALE);
    for y in [225, 228] {
        fill(image, 88, y, 152, 1, SHADE);
        fill(image, 88, y + 1, 152, 1, EDGE);
    }
    fill(image, 28, 240, 200, 16, SHADE);
    for pin in 0..24 {
        fill(image, 34 + pin * 8, 244, 4, 12, GOLD);
    }
}

/// Draws as many characters as fit.
fn draw_text(image: &mut RgbaImage, text: &str, top: u32, scale: u32, colour: u32) {
    let mut x = 0;
    for columns in text.chars().map(columns) {
        if x + columns.len() as u32 * scale > TEXT_WIDTH {
            break;
        }
        for bits in columns {
            for y in (0..8).filter(|y| bits >> y & 1 == 1) {
                fill(image, TEXT_LEFT + x, top + y * scale, scale, scale, colour);
            }
            x += scale;
        }
    }
}

fn is_in_font(c: char) -> bool {
    c.is_ascii_graphic() || c == ' '
}

/// The columns of a character that have ink, and a blank one after them. Bit n of each is row n.
fn columns(c: char) -> Vec<u8> {
    let code = if is_in_font(c) { c } else { '?' } as usize;
    let rows = &Font::default().0[code * 8..][..8];
    let column = |x: u8| rows.iter().rev().fold(0_u8, |bits, row| bits << 1 | row >> x & 1);
    let all: Vec<u8> = (0..8).map(column).collect();
    match (all.iter().position(|&bits| bits != 0), all.iter().rposition(|&bits| bits != 0)) {
        (Some(first), Some(last)) => [&all[first..=last], &[0]].concat(),
        _ => vec![0; 4],
    }
}

fn width(text: &str) -> u32 {
    text.chars().map(|c| columns(c).len() as u32).sum()
}

fn wrap(text: &str) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split_whitespace() {
        match lines.pop_if(|line| width(&format!("{line} {word}")) <= TEXT_WIDTH) {
            Some(line) => lines.push(format!("{line} {word}")),
            None => lines.push(word.into()),
        }
    }
    lines
}
