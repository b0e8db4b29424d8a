//! TQ-Bundler's `include "src.enemy"`: a line that stands for the text of that file.
//!
//! The files become one chunk, so they share their locals, and Lua counts the lines of the whole.
//! [`Cart::origin`] leads such a line back to its own file.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use cartwheel_machine::cart::tokens::{Token, code_tokens};
use cartwheel_machine::cart::{CODE_LIMIT, Fault, LoadError};
use cartwheel_machine::text::printable;
use memchr::{memchr, memchr_iter, memmem, memrchr};

use super::{Cart, Loaded, Module, ModuleError, ModuleFiles};

const DEEPEST: usize = 64;

/// Where each stretch of a cart's lines came from, in order. Empty if it includes nothing.
#[derive(Default)]
pub struct Includes(Vec<Stretch>);

struct Stretch {
    /// The number of its first line in the whole code, and in its own file.
    start: usize,
    line: usize,
    file: Arc<Module>,
}

impl Cart {
    /// The name of the file that has a line of [`Cart::code`], and the line's number there.
    pub fn origin(&self, line: usize) -> (&str, usize) {
        let stretches = &self.0.includes.0;
        match stretches[..stretches.partition_point(|it| it.start <= line)].last() {
            Some(stretch) => (&stretch.file.name, stretch.line + line - stretch.start),
            None => (self.name(), line),
        }
    }

    /// The text of a file that [`origin`](Self::origin) names.
    pub fn text_of(&self, file: &str) -> &[u8] {
        let stretch = self.0.includes.0.iter().find(|stretch| stretch.file.name == file);
        stretch.map_or(self.code(), |stretch| &stretch.file.source)
    }

    /// `text`, with the real file and line in place of the first `marker` and the line number after it.
    pub fn with_origin(&self, text: &str, marker: &str) -> String {
        let mended = || {
            let (before, rest) =
                text.split_once(marker).filter(|_| !self.0.includes.0.is_empty())?;
            let after = rest.trim_start_matches(|c: char| c.is_ascii_digit());
            let (file, line) = self.origin(rest[..rest.len() - after.len()].parse().ok()?);
            // It may be only the end of another file's name.
            (before.is_empty() || before.ends_with(" at "))
                .then(|| format!("{before}{}:{line}{after}", printable(file)))
        };
        mended().unwrap_or_else(|| text.into())
    }
}

impl Loaded {
    /// Replaces each `include` line by its file, unless the cart has an `include` of its own.
    pub fn expand_includes(&mut self) -> Result<(), LoadError> {
        let code = &self.contents.code;
        let Some(files) = self.modules.files.as_deref() else { return Ok(()) };
        if include_lines(code).is_empty() || defines_include(code, files) {
            return Ok(());
        }
        let relative = self.name.rsplit(std::path::is_separator).next().unwrap_or_default().into();
        let main = Arc::new(Module {
            name: self.name.clone(),
            relative,
            source: code.clone(),
            warning: None,
            tiles: None,
        });
        let mut joiner = Joiner {
            files,
            code: Vec::new(),
            lines: 0,
            stretches: Vec::new(),
            seen: BTreeSet::from([main.relative.clone()]),
            warnings: &mut self.warnings,
            missing: &mut self.missing_includes,
        };
        let joined = joiner.add_file(&main, 0);
        joined.map_err(|error| error.with_files([&self.files[..], &files.asked()].concat()))?;
        (self.contents.code, self.includes) = (joiner.code, Includes(joiner.stretches));
        Ok(())
    }
}

struct Joiner<'a> {
    files: &'a dyn ModuleFiles,
    code: Vec<u8>,
    lines: usize,
    stretches: Vec<Stretch>,
    /// A file is taken once only, as in TQ-Bundler, so two files may include each other.
    seen: BTreeSet<String>,
    warnings: &'a mut Vec<String>,
    missing: &'a mut Vec<String>,
}

impl Joiner<'_> {
    fn add_file(&mut self, file: &Arc<Module>, depth: usize) -> Result<(), LoadError> {
        let (mut from, mut first_line) = (0, 1);
        for IncludeLine { span, line, path } in include_lines(&file.source) {
            let refusal = |cause: String| Fault::at(line, cause).in_file(&file.name);
            let included = match self.files.find(std::slice::from_ref(&path)) {
                Ok(included) => included,
                Err(ModuleError::Refused(reason)) => return Err(refusal(reason)),
                // The line may never run, and then the cart needs no such file.
                Err(ModuleError::NotFound(tried)) => {
                    let cause = format!("cannot include {}: there is no such file", tried.concat());
                    let message = Fault::at(line, cause).describe(&file.name);
                    self.missing.push(message.clone());
                    self.warnings.push(message);
                    continue;
                }
            };
            self.add_lines(file, from..span.start, first_line)?;
            (from, first_line) = (span.end, line + 1);
            if depth == DEEPEST {
                return Err(refusal(format!("includes nest deeper than the limit, {DEEPEST}")));
            } else if self.seen.insert(included.relative.clone()) {
                self.warnings.extend(included.warning.clone());
                self.add_file(&included, depth + 1)?;
            }
        }
        self.add_lines(file, from..file.source.len(), first_line)
    }

    fn add_lines(
        &mut self,
        file: &Arc<Module>,
        span: Range<usize>,
        line: usize,
    ) -> Result<(), LoadError> {
        let text = &file.source[span];
        if self.code.len() + text.len() >= CODE_LIMIT {
            let cause = format!("with it, the code is over the limit of {} KB", CODE_LIMIT >> 10);
            return Err(Fault::from(cause).in_file(&file.name));
        }
        if !text.is_empty() {
            // The file before may end within a line.
            if self.code.last().is_some_and(|&last| last != b'\n') {
                self.code.push(b'\n');
                self.lines += 1;
            }
            self.stretches.push(Stretch { start: self.lines + 1, line, file: file.clone() });
            self.code.extend(text);
            self.lines += memchr_iter(b'\n', text).count();
        }
        Ok(())
    }
}

struct IncludeLine {
    /// The whole line, with its newline.
    span: Range<usize>,
    line: usize,
    path: String,
}

/// The lines that are only an `include` of a name, with or without parentheses and a remark.
fn include_lines(code: &[u8]) -> Vec<IncludeLine> {
    if memmem::find(code, b"include").is_none() {
        return Vec::new();
    }
    let tokens: Vec<Token> = code_tokens(code).collect();
    let include_line = |line: &[Token]| {
        let (word, name, last) = match line {
            [word, name] => (word, name, name),
            [word, open, name, close] if [open.text, close.text] == [b"(", b")"] => {
                (word, name, close)
            }
            _ => return None,
        };
        let name = str::from_utf8(name.inside().filter(|_| word.text == b"include")?).ok()?;
        let start = memrchr(b'\n', &code[..word.span.start]).map_or(0, |at| at + 1);
        let rest = &code[last.span.end..];
        let rest = &rest[..memchr(b'\n', rest).map_or(rest.len(), |at| at + 1)];
        // A long comment or string that shares the line cannot go with it.
        let is_alone = code[start..word.span.start].trim_ascii().is_empty()
            && !name.contains('\n')
            && !rest.trim_ascii_start().starts_with(b"--[");
        let (span, path) = (start..last.span.end + rest.len(), name.replace('.', "/") + ".lua");
        is_alone.then_some(IncludeLine { span, line: word.line, path })
    };
    tokens.chunk_by(|a, b| a.line == b.line).filter_map(include_line).collect()
}

/// Whether the code, or a module that it requires by name, gives `include` a value.
fn defines_include(code: &[u8], files: &dyn ModuleFiles) -> bool {
    let (mut pending, mut seen) = (vec![code.to_vec()], BTreeSet::new());
    while let Some(code) = pending.pop() {
        let tokens: Vec<Token> = code_tokens(&code).collect();
        let text = |at: usize| tokens.get(at).map_or(&b""[..], |token| token.text);
        for (at, token) in tokens.iter().enumerate() {
            let before = [2, 1].map(|back| text(at.wrapping_sub(back)));
            let is_field = matches!(before[1], b"." | b":" | b"{")
                && !matches!(before, [b"_G" | b"_ENV", b"."]);
            let is_called = text(at + 1) == b"(" && !matches!(before[1], b"function" | b".")
                || tokens.get(at + 1).is_some_and(|next| next.inside().is_some());
            if token.text == b"include" && !is_field && !is_called {
                return true;
            }
            let argument = tokens.get(at + 1 + usize::from(text(at + 1) == b"("));
            if token.text == b"require"
                && let Some(name) = argument.and_then(|it| str::from_utf8(it.inside()?).ok())
                && seen.insert(name.to_owned())
            {
                let paths = [".lua", "/init.lua"].map(|end| name.replace('.', "/") + end);
                pending.extend(files.find(&paths).map(|module| module.source.clone()));
            }
        }
    }
    false
}
