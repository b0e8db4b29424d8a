//! `--coverage`: the lines and functions that ran and those that did not, in LCOV's format and as a summary.

use std::collections::BTreeMap;
use std::fmt::Write as _;
use std::path::{Path, PathBuf};
use std::{env, fs};

use cartwheel_machine::cart::{extension, is_text};
use cartwheel_machine::text::printable;
use cartwheel_runtime::{Coverage, FileCoverage, FunctionCoverage};

use crate::host::files::WholeFile;
use crate::outputs::overwrite::{OutputKind, Outputs, finish_with};
use crate::terminal::Failure;
use crate::terminal::output::{self, counted};

/// How many stretches of missed lines, and how many functions, the summary names for each file.
const MOST_NAMED: usize = 12;

/// One of the author's files.
pub struct Covered {
    pub path: PathBuf,
    /// For each line that has code, whether that has run.
    pub lines: BTreeMap<u32, bool>,
    functions: Vec<FunctionCoverage>,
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

    /// It is rounded down, so that 100% means every line, and so every function.
    pub fn share(&self) -> String {
        match self.lines.len() {
            0 => "no code".into(),
            all => format!("{}% of {}", 100 * self.count() / all, counted(all, "line")),
        }
    }

    fn missed(&self) -> String {
        let lines: Vec<_> = self.lines.iter().collect();
        let stretches = lines.chunk_by(|a, b| a.1 == b.1).filter(|stretch| !stretch[0].1);
        let named = stretches.map(|stretch| match (stretch[0].0, stretch[stretch.len() - 1].0) {
            (first, last) if first == last => first.to_string(),
            (first, last) => format!("{first}-{last}"),
        });
        clause("missed", named.collect())
    }

    fn never_called(&self) -> String {
        let named = self.functions.iter().zip(self.function_names());
        clause("never called", named.filter(|(it, _)| !it.has_run).map(|(_, name)| name).collect())
    }

    /// LCOV knows a function by its name alone, so one that has none of its own gets its line, and a number too
    /// if that is not enough.
    fn function_names(&self) -> Vec<String> {
        let mut uses = BTreeMap::<_, usize>::new();
        self.functions.iter().for_each(|function| *uses.entry(&function.name).or_default() += 1);
        let mut given = BTreeMap::<_, usize>::new();
        let name = |function: &FunctionCoverage| {
            let name = match &function.name {
                Some(name) if uses[&function.name] == 1 => name.clone(),
                name => format!("{}@{}", name.as_deref().unwrap_or("function"), function.line),
            };
            match given.entry(name.clone()).and_modify(|count| *count += 1).or_insert(1) {
                1 => name,
                count => format!("{name}#{count}"),
            }
        };
        self.functions.iter().map(name).collect()
    }

    fn lcov_record(&self) -> String {
        let (mut lcov, names) = (format!("TN:\nSF:{}\n", self.name()), self.function_names());
        for (function, name) in self.functions.iter().zip(&names) {
            let _ = writeln!(lcov, "FN:{},{name}", function.line);
        }
        for (function, name) in self.functions.iter().zip(&names) {
            let _ = writeln!(lcov, "FNDA:{},{name}", u8::from(function.has_run));
        }
        let called = self.functions.iter().filter(|function| function.has_run).count();
        let _ = writeln!(lcov, "FNF:{}\nFNH:{called}", names.len());
        for (line, has_run) in &self.lines {
            let _ = writeln!(lcov, "DA:{line},{}", u8::from(*has_run));
        }
        lcov + &format!("LF:{}\nLH:{}\nend_of_record\n", self.lines.len(), self.count())
    }
}

/// A part of a file's summary, or nothing if there are no items.
fn clause(heading: &str, mut items: Vec<String>) -> String {
    if items.len() > MOST_NAMED {
        items.splice(MOST_NAMED.., ["...".into()]);
    }
    if items.is_empty() { String::new() } else { format!("; {heading} {}", items.join(", ")) }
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
        let mut files: BTreeMap<PathBuf, FileCoverage> = BTreeMap::new();
        for (name, file) in self.coverage.files() {
            let is_code = |path: &PathBuf| is_text(&extension(path));
            let Some(path) = fs::canonicalize(name).ok().filter(is_code) else { continue };
            files.entry(path).or_default().merge(file);
        }
        let covered = |(path, file): (_, FileCoverage)| Covered {
            path,
            lines: file.lines(),
            functions: file.functions().cloned().collect(),
        };
        files.into_iter().map(covered).collect()
    }

    pub fn finish(self) -> Result<(), Failure> {
        let (files, mut lcov) = (self.files(), String::new());
        if files.is_empty() {
            output::warn(
                "no .lua file ran, so there is no coverage; `cartwheel unpack` makes one of a built cart",
            );
        }
        for file in files {
            let (name, share) = (file.name(), file.share());
            output::print(format!(
                "coverage: {name}: {share}{}{}",
                file.missed(),
                file.never_called()
            ));
            lcov += &file.lcov_record();
        }
        finish_with(self.file, &self.path, lcov.as_bytes())
    }
}
