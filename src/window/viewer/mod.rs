//! The viewer: pages that show a copy of the art and sound in RAM. It has no way to reach the game.

mod map;
mod page;
mod palette;
mod sheet;
mod sounds;

use cartwheel_machine::Button;
use cartwheel_runtime::Assets;

use super::display::{Area, Composite, QUIET, RAISED, TEXT, YELLOW};
use super::sound::Jukebox;
use map::MapPage;
use page::{BAR, FAINT, Gesture, Layout, PAPER, Subject};
use palette::PalettePage;
use sheet::SheetPage;
use sounds::SoundsPage;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Page {
    Tiles,
    Sprites,
    Map,
    Palette,
    Sounds,
}

/// Each input, and what it does.
type Hints = &'static [(&'static str, &'static str)];

/// Each page's title, and its keys and their meanings.
const PAGES: [(Page, &str, Hints); 5] = [
    (Page::Tiles, "Tiles", &[("Arrows", "move"), ("V", "vbank")]),
    (Page::Sprites, "Sprites", &[("Arrows", "move"), ("V", "vbank")]),
    (Page::Map, "Map", &[("Drag", "move"), ("Wheel + -", "zoom"), ("Home", "fit")]),
    (Page::Palette, "Palette", &[("Arrows", "move")]),
    (Page::Sounds, "Sounds", &[("Click, Enter", "play, stop"), ("Arrows", "move")]),
];

/// It keeps its page and place while it is closed.
pub struct Viewer {
    is_open: bool,
    /// `None` until the game has answered.
    assets: Option<Assets>,
    jukebox: Jukebox,
    layout: Layout,
    page: Page,
    sheets: [SheetPage; 2],
    map: MapPage,
    palette: PalettePage,
    sounds: SoundsPage,
    in_overlay: bool,
    pointer: Option<(i32, i32)>,
    is_dragging: bool,
    /// The part of a wheel's notch that has yet to count.
    scrolled: f64,
}

impl Viewer {
    pub fn new(jukebox: Jukebox) -> Self {
        Self {
            is_open: false,
            assets: None,
            jukebox,
            layout: Layout::new(1),
            page: Page::Tiles,
            sheets: [0, 256].map(SheetPage::starting_at),
            map: MapPage::default(),
            palette: PalettePage::default(),
            sounds: SoundsPage::default(),
            in_overlay: false,
            pointer: None,
            is_dragging: false,
            scrolled: 0.0,
        }
    }

    pub fn is_open(&self) -> bool {
        self.is_open
    }

    pub fn set_open(&mut self, is_open: bool) {
        self.is_open = is_open;
        self.assets = None;
        self.is_dragging = false;
        self.jukebox.play(None);
    }

    pub fn show(&mut self, assets: Assets) {
        self.assets = self.is_open.then_some(assets);
    }

    /// Lays it out for a composite of this detail.
    pub fn fit(&mut self, detail: i32) {
        self.layout = Layout::new(detail);
    }

    /// Whether its picture changes by itself.
    pub fn is_animated(&self) -> bool {
        self.is_open && self.page == Page::Sounds
    }

    /// Takes a key by its name. False if it means nothing here.
    pub fn key(&mut self, name: &str, is_shifted: bool) -> bool {
        match name {
            "1" | "2" | "3" | "4" | "5" => {
                self.page = PAGES[usize::from(name.as_bytes()[0] - b'1')].0
            }
            "tab" => self.turn(if is_shifted { -1 } else { 1 }),
            "v" => self.in_overlay ^= true,
            "equals" | "numpadplus" | "pageup" => self.take(Gesture::Zoom(1, None)),
            "minus" | "numpadminus" | "pagedown" => self.take(Gesture::Zoom(-1, None)),
            "home" => self.take(Gesture::Home),
            _ => return false,
        }
        true
    }

    /// Takes a direction or a button, from a pad or a key.
    pub fn button(&mut self, button: Button, is_shifted: bool) {
        let step = if is_shifted { Gesture::Leap } else { Gesture::Step };
        match button {
            Button::UP => self.take(step(0, -1)),
            Button::DOWN => self.take(step(0, 1)),
            Button::LEFT => self.take(step(-1, 0)),
            Button::RIGHT => self.take(step(1, 0)),
            Button::A => self.take(Gesture::Choose),
            Button::X => self.turn(-1),
            Button::Y => self.turn(1),
            _ => {}
        }
    }

    pub fn point(&mut self, at: Option<(i32, i32)>) {
        let before = std::mem::replace(&mut self.pointer, at);
        let Some((x, y)) = at else { return };
        if let Some(before) = before.filter(|_| self.is_dragging) {
            self.take(Gesture::Drag(x - before.0, y - before.1));
        }
        self.take(Gesture::Point(x, y));
    }

    pub fn click(&mut self, is_down: bool) {
        self.is_dragging = is_down;
        let Some((x, y)) = self.pointer.filter(|_| is_down) else { return };
        match self.tabs().find(|(.., area)| area.contains(x, y)) {
            Some((page, ..)) => {
                self.page = page;
                self.is_dragging = false;
            }
            None => self.take(Gesture::Click(x, y)),
        }
    }

    pub fn scroll(&mut self, notches: f64) {
        self.scrolled += notches;
        self.take(Gesture::Zoom(self.scrolled as i32, self.pointer));
        self.scrolled = self.scrolled.fract();
        self.point(self.pointer);
    }

    fn turn(&mut self, by: i32) {
        self.page = PAGES[(self.page as i32 + by).rem_euclid(PAGES.len() as i32) as usize].0;
    }

    fn take(&mut self, gesture: Gesture) {
        let Some(assets) = &self.assets else { return };
        let subject = Subject { assets, layout: self.layout, in_overlay: self.in_overlay };
        match self.page {
            Page::Tiles | Page::Sprites => {
                self.sheets[self.page as usize].take(gesture, &self.layout)
            }
            Page::Map => self.map.take(gesture, &subject),
            Page::Palette => self.palette.take(gesture, &self.layout),
            Page::Sounds => self.sounds.take(gesture, &subject, &self.jukebox),
        }
    }

    fn subject(&self) -> Option<Subject<'_>> {
        let Self { layout, in_overlay, .. } = *self;
        Some(Subject { assets: self.assets.as_ref()?, layout, in_overlay })
    }

    fn tabs(&self) -> impl Iterator<Item = (Page, &'static str, Area)> + use<> {
        let Layout { column, body, .. } = self.layout;
        PAGES.into_iter().scan(0, move |left, (page, title, _)| {
            let area = Area::new(*left, 0, (title.len() as i32 + 4) * column, body.y);
            *left += area.width;
            Some((page, title, area))
        })
    }

    /// Whether it is open, and has something to show.
    pub fn is_shown(&self) -> bool {
        self.assets.is_some()
    }

    /// Fills the composite, and gives the top of the lines that notes should leave in view.
    pub fn draw(&self, composite: &mut Composite, frame: u64) -> i32 {
        let layout @ Layout { unit, column, body, .. } = self.layout;
        composite.clear(unit, PAPER);
        let Some(subject) = self.subject() else { return composite.height() };
        match self.page {
            Page::Tiles | Page::Sprites => {
                self.sheets[self.page as usize].draw(composite, &subject)
            }
            Page::Map => self.map.draw(composite, &subject),
            Page::Palette => self.palette.draw(composite, &subject),
            Page::Sounds => self.sounds.draw(composite, &subject, &self.jukebox),
        }

        let top = Area { y: 0, height: body.y, ..body };
        composite.fill(top, BAR);
        for (page, title, area) in self.tabs() {
            if page == self.page {
                composite.fill(area, RAISED);
            }
            let (digit, ink) = (page as u8 + 1, if page == self.page { YELLOW } else { TEXT });
            layout.write(composite, area, &[(&format!("{digit} "), FAINT), (title, ink)]);
        }
        let frame = format!("frame {frame}");
        let x = body.width - (frame.len() as i32 + 2) * column;
        layout.write(composite, Area { x, ..top }, &[(&frame, QUIET)]);

        let bottom = Area { y: body.y + body.height, ..top };
        composite.fill(bottom, BAR);
        let hints = PAGES[self.page as usize].2.iter().chain(&[("Tab", "page"), ("Esc", "close")]);
        let hints: Vec<_> = hints
            .flat_map(|&(keys, meaning)| {
                let state = if self.in_overlay { " 1  " } else { " 0  " };
                let gap = if meaning == "vbank" { state } else { "  " };
                [(keys, TEXT), (" ", TEXT), (meaning, QUIET), (gap, YELLOW)]
            })
            .collect();
        layout.write(composite, bottom, &hints);
        layout.split().0.y
    }
}

#[cfg(test)]
mod tests;
