//! A game as one web page: the page of `crates/web`, its scripts, the module and the cart.

use std::io::Write;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use cartwheel_machine::bindings::GameControls;
use cartwheel_machine::cart::{Identity, header, stamp};
use cartwheel_machine::text::printable;
use cartwheel_machine::{Button, Key, Tape, png_file};
use cartwheel_web::files::{MODULE, NOTICES, SCRIPTS, STYLE, TEMPLATE};
use flate2::Compression;
use flate2::write::DeflateEncoder;
use rawzip::time::UtcDateTime;
use rawzip::{CompressionMethod, ZipArchiveWriter};
use serde_json::{Value, json};

use super::Bundle;

const OPENING: &str = "<!doctype html>\n<!-- a game made with cartwheel -->\n";
/// The start of 1980, which is the earliest date of a zipped file. A fixed one keeps builds the same.
const ZIP_EPOCH: i64 = 315_532_800;

/// What a web page does beside letting the game be played.
#[derive(Clone, Debug, Default)]
pub struct PageOptions {
    /// A tape that plays at once, after which the player takes over. The files that it names are ignored.
    pub tape: Option<Arc<Tape>>,
    /// A frame to run to at full speed, and pause on.
    pub stop_at: Option<u64>,
    /// Whether the play can be rewound, stepped and kept as a tape.
    pub has_dev_keys: bool,
    /// What the time bar marks beside the tape's snaps.
    pub goals: Vec<GoalFrame>,
}

/// The frame in which a tape's goal is met; or for the first that is not, the last frame.
#[derive(Clone, Debug)]
pub struct GoalFrame {
    pub frame: u64,
    pub name: String,
    pub is_met: bool,
}

impl Bundle {
    /// The game as an HTML file that needs no other, and no network.
    pub fn to_page(&self, options: &PageOptions) -> String {
        // The parts are filled in one pass, so that a cart's text is never taken for a placeholder.
        let mut parts = TEMPLATE.split("{{");
        let mut page = [OPENING, parts.next().unwrap_or_default()].concat();
        for (name, rest) in parts.filter_map(|part| part.split_once("}}")) {
            page += &self.page_part(name, options);
            page += rest;
        }
        stamp::on_text(page, "<!-- ", " -->")
    }

    /// [That page](Self::to_page) as the `index.html` of a zip file, which is how itch.io takes a game.
    pub fn to_zip(&self, options: &PageOptions) -> Vec<u8> {
        let write = || -> Result<_, rawzip::Error> {
            let mut zip = ZipArchiveWriter::new(Vec::new());
            // The comment ends the file, and is room for the stamp.
            zip.set_comment(" ".repeat(stamp::LENGTH));
            let index = zip
                .new_file("index.html")
                .unix_permissions(0o100_644)
                .last_modified(UtcDateTime::from_unix(ZIP_EPOCH));
            let (mut entry, checker) =
                index.compression_method(CompressionMethod::DEFLATE).start()?;
            let mut writer = checker.wrap(DeflateEncoder::new(&mut entry, Compression::default()));
            writer.write_all(self.to_page(options).as_bytes())?;
            let (encoder, descriptor) = writer.finish()?;
            encoder.finish()?;
            entry.finish(descriptor)?;
            zip.finish()
        };
        let mut file = write().expect("writing to memory cannot fail");
        file.truncate(file.len() - stamp::LENGTH);
        file.extend(stamp::after(&file).bytes());
        file
    }

    fn page_part(&self, name: &str, options: &PageOptions) -> String {
        let code = &self.contents.code;
        let text = |text: &str| quick_xml::escape::escape(printable(text)).into_owned();
        match name {
            "title" => text(&self.label.title),
            "byline" => text(&self.label.byline),
            "description" => text(&self.label.description),
            "input" | "saveid" => text(&String::from_utf8_lossy(header::tag(code, name))),
            "identity" => {
                let Identity { title, key, sample, .. } = Identity::of(code);
                text(&json!({ "title": title, "key": key, "sample": sample }).to_string())
            }
            "controls" => text(&controls(&GameControls::of(code, &mut Vec::new())).to_string()),
            "landmarks" => text(&landmarks(options).to_string()),
            "name" => text(&self.name),
            "stop-at" => options.stop_at.map(|frame| frame.to_string()).unwrap_or_default(),
            "dev" => options.has_dev_keys.to_string(),
            "label" => BASE64_STANDARD.encode(png_file::encode(&self.label.draw())),
            "cart" => BASE64_STANDARD.encode(self.to_tic()),
            "tape" => {
                BASE64_STANDARD.encode(options.tape.as_deref().map(portable).unwrap_or_default())
            }
            "module" => BASE64_STANDARD.encode(MODULE),
            "notices" => text(NOTICES),
            "style" => STYLE.into(),
            "script" => script(),
            _ => unreachable!("page.html has no other placeholder"),
        }
    }
}

/// `GameControls` in bindings.js.
fn controls(game: &GameControls) -> Value {
    let map = game.button_map();
    let keys = |pairs: &[(Key, Button)]| {
        Value::from_iter(pairs.iter().map(|(key, button)| json!([key.code(), button.id()])))
    };
    let pad = map.pad.iter().map(|(control, button)| json!([control.name(), button.id()]));
    json!({
        "actions": Value::from_iter(Button::all().map(|it| game.action(it).unwrap_or_default())),
        "keys": keys(&map.keys),
        "spareKeys": keys(&map.spare_keys),
        "pad": Value::from_iter(pad),
    })
}

/// A list of `Landmark` in elements.js.
fn landmarks(options: &PageOptions) -> Value {
    let snaps = options.tape.iter().flat_map(|tape| &tape.snaps);
    let snaps = snaps.map(|(frame, name)| json!({ "frame": frame, "name": name, "kind": "snap" }));
    let goals = options.goals.iter().map(|GoalFrame { frame, name, is_met }| {
        json!({ "frame": frame, "name": name, "kind": if *is_met { "goal" } else { "missed" } })
    });
    snaps.chain(goals).collect()
}

/// The tape's text, without the paths of its author's machine. It is never empty, which would be no tape.
fn portable(tape: &Tape) -> String {
    let mut tape = tape.clone();
    tape.files.clear();
    format!("{tape}\n")
}

/// The page's JavaScript modules as one. They share its scope, and each `import` takes one line.
fn script() -> String {
    let lines = SCRIPTS.iter().flat_map(|script| script.lines());
    let lines = lines.filter(|line| !line.starts_with("import "));
    lines.flat_map(|line| [line.strip_prefix("export ").unwrap_or(line), "\n"]).collect()
}
