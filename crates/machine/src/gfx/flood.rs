//! `paint`: a flood fill whose bounded work list leaves the same holes as TIC-80's.

use std::collections::VecDeque;

use super::{Canvas, fill};

const MOST_JOBS_WAITING: usize = 399;

/// Columns `first..=last` of a row, reached by moving in `direction`.
struct Job {
    row: i32,
    first: i32,
    last: i32,
    direction: i32,
}

impl Canvas<'_> {
    pub fn paint(&mut self, x: i32, y: i32, colour: i32, wall: u8) {
        let (clip, colour, found) = (self.state.clip, self.mapped(colour), self.pixel(x, y));
        let wall = (wall != 255).then(|| self.mapped(wall.into()));
        if !clip.contains(x, y) || found == colour || Some(found) == wall {
            return;
        }
        let is_open = |canvas: &Self, x, y| {
            let pixel = canvas.pixel(x, y);
            clip.contains(x, y)
                && wall.map_or(pixel == found, |wall| pixel != wall && pixel != colour)
        };
        let add = |jobs: &mut VecDeque<Job>, row, first, last, direction| {
            if first <= last && clip.contains(x, row) && jobs.len() < MOST_JOBS_WAITING {
                jobs.push_back(Job { row, first, last, direction });
            }
        };
        let mut jobs = VecDeque::new();
        add(&mut jobs, y + 1, x, x, 1);
        add(&mut jobs, y, x, x, -1);
        while let Some(Job { row, first, last, direction }) = jobs.pop_front() {
            let mut from = first;
            while let Some(seed) = (from..=last).find(|&x| is_open(self, x, row)) {
                let (mut left, mut right) = (seed, seed);
                while is_open(self, left - 1, row) {
                    left -= 1;
                }
                while is_open(self, right + 1, row) {
                    right += 1;
                }
                let (columns, row_index) = (left as usize..right as usize + 1, row as usize);
                fill(self.ram.video_mut(), columns, row_index..row_index + 1, colour);
                add(&mut jobs, row - direction, left, first - 1, -direction);
                add(&mut jobs, row + direction, left, right, direction);
                add(&mut jobs, row - direction, last + 1, right, -direction);
                from = right + 2;
            }
        }
    }
}
