//! The tile data of a layer in a module, which `cartwheel.level` reads.
//!
//! Tiles may lie on top of each other and off the grid, so a layer is a pile of planes, and a tile goes into the plane
//! above all that it overlaps. Most layers have one.
//!
//! A map may be required only for its objects. So what is wrong with its tiles is no error here: the layer carries the
//! message, and the library gives it to a game that uses them.

use cartwheel_machine::cart::Fault;
use serde_json::{Value, json};

use super::TiledFile;
use super::document::Fields;
use super::parts::{
    CELL_LIMIT, Cutter, Layer, Losses, Part, Surroundings, tile_at, too_many_cells,
};
use crate::cells::Plane;
use crate::sheet::Transparency;

/// The fields of a layer that only the library reads.
pub(super) const FIELDS: [&str; 4] = ["cells", "values", "losses", "refusal"];

/// The most tiles that may have their corners in one cell of a layer.
const PILE_LIMIT: usize = 64;

// The bits of a cell, above its id and its orientation. The third byte is its offset in pixels.
const IS_PRESENT: u32 = 1 << 11;
const IS_SEE_THROUGH: u32 = 1 << 12;
/// A blank part of a larger tile, which does not replace what is under it.
const IS_FILLER: u32 = 1 << 13;

/// How many more cells the layers of one file may have, at each step from the file to the game.
pub(crate) struct Allowance {
    read: usize,
    parts: usize,
    piled: usize,
    written: usize,
}

impl Default for Allowance {
    fn default() -> Self {
        Self { read: CELL_LIMIT, parts: CELL_LIMIT, piled: CELL_LIMIT, written: CELL_LIMIT }
    }
}

fn spend(left: &mut usize, cells: usize) -> Result<(), String> {
    *left = left.checked_sub(cells).ok_or_else(too_many_cells)?;
    Ok(())
}

/// Those of [`FIELDS`] that a tile layer has. `name` is that of its file.
pub(super) fn fields(
    file: &TiledFile,
    layer: Layer,
    around: &Surroundings,
    name: &str,
    allowance: &mut Allowance,
) -> Value {
    let mut cutter = Cutter::new(file, around, allowance.parts);
    let cells = cells(&mut cutter, layer, around, allowance);
    allowance.parts = cutter.room;
    cutter.losses.add_effects(layer.0);
    let mut fields = match cells {
        Ok(cells) => json!({ "cells": cells }),
        Err(cause) => json!({ "refusal": Fault::from(cause).describe(name) }),
    };
    fields["losses"] = lines(cutter.losses, name);
    if let Some(values) = layer.0["values"].as_array() {
        let width = layer.0.count("width").max(1) as i64;
        let cells = (0..)
            .zip(values)
            .map(|(at, it)| ([at % width, at / width], it.as_u64().unwrap_or(0) as u32));
        fields["values"] = Plane(cells.filter(|(_, value)| *value != 0).collect()).to_text().into();
    }
    fields
}

/// The `losses` of a group or a picture.
pub(super) fn losses_of(layer: &Value, name: &str) -> Value {
    let mut losses = Losses::default();
    if layer.text("type") == "group" {
        losses.add_effects(layer);
    }
    losses.add_picture(layer);
    lines(losses, name)
}

fn lines(losses: Losses, name: &str) -> Value {
    let lines = Vec::from_iter(losses.0.into_values().map(|it| Fault::from(it).describe(name)));
    json!((!lines.is_empty()).then(|| lines.join("\n")))
}

fn cells(
    cutter: &mut Cutter,
    layer: Layer,
    around: &Surroundings,
    allowance: &mut Allowance,
) -> Result<String, String> {
    spend(&mut allowance.read, cutter.size_of(layer.0))?;
    let parts = cutter.cut_layer(layer)?;
    cutter.check_tilesets()?;
    let mut text = String::new();
    for plane in pile_up(&parts, around, allowance)? {
        spend(&mut allowance.written, plane.area())?;
        text += &plane.to_text();
    }
    Ok(text)
}

/// A part that has its plane.
struct Laid {
    pixel: [i64; 2],
    plane: usize,
    /// How many parts have their corners in its cell by now, and the number of the one before it.
    pile: usize,
    previous: usize,
}

fn pile_up(
    parts: &[Part],
    around: &Surroundings,
    allowance: &mut Allowance,
) -> Result<Vec<Plane>, String> {
    let Some(first) = parts.first() else { return Ok(Vec::new()) };
    let (mut least, mut most, mut reach) = (first.pixel, first.pixel, 0);
    for &Part { pixel: [x, y], .. } in parts {
        (least, most) = ([least[0].min(x), least[1].min(y)], [most[0].max(x), most[1].max(y)]);
        // On one grid, a part can overlap only those in its own cell.
        if ((x ^ first.pixel[0]) | (y ^ first.pixel[1])) & 7 != 0 {
            reach = 1;
        }
    }
    let [left, top] = least.map(|it| (it >> 3) - reach);
    let [width, height] = [(most[0] >> 3) + reach + 1 - left, (most[1] >> 3) + reach + 1 - top];
    let area = usize::try_from(width.saturating_mul(height)).unwrap_or(usize::MAX);
    spend(&mut allowance.piled, area)?;
    let place = |x: i64, y: i64| ((y - top) * width + x - left) as usize;

    // Parts are numbered from 1. This has the latest in each cell, or 0.
    let mut latest = vec![0; area];
    let mut laid = vec![Laid { pixel: [0; 2], plane: 0, pile: 0, previous: 0 }];
    let mut planes = Vec::<Plane>::new();
    for part in parts {
        let (x, y, mut plane) = (part.pixel[0] >> 3, part.pixel[1] >> 3, 0);
        for row in y - reach..=y + reach {
            for mut number in latest[place(x - reach, row)..=place(x + reach, row)].iter().copied()
            {
                while number != 0 {
                    let under = &laid[number];
                    if (0..2).all(|axis| under.pixel[axis].abs_diff(part.pixel[axis]) < 8) {
                        plane = plane.max(under.plane + 1);
                    }
                    number = under.previous;
                }
            }
        }
        let previous = std::mem::replace(&mut latest[place(x, y)], laid.len());
        let pile = laid[previous].pile + 1;
        if pile > PILE_LIMIT {
            let tile = tile_at(part.tile);
            return Err(format!("{tile} is over the limit of {PILE_LIMIT} tiles in one cell"));
        }
        laid.push(Laid { pixel: part.pixel, plane, pile, previous });

        let sight = match around.transparency[usize::from(part.id)] {
            Transparency::None => 0,
            Transparency::Whole if part.is_of_several => IS_FILLER,
            Transparency::Whole | Transparency::Partial => IS_SEE_THROUGH,
        };
        let [across, down] = [part.pixel[0] as u32 & 7, part.pixel[1] as u32 & 7];
        let tile = u32::from(part.id) | u32::from(part.orientation.bits()) << 8;
        if plane == planes.len() {
            planes.push(Plane::default());
        }
        planes[plane].0.push(([x, y], tile | IS_PRESENT | sight | across << 16 | down << 19));
    }
    Ok(planes)
}
