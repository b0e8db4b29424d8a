//! `--coverage`: the lines that ran and those that did not, in LCOV's format and as a summary.

use std::collections::BTreeMap;
use std::fmt::Write as _;
use std::io::Write as _;
use std::path::{Path, PathBuf};
use std::{env, fs};

use cartwheel::Coverage;
use cartwheel::files::{WholeFile, printable};

use crate::front::overwrite::{OutputKind, Outputs};
use crate::front::{Failure, output};

/// How many stretches of missed lines the summary names for each file.
const MOST_STRETCHES: usize = 12;

/// One file, and for each of its lines that has code, whether that has run.
pub struct Covered {
    pub path: PathBuf,
    pub lines: BTreeMap<u32, bool>,
}

impl Covered {
    /// As short as it can be from here, and safe to print.
    pub fn name(&self) -> String {
        let here = env::current_dir().and_then(fs::canonicalize).unwrap_or_default();
        printable(&self.path.strip_prefix(here).unwrap_or(&self.path).to_string_lossy())
            .replace('\n', " ")
    }

    fn count(&self) -> usize {
        self.lines.values().filter(|has_run| **has_run).count()
    }

    /// It is rounded down, so that 100% means every line.
    pub fn share(&self) -> String {
        format!("{}% of {} lines", 100 * self.count() / self.lines.len(), self.lines.len())
    }

    fn missed(&self) -> String {
        let lines: Vec<_> = self.lines.iter().collect();
        let stretches = lines.chunk_by(|a, b| a.1 == b.1).filter(|stretch| !stretch[0].1);
        let mut named: Vec<_> = stretches
            .map(|stretch| match (stretch[0].0, stretch[stretch.len() - 1].0) {
                (first, last) if first == last => first.to_string(),
                (first, last) => format!("{first}-{last}"),
            })
            .collect();
        if named.len() > MOST_STRETCHES {
            named.splice(MOST_STRETCHES.., ["...".into()]);
        }
        if named.is_empty() { String::new() } else { format!("; missed {}", named.join(", ")) }
    }
}

pub struct CoverageFile {
    pub coverage: Coverage,
    path: PathBuf,
    file: WholeFile,
}

impl CoverageFile {
    /// Opens the file, so that a bad path fails before the run.
    pub fn create(path: &Path, outputs: &mut Outputs) -> Result<Self, Failure> {
        let file = outputs.create_with_folder(path, OutputKind::Other)?;
        Ok(Self { coverage: Coverage::default(), path: path.into(), file })
    }

    /// The author's own Lua files. Tests may have reached one by several paths.
    pub fn files(&self) -> Vec<Covered> {
        let mut files: BTreeMap<PathBuf, BTreeMap<u32, bool>> = BTreeMap::new();
        for (name, lines) in self.coverage.files() {
            let is_code = |path: &PathBuf| {
                path.extension().is_some_and(|it| {
                    ["lua", "script"].iter().any(|code| it.eq_ignore_ascii_case(code))
                })
            };
            let Some(path) = fs::canonicalize(name).ok().filter(is_code) else { continue };
            let known = files.entry(path).or_default();
            lines
                .into_iter()
                .for_each(|(line, has_run)| *known.entry(line).or_default() |= has_run);
        }
        files.into_iter().map(|(path, lines)| Covered { path, lines }).collect()
    }

    pub fn finish(mut self) -> Result<(), Failure> {
        let (files, mut lcov) = (self.files(), String::new());
        if files.is_empty() {
            output::warn(
                "no .lua file ran, so there is no coverage; `cartwheel unpack` makes one of a built cart",
            );
        }
        for file in files {
            output::print(format!("coverage: {}: {}{}", file.name(), file.share(), file.missed()));
            let _ = writeln!(lcov, "TN:\nSF:{}", file.name());
            file.lines
                .iter()
                .for_each(|(line, has_run)| _ = writeln!(lcov, "DA:{line},{}", u8::from(*has_run)));
            let _ = writeln!(lcov, "LF:{}\nLH:{}\nend_of_record", file.lines.len(), file.count());
        }
        let written = self.file.write_all(lcov.as_bytes()).and_then(|()| self.file.finish());
        written.map_err(|cause| Failure::cannot_write(&self.path, cause))
    }
}
