//! A game in a folder, played and edited by the tests of maps.

use cartwheel_import::sheet;
use cartwheel_machine::Input;
use cartwheel_machine::cart::bank::SWEETIE_16;
use cartwheel_runtime::{Event, Options, Timeline};
use serde_json::{Value, json};

use super::*;
use crate::host;

pub(super) struct Game {
    pub folder: TempDir,
    pub timeline: Timeline,
    pub warnings: Vec<String>,
}

/// A sheet in which tile 0 is blank, and no other looks like another or like itself turned. Only tile 0 has colour 0.
pub(super) fn lopsided_sheet() -> Vec<u8> {
    let pixel =
        |at: usize| if at < 64 { 0 } else { (crc32fast::hash(&at.to_le_bytes()) % 15 + 1) as u8 };
    let bytes = Vec::from_iter((0..8192).map(|at| pixel(at * 2) | pixel(at * 2 + 1) << 4));
    sheet::write(&bytes, SWEETIE_16.as_chunks().0)
}

/// A map in Tiled's JSON, with square tiles of `side` pixels from `set.png`.
pub(super) fn tmj(side: usize, width: usize, layers: Value) -> String {
    let height = layers[0]["data"].as_array().map_or(1, |cells| cells.len() / width);
    let tileset = json!({ "firstgid": 1, "image": "set.png", "columns": 128 / side });
    let map = json!({
        "width": width, "height": height, "tilewidth": side, "tileheight": side,
        "tilesets": [tileset], "layers": layers,
    });
    map.to_string()
}

pub(super) fn tile_layer(name: &str, cells: &[u32]) -> Value {
    json!({ "type": "tilelayer", "name": name, "data": cells })
}

impl Game {
    /// The folder also has [`lopsided_sheet`] as `set.png`.
    pub(super) fn new(code: &str, files: &[(&str, &str)]) -> Self {
        let folder = folder(&[("main.lua", code.as_bytes()), ("set.png", &lopsided_sheet())]);
        for (name, text) in files {
            fs::write(folder.path().join(name), text).unwrap();
        }
        let cart =
            project::load(folder.path().join("main.lua")).unwrap_or_else(|it| panic!("{it}"));
        Self::of(folder, &cart)
    }

    pub(super) fn of(folder: TempDir, cart: &Cart) -> Self {
        let options = Options { reloadable: true, ..Options::default() };
        let timeline = Timeline::new(host::console(cart, options).unwrap(), 64 << 20);
        Self { folder, timeline, warnings: cart.warnings.clone() }
    }

    pub(super) fn cart(&self) -> Result<Cart, LoadError> {
        project::load(self.folder.path().join("main.lua"))
    }

    /// The traces of the last of so many frames, or the error.
    pub(super) fn play(&mut self, frames: usize) -> String {
        let mut traces = Vec::new();
        for _ in 0..frames {
            traces.clear();
            if let Err(error) = self.timeline.tick(&Input::default()) {
                return error.to_string();
            }
            for event in self.timeline.console_mut().take_events() {
                match event {
                    Event::Trace(text) => traces.push(String::from_utf8(text).unwrap()),
                    Event::Warning(text) => self.warnings.push(text),
                    _ => {}
                }
            }
        }
        traces.join("\n")
    }

    /// A digest of the next frame.
    #[track_caller]
    pub(super) fn picture(&mut self) -> u32 {
        assert_eq!(self.play(1), "");
        self.timeline.console().frame_digest()
    }

    /// Saves a file, which is to need no note.
    #[track_caller]
    pub(super) fn save(&mut self, name: &str, text: &str) {
        fs::write(self.folder.path().join(name), text).unwrap();
        let reloaded = self.timeline.reload(&self.cart().unwrap());
        assert_eq!(reloaded.unwrap_or_else(|error| panic!("{error}")).notes, [""; 0]);
    }
}

/// What a cart with the sheet and these `tags` draws in a frame.
#[track_caller]
pub(super) fn drawn(tags: &str, code: &str, files: &[(&str, &str)]) -> u32 {
    Game::new(&format!("-- tiles: set.png\n{tags}\nfunction TIC() cls() {code} end"), files)
        .picture()
}
