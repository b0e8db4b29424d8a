//! A frame with the calls that drew it, in a form that is small enough to keep for a report.

use std::collections::BTreeMap;
use std::fmt::Write;

use cartwheel_machine::Picture;
use cartwheel_machine::text::printable;
use cartwheel_runtime::compare::Drawing;

use super::difference::png;

/// With more calls than this, those of one line are taken together.
const MOST_CALLS: usize = 300;
const WIDTH: usize = Picture::SCREEN_WIDTH;

#[derive(Debug)]
pub struct Annotated {
    pub png: Vec<u8>,
    /// Each call that shows, and its pixels as the data of an SVG path.
    pub calls: Vec<(String, String)>,
}

impl Annotated {
    pub(super) fn of(drawing: &Drawing, tidy: &dyn Fn(&str) -> String) -> Self {
        let mut groups = BTreeMap::<(String, usize), Group>::new();
        for (index, (call, pixels)) in drawing.calls.iter().enumerate() {
            let own = if drawing.calls.len() > MOST_CALLS { 0 } else { index };
            let group = groups
                .entry((call.stack.to_string(), own))
                .or_insert_with(|| Group { first: format!("{call:#}"), ..Group::default() });
            group.count += 1;
            group.pixels.extend(pixels);
        }
        let calls = groups.into_values().map(|Group { first, count, mut pixels }| {
            let more = if count > 1 {
                format!(" (and {} more calls from that line)", count - 1)
            } else {
                String::new()
            };
            pixels.sort_unstable();
            (printable(&tidy(&first)) + &more, outline(&pixels))
        });
        Self { png: png(&drawing.picture.screen()), calls: calls.collect() }
    }
}

#[derive(Default)]
struct Group {
    first: String,
    count: usize,
    pixels: Vec<usize>,
}

/// A rectangle for each run of pixels in a row.
fn outline(pixels: &[usize]) -> String {
    let mut path = String::new();
    for run in pixels.chunk_by(|a, b| a + 1 == *b && b % WIDTH > 0) {
        let _ = write!(
            path,
            "M{} {}h{length}v1h-{length}z",
            run[0] % WIDTH,
            run[0] / WIDTH,
            length = run.len()
        );
    }
    path
}
