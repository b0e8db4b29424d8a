//! Which variable a name means. At a stop, it means what it would in the code of that line. Between frames it means the
//! cart's top-level local, else the global, else a module's top-level local.

use cartwheel_machine::cart::tokens::code_tokens;
use cartwheel_machine::text::printable;

use super::Inspector;
use super::snippet::{Snippet, variable_spans};
use super::variables::{Key, Slot, Variable, container_of};
use crate::lua::layout::{TValue, tag};
use crate::lua::names::upvalue_names;
use crate::lua::outline::{Declaration, Outline};
use crate::lua::probe::TopLocal;
use crate::lua::show::is_name;
use crate::lua::stack::{Call, Local};
use crate::lua::top_locals::top_locals_named;
use crate::lua::{Host, Source};

/// How many of a name's files an error lists.
const MOST_FILES: usize = 8;

unsafe extern "C" {
    fn cw_is_same_value(a: *const TValue, b: *const TValue) -> i32;
}

/// Where names are looked up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// As between frames: the cart's top-level locals, the globals, and the modules' top-level locals.
    Global,
    /// At the line of a call, counted outwards from the innermost, which is 0.
    Call(usize),
}

pub(super) enum Binding {
    Global,
    Local(Variable),
    /// Several modules' locals that have one value. It can be read from any, but one must be picked to assign.
    Alike(Variable),
    /// Why it can be neither read nor assigned.
    Unresolved(String),
}

/// A top-level local, with the way to it.
pub(super) struct FileLocal {
    local: TopLocal,
    pub variable: Variable,
}

impl FileLocal {
    /// Its path within its folder.
    fn file(&self) -> String {
        match self.local.chunk.split_first() {
            Some((b'@' | b'=', name)) => printable(&String::from_utf8_lossy(name)),
            _ => "load".into(),
        }
    }
}

impl Inspector<'_> {
    /// `name` may be qualified by its file, as in `bullets::list`.
    pub(super) fn resolve(self, name: &str, scope: Scope) -> Binding {
        if let Some((file, name)) = name.rsplit_once("::") {
            return self.resolve_qualified(file.trim_matches(['"', '\'']), name);
        }
        match self.call_of(scope) {
            Some(call) => self.resolve_in_call(call, name),
            None if name == "_ENV" => Binding::Global,
            None => self.resolve_between_frames(name),
        }
    }

    pub(super) fn call_of(self, scope: Scope) -> Option<Call> {
        match scope {
            Scope::Global => None,
            Scope::Call(level) => self.calls().nth(level),
        }
    }

    fn resolve_in_call(self, call: Call, name: &str) -> Binding {
        let bytes = name.as_bytes();
        if let Some(local) = call.locals().filter(|local| local.name == bytes).last() {
            return Binding::Local(Variable::new(container_of(&call), Key::Local(local.index)));
        }
        // SAFETY: the function is running.
        if unsafe { upvalue_names(call.function()) }.any(|known| known == bytes) {
            return Binding::Local(Variable::upvalue(call.function(), bytes));
        }
        // The function does not use the name, so only the text of its file can tell what it would mean.
        let Some(code) = call.code() else { return Binding::Global };
        let in_file = || self.file_locals(name).filter(|it| *it.local.chunk == *code.chunk());
        let Host { probes, program, .. } = self.host();
        let outline = program.source_of(code).map(|source| probes.outline_of(&source));
        let Some((function, outline)) = outline.and_then(|it| Some((it.find(code)?, it))) else {
            let named = in_file().find(|it| it.local.is_chosen);
            return named.map_or(Binding::Global, |it| Binding::Local(it.variable));
        };
        let Some(declared) = outline.outer_local(function, bytes) else { return Binding::Global };
        let kept = in_file().filter(|it| it.local.declaration == Some(declared)).last();
        let on_the_stack = || {
            let made_it = |outer: &Call| self.has_made(*outer, call, &outline, declared.function);
            local_of(self.calls().find(made_it)?, declared)
        };
        match kept.map(|it| it.variable).or_else(on_the_stack) {
            Some(variable) => Binding::Local(variable),
            None if name == "_ENV" => Binding::Global,
            None if declared.is_at_top_level() => Binding::Unresolved(not_kept(name)),
            None => Binding::Unresolved(format!(
                "`{name}` is a local of an outer function, which this one has not kept, as it does not use it"
            )),
        }
    }

    /// Whether `outer` is a call of the outline's `function`, and the very one that made the closure which `inner` runs.
    ///
    /// The top level, which is function 0, runs only once. Any other function may be running several times over, so
    /// `outer` needs proof: the closure has one of its locals as an upvalue, or is in its `local function` variable.
    fn has_made(self, outer: Call, inner: Call, outline: &Outline, function: usize) -> bool {
        let is_that_function = outer.code().zip(inner.code()).is_some_and(|(outer, inner)| {
            outer.chunk() == inner.chunk() && outline.find(outer) == Some(function)
        });
        let made = inner.function();
        let own = inner.code().and_then(|code| outline.own_local(outline.find(code)?));
        // SAFETY: both calls are in progress.
        let is_tied = |local: Local| unsafe {
            let shares = |n| Slot::Upvalue(made, n).address() == Some(local.slot);
            let is_own = own == Some(Declaration { function, index: local.index });
            is_own && cw_is_same_value(local.slot, &made) != 0
                || (0..upvalue_names(made).count()).any(shares)
        };
        is_that_function && (function == 0 || outer.locals().any(is_tied))
    }

    fn running_top_level(self, chunk: &[u8]) -> Option<Call> {
        self.calls()
            .find(|call| call.code().is_some_and(|it| it.first_line == 0 && it.chunk() == chunk))
    }

    fn resolve_between_frames(self, name: &str) -> Binding {
        let named = self.named_locals(name);
        if let Some(own) = named.iter().find(|it| it.local.is_of_cart && it.local.is_visible_at_end)
        {
            return Binding::Local(own.variable.clone());
        }
        if self.value(&Variable::global(name)).tag != tag::NIL {
            return Binding::Global;
        }
        let Some((first, others)) = named.split_first() else {
            return self.resolve_uncaptured(name);
        };
        let value = self.value(&first.variable);
        // SAFETY: both values are alive.
        let is_alike =
            |it: &FileLocal| unsafe { cw_is_same_value(&value, &self.value(&it.variable)) != 0 };
        match others {
            [] => Binding::Local(first.variable.clone()),
            _ if others.iter().all(is_alike) => Binding::Alike(first.variable.clone()),
            _ => Binding::Unresolved(ambiguity(name, &named)),
        }
    }

    /// Why a name that is [`Binding::Alike`] cannot be assigned to.
    pub(super) fn ambiguity_of(self, name: &str) -> String {
        ambiguity(name, &self.named_locals(name))
    }

    /// For a name that is no global, and that no function has captured. If the cart declares such a local, nil would be
    /// a wrong answer.
    fn resolve_uncaptured(self, name: &str) -> Binding {
        let Host { probes, program, .. } = self.host();
        let outline = probes.outline_of(&Source::Cart(program.cart.clone()));
        let Some(declared) = outline.final_local(name.as_bytes()) else { return Binding::Global };
        let chunk = format!("@{}", program.main_chunk());
        match self.running_top_level(chunk.as_bytes()) {
            Some(call) => local_of(call, declared).map_or(Binding::Global, Binding::Local),
            None => Binding::Unresolved(not_kept(name)),
        }
    }

    fn resolve_qualified(self, file: &str, name: &str) -> Binding {
        let named = self.named_locals(name);
        match in_files_called(file, &named)[..] {
            [one] => Binding::Local(one.variable.clone()),
            [] => Binding::Unresolved(printable(&format!(
                "no file `{file}` has run that has a top-level local `{name}` which some function uses"
            ))),
            _ => Binding::Unresolved(ambiguity(name, &named)),
        }
    }

    fn file_locals(self, name: &str) -> impl Iterator<Item = FileLocal> {
        // SAFETY: the state stands still.
        let locals = unsafe { top_locals_named(self.lua, name.as_bytes()) };
        locals.into_iter().map(move |(local, user)| FileLocal {
            local,
            variable: Variable::upvalue(user, name.as_bytes()),
        })
    }

    /// The top-level local of this name in each file that has one, in the order of the files' names.
    pub(super) fn named_locals(self, name: &str) -> Vec<FileLocal> {
        let mut named: Vec<_> = self.file_locals(name).filter(|it| it.local.is_chosen).collect();
        named.sort_by(|a, b| a.local.chunk.cmp(&b.local.chunk));
        named
    }

    /// What to write in `scope` for a local or an upvalue that is called `name`: that, or else `file::name`.
    pub(super) fn spelling(self, variable: &Variable, name: &str, scope: Scope) -> Option<String> {
        if matches!(self.resolve(name, scope), Binding::Local(meant) if self.is_same(&meant, variable))
        {
            return Some(name.into());
        }
        let named = self.named_locals(name);
        let local = named.iter().find(|it| self.is_same(&it.variable, variable))?;
        Some(qualified(name, local, &named))
    }

    /// What to write in `scope` for the global `name`.
    pub(super) fn global_spelling(self, name: &str, scope: Scope) -> String {
        match self.resolve(name, scope) {
            Binding::Global => name.into(),
            _ => format!("_G.{name}"),
        }
    }

    fn is_same(self, a: &Variable, b: &Variable) -> bool {
        let address = |variable| self.slot(variable).as_ref().and_then(Slot::address);
        address(a).is_some_and(|it| Some(it) == address(b))
    }

    /// An expression that means between frames what `text` does in `scope`.
    pub(crate) fn respell_for_global_scope(
        self,
        text: &str,
        scope: Scope,
    ) -> Result<String, String> {
        let mut lasting = text.to_owned();
        if self.call_of(scope).is_none() {
            return Ok(lasting);
        }
        for span in variable_spans(text).into_iter().rev() {
            let (name, after) = (&text[span.clone()], text[span.end..].trim_start());
            let is_key = after.starts_with('=') && !after.starts_with("==");
            if is_key || name.contains("::") {
                continue;
            }
            let spelling = match self.resolve(name, scope) {
                Binding::Global => self.global_spelling(name, Scope::Global),
                Binding::Local(variable) | Binding::Alike(variable) => {
                    self.spelling(&variable, name, Scope::Global).ok_or(format!(
                        "`{name}` is a local of a call, and is not there between frames"
                    ))?
                }
                Binding::Unresolved(why) => return Err(why),
            };
            lasting.replace_range(span, &spelling);
        }
        Ok(lasting)
    }

    /// The variable that `text` names, if it is a name followed by fields whose keys are constants.
    pub(crate) fn variable_named(self, text: &str, scope: Scope) -> Result<Variable, String> {
        const NO_VARIABLE: &str = "that is no variable, and no field with a constant key";
        let line = Snippet::new(text);
        let tokens: Vec<_> = code_tokens(line.code.as_bytes()).collect();
        let (first, mut rest) = tokens.split_first().ok_or(NO_VARIABLE)?;
        let name = line.names.first().filter(|it| it.in_code.as_bytes() == first.text);
        let name = name.ok_or(NO_VARIABLE)?.as_written;
        let mut named = match (self.resolve(name, scope), self.resolve("_ENV", scope)) {
            (Binding::Local(variable) | Binding::Alike(variable), _) => variable,
            (Binding::Unresolved(why), _) => return Err(why),
            (Binding::Global, Binding::Local(environment)) if !self.is_globals(&environment) => {
                environment.field(Key::Name(name.into()))
            }
            (Binding::Global, _) => Variable::global(name),
        };
        while !rest.is_empty() {
            let (key, length) = match rest {
                [dot, name, ..] if dot.text == b"." && is_name(name.text) => {
                    (Key::Name(name.text.into()), 2)
                }
                [open, inside @ ..] if open.text == b"[" => {
                    let count = inside.iter().position(|it| it.text == b"]").ok_or(NO_VARIABLE)?;
                    (Key::constant(&inside[..count]).ok_or(NO_VARIABLE)?, count + 2)
                }
                _ => return Err(NO_VARIABLE.into()),
            };
            named = named.field(key);
            rest = &rest[length..];
        }
        Ok(named)
    }

    fn is_globals(self, variable: &Variable) -> bool {
        // SAFETY: both values are alive.
        unsafe { cw_is_same_value(&self.value(variable), &self.globals()) != 0 }
    }
}

/// A local of a call in progress, if it is in scope there.
fn local_of(call: Call, declared: Declaration) -> Option<Variable> {
    let is_in_scope = call.locals().any(|local| local.index == declared.index);
    is_in_scope.then(|| Variable::new(container_of(&call), Key::Local(declared.index)))
}

fn not_kept(name: &str) -> String {
    format!("`{name}` is a local that no function uses, so Lua has not kept it")
}

fn ambiguity(name: &str, locals: &[FileLocal]) -> String {
    let listed = |describe: &dyn Fn(&FileLocal) -> String| {
        let mut items: Vec<_> = locals.iter().take(MOST_FILES).map(describe).collect();
        items.extend((locals.len() > MOST_FILES).then(|| "...".into()));
        items.join(", ")
    };
    let (files, picks) =
        (listed(&FileLocal::file), listed(&|local| qualified(name, local, locals)));
    format!("several files have a local `{name}` ({files}): pick one by writing one of {picks}")
}

/// The shortest `file::name` that tells `local` from the others of its name.
fn qualified(name: &str, local: &FileLocal, all: &[FileLocal]) -> String {
    let file = local.file();
    let stem = module_path(&file).rsplit('/').next().unwrap_or_default();
    match in_files_called(stem, all)[..] {
        [one] if is_name(stem.as_bytes()) && std::ptr::eq(one, local) => format!("{stem}::{name}"),
        _ => format!("\"{file}\"::{name}"),
    }
}

/// A file may be called by its path or the end of that, or as `require` calls it.
fn in_files_called<'a>(wanted: &str, locals: &'a [FileLocal]) -> Vec<&'a FileLocal> {
    let wanted_path = module_path(wanted).replace('.', "/");
    let is_end_of = |end: &str, whole: &str| whole.ends_with(&format!("/{end}"));
    let tests: [&dyn Fn(&str) -> bool; 4] = [
        &|file| file == wanted,
        &|file| module_path(file) == wanted_path,
        &|file| is_end_of(&wanted_path, module_path(file)),
        // Errors give a file with the cart's own folder before it.
        &|file| is_end_of(file, wanted),
    ];
    let passing = tests.map(|test| locals.iter().filter(|it| test(&it.file())).collect::<Vec<_>>());
    passing.into_iter().find(|found| !found.is_empty()).unwrap_or_default()
}

fn module_path(file: &str) -> &str {
    file.strip_suffix("/init.lua").or(file.strip_suffix(".lua")).unwrap_or(file)
}
