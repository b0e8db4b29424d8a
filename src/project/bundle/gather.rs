//! Which modules go into a built cart: those that it required in a trial run, those that its code
//! names, and for a name that is worked out at run time, those that could be meant.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::requires::{Mentions, Name, Require, scan};
use crate::cart::{Cart, Module, ModuleError};

/// Modules by the names under which they are required.
pub(super) type Gathered = BTreeMap<String, Arc<Module>>;

const DEFAULT_TEMPLATES: [&str; 2] = ["?.lua", "?/init.lua"];
const ALWAYS_LOADED: [&str; 7] = ["_G", "coroutine", "debug", "math", "package", "string", "table"];

/// Call this after the trial run, whose findings it starts from.
pub(super) fn gather(cart: &Cart, warnings: &mut Vec<String>) -> Gathered {
    let sources = BTreeMap::from([(cart.name().into(), scan(cart.code()))]);
    let mut search =
        Search { cart, found: cart.modules().found(), sources, files: OnceCell::new() };
    while search.read_new_modules() | search.follow_names() {}
    warnings.extend(search.doubts());
    search.found
}

struct Search<'a> {
    cart: &'a Cart,
    found: Gathered,
    /// Each file that has been scanned, by name.
    sources: BTreeMap<String, Mentions>,
    files: OnceCell<Vec<String>>,
}

impl Search<'_> {
    fn mentions(&self) -> impl Iterator<Item = &Mentions> {
        self.sources.values()
    }

    fn has(&self, name: &String) -> bool {
        self.found.contains_key(name)
            || ALWAYS_LOADED.contains(&name.as_str())
            || self.mentions().any(|mentions| mentions.built_in.contains(name))
    }

    fn templates(&self) -> Vec<String> {
        let mut seen = BTreeSet::new();
        let own = self.mentions().flat_map(|mentions| &mentions.templates).map(String::as_str);
        let all = DEFAULT_TEMPLATES.into_iter().chain(own);
        all.filter(|template| seen.insert(*template)).take(32).map(String::from).collect()
    }

    /// Says whether there were any.
    fn read_new_modules(&mut self) -> bool {
        let before = self.sources.len();
        for module in self.found.values() {
            self.sources.entry(module.name.clone()).or_insert_with(|| scan(&module.source));
        }
        self.sources.len() > before
    }

    /// Says whether it found any new module.
    fn follow_names(&mut self) -> bool {
        let templates = self.templates();
        let (mut names, mut beginnings) = (BTreeSet::new(), BTreeSet::new());
        for require in self.mentions().flat_map(|mentions| &mentions.requires) {
            match &require.name {
                Name::Exact(name) => names.insert(name.clone()),
                Name::Beginning(start) => beginnings.insert(start.as_str()),
            };
        }
        if !beginnings.is_empty() {
            names.extend(self.guess(&beginnings, &templates));
        }
        let (before, package_path) = (self.found.len(), templates.join(";"));
        for name in names {
            if !self.has(&name)
                && let Ok(module) = self.cart.modules().find(&name, &package_path)
            {
                self.found.insert(name, module);
            }
        }
        self.found.len() > before
    }

    /// The Lua files that the cart could reach, itself apart.
    fn files(&self) -> &[String] {
        let files = self.cart.modules().files.as_ref();
        self.files
            .get_or_init(|| files.map(|it| it.list(self.cart.name().as_ref())).unwrap_or_default())
    }

    /// The names that a computed one could turn out to be: those that the code holds as strings, and
    /// those that begin as it does, as a folder that some string names, or as a library's own name.
    fn guess(&self, beginnings: &BTreeSet<&str>, templates: &[String]) -> Vec<String> {
        let strings: BTreeSet<&str> =
            self.mentions().flat_map(|mentions| &mentions.strings).map(String::as_str).collect();
        let is_open = beginnings.contains("");
        let own = self.library_folders();
        let mut names = Vec::from_iter(strings.contains("vmath").then(|| "vmath".to_owned()));
        for file in self.files() {
            for (head, tail) in templates.iter().filter_map(|template| template.split_once('?')) {
                let rest = file.strip_prefix(head.trim_start_matches("./"));
                let Some(path) = rest.and_then(|rest| rest.strip_suffix(tail)) else { continue };
                for name in [path.replace('/', "."), path.into()] {
                    let mut folders = name.match_indices(['.', '/']).map(|(at, _)| &name[..=at]);
                    if strings.contains(&*name)
                        || beginnings.iter().any(|it| !it.is_empty() && name.starts_with(it))
                        || is_open && folders.any(|folder| strings.contains(folder))
                    {
                        names.push(name);
                    }
                }
                for (at, _) in path.match_indices('/') {
                    let rest = &path[at..];
                    for folder in own.get(&path[..at]).into_iter().flatten() {
                        names.extend(
                            [rest.replace('/', "."), rest.into()].map(|it| format!("{folder}{it}")),
                        );
                    }
                }
            }
        }
        names
    }

    /// The folders of libraries that find their files from `...`, each with the ways in which it was
    /// spelled: `lib/ui` for `lib.ui`, and the folder that such a module lies in.
    fn library_folders(&self) -> BTreeMap<String, BTreeSet<&str>> {
        let mut folders = BTreeMap::<_, BTreeSet<_>>::new();
        for (name, module) in &self.found {
            let computes = |require: &Require| require.name == Name::Beginning(String::new());
            let mentions = self.sources.get(&module.name);
            if mentions.is_some_and(|it| it.has_dots && it.requires.iter().any(computes)) {
                let is_folder = module.relative.ends_with("/init.lua") && !name.ends_with("init");
                let around = name.rsplit_once(['.', '/']).filter(|_| !is_folder);
                for folder in around.map(|(folder, _)| folder).into_iter().chain([name.as_str()]) {
                    folders.entry(folder.replace('.', "/")).or_default().insert(folder);
                }
            }
        }
        folders
    }

    /// The files that are not built in, those of `cartwheel new` that are no modules apart.
    fn left_out(&self) -> Vec<&str> {
        let taken: BTreeSet<&str> = self.found.values().map(|it| it.relative.as_str()).collect();
        let is_aside = |file: &str| file.starts_with("tests/") || file.starts_with("definitions/");
        let files = self.files().iter().map(String::as_str);
        files.filter(|file| !taken.contains(file) && !is_aside(file)).collect()
    }

    /// A warning for each `require` that may fail in the built cart.
    fn doubts(&self) -> Vec<String> {
        let has_loader = self.mentions().any(|mentions| mentions.has_loader);
        let package_path = self.templates().join(";");
        let left_out = OnceCell::new();
        let left_out = || left_out.get_or_init(|| self.left_out());
        let is_served = |name: &String| {
            self.has(name)
                || self.mentions().any(|mentions| mentions.provided.contains(name))
                // Loaders of this kind keep their modules under names that the code spells out.
                || has_loader && self.found.is_empty()
        };
        let doubt = |name: &Name| match name {
            Name::Exact(name) if is_served(name) => None,
            Name::Exact(name) => Some(match self.cart.modules().find(name, &package_path) {
                Err(ModuleError::Refused(reason)) => format!("cannot build in '{name}': {reason}"),
                _ => format!("cannot resolve require '{name}', so the built cart lacks it"),
            }),
            Name::Beginning(_) if has_loader && self.found.is_empty() && left_out().is_empty() => {
                None
            }
            Name::Beginning(start) => {
                let taken = match start.as_str() {
                    "" => "modules and folders that some string in the code names".into(),
                    _ => format!("modules whose names begin with '{start}'"),
                };
                let example = left_out().first().map(|file| format!(", and not {file} for one"));
                Some(format!(
                    "cannot resolve a require whose name is computed; only {taken} are built in{} \
                     (add others with `if false then require \"name\" end`)",
                    example.unwrap_or_default()
                ))
            }
        };
        let mut doubts = Vec::new();
        for (file, mentions) in &self.sources {
            for require in &mentions.requires {
                let line = require.line;
                doubts.extend(doubt(&require.name).map(|cause| format!("{file}:{line}: {cause}")));
            }
        }
        doubts
    }
}
