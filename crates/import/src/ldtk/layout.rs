//! Where each level lies in its world, and in the console's map when a tag names the project.

use super::Source;
use super::json::Checked;
use crate::cells::{HEIGHT, WIDTH};

pub(super) struct Place {
    /// In pixels.
    pub world: [i64; 2],
    /// `None` if the map has no room for it.
    pub cell: Option<[usize; 2]>,
}

/// In cells.
struct Rectangle {
    start: [i64; 2],
    end: [i64; 2],
}

impl Rectangle {
    fn overlaps(&self, other: &Self) -> bool {
        (0..2).all(|axis| self.start[axis] < other.end[axis] && other.start[axis] < self.end[axis])
    }
}

const MAP_SIZE: [i64; 2] = [WIDTH as i64, HEIGHT as i64];

/// The map shows the first world. It starts from that world's top left if all of it fits, and else from its first level's.
pub(super) fn places(sources: &[Source]) -> Result<Vec<Place>, String> {
    let (mut places, mut rectangles) = (Vec::new(), Vec::new());
    for world in sources.chunk_by(|a, b| a.world == b.world) {
        let mut next = 0;
        for source in world {
            let (corner, size) = bounds(source, &mut next)
                .map_err(|cause| format!("{}: {cause}", source.called()))?;
            places.push(Place { world: corner, cell: None });
            if source.world == sources[0].world {
                let start = corner.map(|it| it.div_euclid(8));
                let end = [0, 1].map(|axis| start[axis] + (size[axis] + 7) / 8);
                rectangles.push(Rectangle { start, end });
            }
        }
    }
    let origin = [0, 1].map(|axis| {
        let least = rectangles.iter().map(|it| it.start[axis]).min().unwrap_or(0);
        let all_fit = rectangles.iter().all(|it| it.end[axis] - least <= MAP_SIZE[axis]);
        if all_fit { least } else { rectangles[0].start[axis] }
    });
    let mut taken = Vec::new();
    for (place, rectangle) in places.iter_mut().zip(rectangles) {
        let fits = (0..2).all(|axis| {
            rectangle.start[axis] >= origin[axis]
                && rectangle.end[axis] - origin[axis] <= MAP_SIZE[axis]
        });
        if fits && !taken.iter().any(|other| rectangle.overlaps(other)) {
            place.cell = Some([0, 1].map(|axis| (rectangle.start[axis] - origin[axis]) as usize));
            taken.push(rectangle);
        }
    }
    Ok(places)
}

/// The corner and size of a level, in pixels. A linear layout gives no corners, so there each level starts at `next`.
fn bounds(source: &Source, next: &mut i64) -> Result<([i64; 2], [i64; 2]), String> {
    let level = &source.level;
    let size = [level.size("pxWid")?, level.size("pxHei")?];
    let axis = match &*source.layout {
        "LinearHorizontal" => 0,
        "LinearVertical" => 1,
        _ => return Ok(([level.whole_or("worldX", 0)?, level.whole_or("worldY", 0)?], size)),
    };
    let mut corner = [0; 2];
    corner[axis] = *next;
    *next += (size[axis] + 7) / 8 * 8;
    Ok((corner, size))
}
