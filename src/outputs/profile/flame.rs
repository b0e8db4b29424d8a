//! A flame graph that runs no script. Each call lies on its caller, as wide as its share of the samples.

use std::fmt::Write;

use cartwheel_runtime::debug::Profile;
use quick_xml::escape::escape;

use super::label;
use crate::outputs::overwrite::FLAME_OPENING;

const WIDTH: f64 = 1200.0;
const ROW: usize = 20;
/// Of a letter, about.
const LETTER: f64 = 7.3;

pub fn graph(profile: &Profile) -> String {
    let stacks: Vec<_> = profile.stacks.iter().collect();
    let samples: u64 = profile.stacks.values().sum();
    let rows = stacks.iter().map(|(stack, _)| stack.len()).max().unwrap_or(0);
    let height = (rows + 2) * ROW;
    let mut svg = format!(
        "{FLAME_OPENING}<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 {WIDTH} {height}\" width=\"{WIDTH}\" \
         font-family=\"monospace\" font-size=\"12\">\n<rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n\
         <text x=\"4\" y=\"18\">{} frames, {samples} samples. Orange is the cart's code, and blue the console's and Lua's. \
         Point at a bar for its share.</text>\n",
        profile.frames
    );
    for row in 0..rows {
        let mut left = 0.0;
        // The stacks are in order, so those that begin alike lie together.
        for group in stacks.chunk_by(|a, b| a.0.get(..=row) == b.0.get(..=row)) {
            let share = group.iter().map(|(_, count)| **count).sum::<u64>() as f64 / samples as f64;
            let (x, y, width) = (left * WIDTH, height - (row + 1) * ROW, share * WIDTH);
            left += share;
            let Some(&function) = group[0].0.get(row).filter(|_| width > 0.2) else { continue };
            let hue = if profile.functions[function].place.is_some() { 18 } else { 190 }
                + function * 7 % 30;
            let name = label(profile, function).replace(['\u{fffe}', '\u{ffff}'], " ");
            let shown: String = name.chars().take(((width - 6.0) / LETTER) as usize).collect();
            let _ = writeln!(
                svg,
                "<g><title>{}: {:.1}%</title><rect x=\"{x:.1}\" y=\"{y}\" width=\"{width:.1}\" height=\"{ROW}\" \
                 fill=\"hsl({hue},85%,72%)\" stroke=\"#fff\"/><text x=\"{:.1}\" y=\"{}\">{}</text></g>",
                escape(&name),
                share * 100.0,
                x + 4.0,
                y + 14,
                escape(&shown)
            );
        }
    }
    svg + "</svg>\n"
}
