//! What is known to be wrong with a game before anyone has played it.

use std::collections::BTreeSet;

use cartwheel_machine::text::printable;
use cartwheel_runtime::{Cart, CartError};

use super::flow::Name;
use super::gather::{Answer, Answered, Gathered, Gathering, Require};

/// Modules of other Lua hosts, which a portable library asks for only where it finds that it may.
#[rustfmt::skip]
const OF_OTHER_HOSTS: [&str; 14] = [
    "bit", "bit32", "compat53", "debug", "ffi", "io", "jit", "lfs", "love", "lpeg", "os", "socket", "table", "utf8",
];

/// A reason why a game is broken.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Defect {
    /// Safe to print on a terminal.
    pub message: String,
    /// A part of the error that it causes when the game gets there.
    symptom: String,
}

impl Defect {
    fn new(message: &str, symptom: &str) -> Self {
        Self { message: printable(message), symptom: printable(symptom) }
    }

    /// `what` has failed with `error`.
    pub fn of_failure(what: &str, error: &CartError) -> Self {
        Self::new(&format!("{what} fails: {error}"), &error.headline())
    }

    pub fn is_cause_of(&self, error: &CartError) -> bool {
        error.headline().contains(&self.symptom)
    }
}

/// Those that a trial of a few frames need not meet.
pub(super) fn in_files(cart: &Cart, gathering: &Gathering) -> BTreeSet<Defect> {
    let includes = cart.missing_includes.iter().map(|it| Defect::new(it, "(global 'include')"));
    let protected = gathering.requires.iter().filter(|require| require.is_protected);
    let probed =
        protected.flat_map(|require| &require.answers).filter_map(|it| it.name.exact()).collect();
    let modules = gathering.requires.iter().flat_map(|require| missing_modules(require, &probed));
    includes.chain(modules).chain(syntax_errors(&gathering.modules)).collect()
}

/// `probed` are the names that the code tries with `pcall`.
fn missing_modules(require: &Require, probed: &BTreeSet<&str>) -> Vec<Defect> {
    let Require { place, answers, .. } = require;
    let is_hopeless = answers.iter().all(|it| matches!(it.answer, Answer::Missing(_)));
    // A table of names may hold a caption too.
    let is_name =
        |name: &Name| name.exact().is_some_and(|name| !name.contains(char::is_whitespace));
    let is_optional = |name: &Name| {
        let library = name.start.split('.').next().unwrap_or_default();
        let is_checked_for = probed.contains(&*name.start) || OF_OTHER_HOSTS.contains(&library);
        require.is_protected || require.is_conditional && is_checked_for
    };

    let mut defects = Vec::new();
    for Answered { name, is_sure, answer } in answers {
        match answer {
            Answer::Refused(name, reason) => defects.push(Defect::new(
                &format!("{place}: the module '{name}' cannot be read: {reason}"),
                &format!("module '{name}'"),
            )),
            Answer::Missing(tried)
                if require.is_certain
                    && !is_optional(name)
                    && (is_hopeless || *is_sure && is_name(name)) =>
            {
                let tried = if tried.is_empty() {
                    String::new()
                } else {
                    format!("; tried {}", tried.join(", "))
                };
                let message = format!("{place}: there is no module '{name}'{tried}");
                defects.push(Defect::new(&message, &format!("module '{}", name.start)));
            }
            _ => {}
        }
    }
    defects
}

fn syntax_errors(modules: &Gathered) -> Vec<Defect> {
    let compiled = modules.values().map(|module| {
        let lua = mlua::Lua::new_with(mlua::StdLib::NONE, mlua::LuaOptions::default())?;
        // Lua would shorten a long path, so the module's own is put in below.
        let chunk = lua.load(&module.source[..]).set_name("=");
        match chunk.set_mode(mlua::chunk::ChunkMode::Text).into_function() {
            Err(mlua::Error::SyntaxError { message, .. }) => {
                let line = message.split(':').nth(1).unwrap_or_default();
                let symptom = format!("{}:{line}:", module.relative);
                Ok(Some(Defect::new(&format!("{}{message}", module.name), &symptom)))
            }
            other => other.map(|_| None),
        }
    });
    let or_failure = |error: mlua::Error| Some(Defect::new(&error.to_string(), &error.to_string()));
    compiled.filter_map(|result| result.unwrap_or_else(or_failure)).collect()
}

/// A warning for each `require` that may want a file which is not built in.
pub(super) fn doubts(cart: &Cart, gathering: &Gathering) -> BTreeSet<String> {
    let is_doubtful = |require: &&Require| {
        let is_missing = |it: &Answered| matches!(it.answer, Answer::Missing(_));
        let is_unexplained =
            !require.is_certain && !require.is_protected && !require.answers.is_empty();
        require.answers.iter().any(|it| it.answer == Answer::Unknown)
            || is_unexplained && require.answers.iter().all(is_missing)
    };
    let doubtful: Vec<_> = gathering.requires.iter().filter(is_doubtful).collect();
    let Some(file) = doubtful.first().and_then(|_| left_out(cart, &gathering.modules)) else {
        return BTreeSet::new();
    };
    let warning = |require: &Require| {
        format!(
            "{}: cannot tell which modules this requires, and {file} for one is not built in \
             (if it is needed, add `if false then require \"name\" end`)",
            require.place
        )
    };
    doubtful.into_iter().map(warning).collect()
}

/// A module that is not built in, if there is one. Tests, editor definitions and art are none.
fn left_out(cart: &Cart, modules: &Gathered) -> Option<String> {
    let files = cart.modules.unread().files?;
    let taken: BTreeSet<&str> = modules.values().map(|module| module.relative.as_str()).collect();
    let is_module = |file: &String| match file.rsplit_once('.') {
        Some((_, "lua")) => files.find(std::slice::from_ref(file)).is_ok(),
        Some((_, "tmx" | "tmj" | "ldtk")) => !cart.files().iter().any(|read| read.ends_with(file)),
        _ => false,
    };
    let is_aside = |file: &str| file.starts_with("tests/") || file.starts_with("definitions/");
    let mut listed = files.list("", cart.name().as_ref()).into_iter();
    listed.find(|file| !taken.contains(file.as_str()) && !is_aside(file) && is_module(file))
}
