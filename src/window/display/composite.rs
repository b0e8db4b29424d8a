//! The picture, enlarged so that small text fits over it, and the few ways of drawing on it.

use cartwheel_machine::Picture;
use cartwheel_machine::text::printable;
use embedded_graphics::image::GetPixel;
use embedded_graphics::mono_font::{MonoFont, iso_8859_1 as latin1};
use embedded_graphics::prelude::{OriginDimensions, Point};

/// Red, green, blue and opacity.
pub type Colour = [u8; 4];

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Area {
    pub x: i32,
    pub y: i32,
    pub width: i32,
    pub height: i32,
}

impl Area {
    pub fn new(x: i32, y: i32, width: i32, height: i32) -> Self {
        Self { x, y, width, height }
    }

    pub fn contains(&self, x: i32, y: i32) -> bool {
        (self.x..self.x + self.width).contains(&x) && (self.y..self.y + self.height).contains(&y)
    }

    /// With so much more on every side.
    pub fn grown(&self, by: i32) -> Self {
        Self::new(self.x - by, self.y - by, self.width + 2 * by, self.height + 2 * by)
    }

    pub fn middle(&self) -> (i32, i32) {
        (self.x + self.width / 2, self.y + self.height / 2)
    }
}

#[derive(Default, PartialEq)]
pub struct Composite {
    /// How many of its pixels make one of the picture's, each way.
    pub detail: i32,
    pub pixels: Vec<Colour>,
}

impl Composite {
    pub fn width(&self) -> i32 {
        Picture::WIDTH as i32 * self.detail
    }

    pub fn height(&self) -> i32 {
        Picture::HEIGHT as i32 * self.detail
    }

    /// Starts over with `picture`, at `light` 255ths of its brightness.
    pub fn load(&mut self, picture: &Picture, detail: i32, light: u8) {
        self.detail = detail;
        self.pixels.clear();
        if (detail, light) == (1, 255) {
            return self.pixels.extend_from_slice(picture.pixels());
        }
        for row in picture.pixels().chunks(Picture::WIDTH) {
            let start = self.pixels.len();
            for &[red, green, blue, _] in row {
                let lit = blend([0, 0, 0, 255], [red, green, blue, light]);
                self.pixels.extend(std::iter::repeat_n(lit, detail as usize));
            }
            let end = self.pixels.len();
            (1..detail).for_each(|_| self.pixels.extend_from_within(start..end));
        }
    }

    /// Starts over with one colour.
    pub fn clear(&mut self, detail: i32, colour: Colour) {
        self.detail = detail;
        self.pixels.clear();
        self.pixels.resize((self.width() * self.height()) as usize, colour);
    }

    pub fn fill(&mut self, area: Area, colour: Colour) {
        let (width, height) = (self.width(), self.height());
        let [left, right] = [area.x, area.x + area.width.max(0)].map(|x| x.clamp(0, width));
        for y in area.y.max(0)..(area.y + area.height).min(height) {
            let row = &mut self.pixels[(y * width + left) as usize..(y * width + right) as usize];
            match colour {
                [.., 255] => row.fill(colour),
                _ => row.iter_mut().for_each(|pixel| *pixel = blend(*pixel, colour)),
            }
        }
    }

    /// The width of a character and the height of a line. At least 64 by 20 fit.
    pub fn cell(&self) -> (i32, i32) {
        let (font, zoom) = self.font();
        let size = font.character_size * zoom as u32;
        (size.width as i32, size.height as i32 + self.detail)
    }

    /// Draws one line, cut to `columns` characters. `y` is the top of its cell.
    pub fn text(&mut self, x: i32, y: i32, columns: i32, text: &str, colour: Colour) {
        let mut line = one_line(text);
        if line.chars().count() > columns as usize {
            line = line.chars().take((columns - 2).max(0) as usize).chain("..".chars()).collect();
        }
        let (font, zoom) = self.font();
        let (width, height) = (font.character_size.width as i32, font.character_size.height as i32);
        // The font is one picture, with its glyphs in a grid.
        let per_row = font.image.size().width as i32 / width;
        let top = y + (self.detail + 1) / 2;
        for (column, character) in (0..).zip(line.chars()) {
            let glyph = font.glyph_mapping.index(character) as i32;
            let corner = Point::new(glyph % per_row * width, glyph / per_row * height);
            for at in (0..width * height).map(|n| Point::new(n % width, n / width)) {
                if font.image.pixel(corner + at).is_some_and(|ink| ink.is_on()) {
                    let left = x + (column * width + at.x) * zoom;
                    self.fill(Area::new(left, top + at.y * zoom, zoom, zoom), colour);
                }
            }
        }
    }

    /// The tallest font, enlarged by a whole number, that is about five picture pixels high.
    fn font(&self) -> (&'static MonoFont<'static>, i32) {
        use latin1::{FONT_4X6, FONT_6X10, FONT_7X13, FONT_9X15, FONT_9X18, FONT_10X20};
        let height = |font: &MonoFont| font.character_size.height as i32;
        let fonts = [&FONT_6X10, &FONT_7X13, &FONT_9X15, &FONT_9X18, &FONT_10X20];
        let zoomed = fonts.into_iter().map(|font| (font, (5 * self.detail + 1) / height(font)));
        let fitting = zoomed.filter(|&(_, zoom)| zoom > 0);
        fitting.max_by_key(|&(font, zoom)| height(font) * zoom).unwrap_or((&FONT_4X6, 1))
    }
}

/// Any text as one line of visible characters.
pub fn one_line(text: &str) -> String {
    printable(text).replace('\t', "  ").replace('\n', " ")
}

fn blend(under: Colour, over: Colour) -> Colour {
    let opacity = u16::from(over[3]);
    let mix = |i: usize| u16::from(over[i]) * opacity + u16::from(under[i]) * (255 - opacity);
    [(mix(0) / 255) as u8, (mix(1) / 255) as u8, (mix(2) / 255) as u8, 255]
}
