//! Noting in a [`Coverage`] which lines and functions a chunk has, and which of them run.

use super::layout::{Proto, Serial};
use super::outline::{Outline, Shape};
use super::program::Source;
use crate::abi::SERIAL_STEP;
use crate::coverage::{Coverage, FileCoverage, FunctionCoverage, FunctionPlace};

/// A chunk that has been added to a [`Coverage`].
pub struct CoveredChunk {
    pub source: Source,
    outline: Outline,
    /// For each function of the outline, where it is in its own file.
    places: Vec<FunctionPlace>,
    /// The serial that its top level has had in each loading, the latest last.
    loadings: Vec<Serial>,
}

impl CoveredChunk {
    /// Adds the chunk's lines and functions, as not run unless they are known to have.
    pub fn add(source: Source, coverage: &Coverage) -> Self {
        let outline = Outline::of(source.code());
        let files = &mut coverage.0.lock().files;
        files.entry(source.origin(1).0.into()).or_default();
        let mut lines: Vec<_> = outline.functions.iter().flat_map(|it| it.lines.clone()).collect();
        if outline.functions.is_empty() {
            // It does not compile, so none of it can run.
            let texts = source.code().split(|&byte| byte == b'\n').zip(1..);
            lines.extend(texts.filter(|(text, _)| !text.trim_ascii().is_empty()).map(|it| it.1));
        }
        lines.dedup();
        for (file, line) in lines.into_iter().map(|line| source.origin(line)) {
            files.entry(file.into()).or_default().lines.entry(line).or_insert(false);
        }

        let mut places = vec![FunctionPlace { line: 0, nth: 0 }];
        let inner = outline.functions.get(1..).unwrap_or_default();
        for on_one_line in inner.chunk_by(|a, b| a.first_line == b.first_line) {
            for (nth, function) in on_one_line.iter().enumerate() {
                let (file, line) = source.origin(function.first_line);
                let body = function.lines.first().map(|line| source.origin(*line));
                let body_line = body.filter(|body| body.0 == file).map_or(line, |body| body.1);
                let (place, name) = (FunctionPlace { line, nth }, function.name.clone());
                let FileCoverage { functions, .. } = files.entry(file.into()).or_default();
                let unrun = FunctionCoverage { name, line, has_run: false, body_line };
                functions.entry(place).or_insert(unrun);
                places.push(place);
            }
        }
        Self { source, outline, places, loadings: Vec::new() }
    }

    /// Notes that an instruction of one of its functions runs.
    pub fn note(&mut self, function: &Proto, pc: usize, coverage: &Coverage) {
        let files = &mut coverage.0.lock().files;
        let (file, line) = self.source.origin(function.line_at(pc));
        // The return that Lua adds may share its line with a statement that was passed over.
        if pc + 1 < function.code_size as usize
            && let Some(has_run) = files.get_mut(file).and_then(|file| file.lines.get_mut(&line))
        {
            *has_run = true;
        }
        if pc > 0 {
            return;
        }
        if function.first_line == 0 {
            self.loadings.retain(|serial| *serial != function.serial);
            self.loadings.push(function.serial);
        } else if let Some(index) = self.index_of(function)
            && let Some(file) = files.get_mut(self.source.origin(function.first_line as u32).0)
            && let Some(known) = file.functions.get_mut(&self.places[index])
        {
            known.has_run = true;
        }
    }

    /// Only their serials tell twins on one line apart. A function that a reload has made goes by its shape alone.
    fn index_of(&self, function: &Proto) -> Option<usize> {
        let by_serial = self.loadings.iter().rev().find_map(|top_level| {
            let index =
                usize::try_from(function.serial.checked_sub(*top_level)? / SERIAL_STEP).ok()?;
            (self.outline.functions.get(index)?.shape == Shape::of(function)).then_some(index)
        });
        by_serial.or_else(|| self.outline.find(function))
    }
}
