//! Which modules go into a built cart: those that its code can require, and those that it has required.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use cartwheel_machine::cart::MODULE_LIMIT;
use cartwheel_runtime::cart::built::{names_built_in, times_built};
use cartwheel_runtime::cart::{Cart, DEFAULT_PACKAGE_PATH, Module, ModuleError, Modules};

use super::flow::{Name, Program, Request};

/// Modules by the names under which they are required.
pub(super) type Gathered = BTreeMap<String, Arc<Module>>;

const TEMPLATE_LIMIT: usize = 32;
/// A call with more names than this has them looked up in a listing, to spare the limit on paths.
const PROBE_LIMIT: usize = 100;
const ALWAYS_LOADED: [&str; 7] = ["_G", "coroutine", "debug", "math", "package", "string", "table"];

/// What a call of `require` gets for a name.
#[derive(Clone, PartialEq, Eq)]
pub(super) enum Answer {
    /// A module, a library of Lua's, or something that the code or an earlier build provides.
    Found,
    /// The paths that were tried.
    Missing(Vec<String>),
    /// A module's name, and why its file cannot be used.
    Refused(String, String),
    /// The name could be any.
    Unknown,
}

/// A call of `require`, and what came of each name that it may get.
pub(super) struct Require {
    /// The name of the cart or the module that has it.
    pub file: String,
    /// As `file:line`, which may be of an included file.
    pub place: String,
    pub is_protected: bool,
    pub is_conditional: bool,
    /// Whether a name that we cannot find is sure to be an error.
    pub is_certain: bool,
    pub answers: Vec<Answered>,
}

pub(super) struct Answered {
    pub name: Name,
    /// Whether the code plainly asks for this name, or only may.
    pub is_sure: bool,
    pub answer: Answer,
}

pub(super) struct Gathering {
    pub modules: Gathered,
    pub requires: Vec<Require>,
}

/// `modules` are the cart's, and what a play has found among them is taken too.
pub(super) fn gather(cart: &Cart, modules: &Modules) -> Gathering {
    let played = modules.found();
    let (mut gathering, _) = search(cart, modules, &played, false);
    // A module that only a doubtful name leads to may be private, so it gets a second and closer look.
    let mut answers = gathering.requires.iter().flat_map(|require| &require.answers);
    let is_doubtful = |it: &Answered| {
        it.answer == Answer::Found
            && !it.is_sure
            && it.name.exact().is_some_and(|name| !played.contains_key(name))
    };
    if answers.any(is_doubtful)
        && let (closer, false) = search(cart, modules, &played, true)
    {
        gathering.modules.retain(|name, _| closer.modules.contains_key(name));
        let files: BTreeSet<_> =
            gathering.modules.values().map(|module| module.name.clone()).collect();
        gathering
            .requires
            .retain(|require| require.file == cart.name() || files.contains(&require.file));
    }
    gathering
}

/// Also says whether the analysis was cut short.
fn search(
    cart: &Cart,
    modules: &Modules,
    played: &Gathered,
    copies_functions: bool,
) -> (Gathering, bool) {
    let mut search = Search {
        cart,
        modules,
        program: Program::new(copies_functions),
        files: vec![cart.name().into()],
        size: 0,
        found: Gathered::new(),
        built_in: names_built_in(cart.code()),
        templates: Vec::new(),
        provided: BTreeSet::new(),
        listings: BTreeMap::new(),
    };
    search.program.add_file(cart.code(), false);
    for (name, module) in played.clone() {
        search.take(name, module);
    }
    search.program.settle();
    // A module that is found may require more, or give names to the code that required it.
    loop {
        let requires = search.answer_all();
        if !search.program.settle() {
            return (Gathering { modules: search.found, requires }, search.program.is_cut_short());
        }
    }
}

struct Search<'a> {
    cart: &'a Cart,
    modules: &'a Modules,
    program: Program,
    /// The name of each file of the program, by its number.
    files: Vec<String>,
    /// Of those files together.
    size: usize,
    found: Gathered,
    built_in: Vec<String>,
    /// The entries that `package.path` may have.
    templates: Vec<String>,
    provided: BTreeSet<Name>,
    /// The files whose paths start with each key.
    listings: BTreeMap<String, Vec<String>>,
}

impl Search<'_> {
    /// Gives the module's number in the program.
    fn take(&mut self, name: String, module: Arc<Module>) -> usize {
        let file = self.files.iter().rposition(|file| *file == module.name).unwrap_or_else(|| {
            self.files.push(module.name.clone());
            self.size += module.source.len();
            // So much is far over the limit for a cart already.
            let source = if self.size > MODULE_LIMIT { &[] } else { &module.source[..] };
            self.program.add_file(source, !module.relative.ends_with(".lua"))
        });
        if self.found.insert(name.clone(), module).is_none() {
            self.program.name_file(file, &name);
        }
        file
    }

    fn answer_all(&mut self) -> Vec<Require> {
        let paths = self.program.package_paths();
        let spelled_out = paths.iter().flat_map(Name::parts).chain([DEFAULT_PACKAGE_PATH]);
        let mut seen = BTreeSet::new();
        let templates = spelled_out.flat_map(|path| path.split(';')).filter(|it| it.contains('?'));
        let distinct = templates.filter(|it| seen.insert(*it));
        self.templates = distinct.take(TEMPLATE_LIMIT).map(String::from).collect();
        self.provided = self.program.provided();
        let searches_as_usual = paths.iter().all(|path| path.exact().is_some())
            && self.program.own_searchers() <= usize::from(times_built(self.cart.code()));

        let mut requires = Vec::new();
        for (request, names) in self.program.requests() {
            let is_many = names.possible.len() > PROBE_LIMIT;
            let answer = |name: Name| Answered {
                answer: self.answer(&request, &name, is_many),
                is_sure: names.sure.contains(&name) || self.program.is_spelled_out(&request),
                name,
            };
            let answers = names.possible.into_iter().map(answer).collect();
            let (file, line) = match request.site.file {
                0 => self.cart.origin(request.site.line),
                file => (&*self.files[file], request.site.line),
            };
            requires.push(Require {
                file: self.files[request.site.file].clone(),
                place: format!("{file}:{line}"),
                is_protected: request.site.is_protected,
                is_conditional: request.site.is_conditional,
                is_certain: searches_as_usual && self.program.is_surely_require(&request),
                answers,
            });
        }
        requires
    }

    fn answer(&mut self, request: &Request, name: &Name, is_one_of_many: bool) -> Answer {
        if name.is_unknown() {
            self.program.answer_with_anything(request);
            return Answer::Unknown;
        }
        let mut answer = Answer::Missing(Vec::new());
        let provided = self.provided.iter().filter_map(Name::exact);
        let mut own = self.built_in.iter().map(String::as_str).chain(provided);
        if own.any(|own| !name.spellings_of(&own.replace('.', "/")).is_empty())
            || self.provided.iter().any(|provided| provided.exact().is_none())
        {
            self.program.answer_with_anything(request);
            answer = Answer::Found;
        }
        let spellings = match name.exact() {
            Some(exact) if !is_one_of_many || ALWAYS_LOADED.contains(&exact) => vec![exact.into()],
            _ => self.files_called(name, request.site.file),
        };
        for spelling in spellings {
            match (self.answer_exactly(request, spelling), &answer) {
                (_, Answer::Refused(..)) | (Answer::Missing(_), Answer::Found) => {}
                (better, _) => answer = better,
            }
        }
        answer
    }

    fn answer_exactly(&mut self, request: &Request, name: String) -> Answer {
        if ALWAYS_LOADED.contains(&name.as_str()) {
            self.program.answer_with_global(request, &name);
            return Answer::Found;
        }
        if self.built_in.contains(&name) {
            return Answer::Found;
        }
        let known = self.found.get(&name).cloned();
        match known.map_or_else(|| self.modules.find(&name, &self.templates.join(";")), Ok) {
            Ok(module) => {
                let file = self.take(name, module);
                self.program.answer_with_file(request, file);
                Answer::Found
            }
            Err(ModuleError::NotFound(tried)) => Answer::Missing(tried),
            Err(ModuleError::Refused(reason)) => Answer::Refused(name, reason),
        }
    }

    /// The names of the files that `name` could turn out to mean, in the program's file of that number.
    fn files_called(&mut self, name: &Name, caller: usize) -> Vec<String> {
        let Some(files) = &self.modules.files else { return Vec::new() };
        let caller = self.found.values().find(|module| module.name == self.files[caller]);
        let own_path = caller.map_or("", |module| &module.relative);
        let own_folder = &own_path[..own_path.rfind('/').map_or(0, |slash| slash + 1)];
        let mut names = Vec::new();
        for (head, tail) in self.templates.iter().filter_map(|template| template.split_once('?')) {
            let head = head.trim_start_matches("./");
            let mut start = format!("{head}{}", name.start.replace('.', "/"));
            if name.exact().is_some() {
                start.truncate(start.rfind('/').map_or(0, |slash| slash + 1));
            }
            // A library that works out the start of a name means a file of its own.
            if name.exact().is_none() && name.start.is_empty() && own_folder.starts_with(head) {
                start = own_folder.into();
            }
            let list = |start: &String| files.list(start, self.cart.name().as_ref());
            for file in self.listings.entry(start).or_insert_with_key(list) {
                // A file of data is found by the path that a Lua file of its name would have.
                let as_lua = format!("{}.lua", file.rsplit_once('.').unwrap_or_default().0);
                let path = as_lua.strip_prefix(head).and_then(|rest| rest.strip_suffix(tail));
                names.extend(path.into_iter().flat_map(|path| name.spellings_of(path)));
            }
        }
        names
    }
}
