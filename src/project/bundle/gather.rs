//! Which modules go into a built cart: those that it required in a trial run, those that its code
//! names, and for a name that is worked out at run time, those that could be meant.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::requires::{Mentions, Name, UNKNOWN, scan};
use crate::cart::{Cart, Module, ModuleError};

/// Modules by the names under which they are required.
pub(super) type Gathered = BTreeMap<String, Arc<Module>>;

const DEFAULT_TEMPLATES: [&str; 2] = ["?.lua", "?/init.lua"];
const ALWAYS_LOADED: [&str; 7] = ["_G", "coroutine", "debug", "math", "package", "string", "table"];

/// Call this after the trial run, whose findings it starts from.
pub(super) fn gather(cart: &Cart, warnings: &mut Vec<String>) -> Gathered {
    let sources = BTreeMap::from([(cart.name().into(), scan(cart.code()))]);
    let folders = cart.modules().files.as_ref();
    let files = folders.map(|folders| folders.list(cart.name().as_ref())).unwrap_or_default();
    let mut search = ModuleSearch { cart, found: cart.modules().found(), sources, files };
    // A module that is found may require more, so this goes on until neither step has any news.
    while search.read_new_modules() | search.follow_names() {}
    warnings.extend(search.doubts());
    search.found
}

struct ModuleSearch<'a> {
    cart: &'a Cart,
    found: Gathered,
    /// Each file that has been scanned, by name.
    sources: BTreeMap<String, Mentions>,
    /// The modules that the cart could reach, apart from its own.
    files: Vec<String>,
}

impl ModuleSearch<'_> {
    /// Whether the built cart can require `name` already.
    fn has(&self, name: &String) -> bool {
        self.found.contains_key(name)
            || ALWAYS_LOADED.contains(&name.as_str())
            || self.sources.values().any(|mentions| mentions.built_in.contains(name))
    }

    /// The entries that `package.path` may have: the usual ones, and any that the code spells out.
    fn templates(&self) -> Vec<String> {
        let mut seen = BTreeSet::new();
        let own =
            self.sources.values().flat_map(|mentions| &mentions.templates).map(String::as_str);
        let all = DEFAULT_TEMPLATES.into_iter().chain(own);
        all.filter(|template| seen.insert(*template)).take(32).map(String::from).collect()
    }

    /// Scans the modules that have not been scanned yet, and says whether there were any.
    fn read_new_modules(&mut self) -> bool {
        let before = self.sources.len();
        for module in self.found.values() {
            self.sources.entry(module.name.clone()).or_insert_with(|| scan(&module.source));
        }
        self.sources.len() > before
    }

    /// Looks for every module that the scanned code requires, and says whether it found a new one.
    fn follow_names(&mut self) -> bool {
        let templates = self.templates();
        let (mut names, mut beginnings) = (BTreeSet::new(), BTreeSet::new());
        for require in self.sources.values().flat_map(|mentions| &mentions.requires) {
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

    /// The modules that a computed name could turn out to mean. A file counts if a string in the code
    /// is its name, if its name begins as a computed one does, if a string names its folder, or if it
    /// lies in the folder of a library that finds its own files.
    fn guess(&self, beginnings: &BTreeSet<&str>, templates: &[String]) -> Vec<String> {
        let strings: BTreeSet<&str> = self
            .sources
            .values()
            .flat_map(|mentions| &mentions.strings)
            .map(String::as_str)
            .collect();
        let is_open = beginnings.contains("");
        let own = self.library_folders();
        let mut names = Vec::from_iter(strings.contains("vmath").then(|| "vmath".to_owned()));
        // A file of data is found by the path that a Lua file of its name would have.
        for file in
            self.files.iter().filter_map(|it| Some(format!("{}.lua", it.rsplit_once('.')?.0)))
        {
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

    /// Some libraries find their own files by adding to the name that they were required by, as in
    /// `require(... .. ".button")`. This gives each folder that such a library may mean, such as `lib/ui`,
    /// with the ways in which the code has spelled it, such as `lib.ui`.
    fn library_folders(&self) -> BTreeMap<String, BTreeSet<&str>> {
        let mut folders = BTreeMap::<_, BTreeSet<_>>::new();
        for (name, module) in &self.found {
            let mentions = &self.sources[&module.name];
            if mentions.has_dots && mentions.requires.iter().any(|it| it.name == UNKNOWN) {
                let is_folder = module.relative.ends_with("/init.lua") && !name.ends_with("init");
                let around = name.rsplit_once(['.', '/']).filter(|_| !is_folder);
                for folder in around.map(|(folder, _)| folder).into_iter().chain([name.as_str()]) {
                    folders.entry(folder.replace('.', "/")).or_default().insert(folder);
                }
            }
        }
        folders
    }

    /// A Lua file that is not built in, if there is one. Tests and editor definitions are no modules.
    fn left_out(&self) -> Option<&String> {
        let taken: BTreeSet<&str> = self.found.values().map(|it| it.relative.as_str()).collect();
        let is_aside = |file: &str| file.starts_with("tests/") || file.starts_with("definitions/");
        let mut lua_files = self.files.iter().filter(|file| file.ends_with(".lua"));
        lua_files.find(|file| !taken.contains(file.as_str()) && !is_aside(file))
    }

    /// A warning for each `require` that may fail in the built cart.
    fn doubts(&self) -> Vec<String> {
        // A cart with a loader of its own and no module files keeps its modules within its code.
        let serves_itself = self.found.is_empty() && self.sources.values().any(|it| it.has_loader);
        let provides = |name: &String| self.sources.values().any(|it| it.provided.contains(name));
        let (package_path, left_out) = (self.templates().join(";"), self.left_out());
        let doubt = |name: &Name| match name {
            Name::Exact(name) if serves_itself || self.has(name) || provides(name) => None,
            Name::Exact(name) => Some(match self.cart.modules().find(name, &package_path) {
                Err(ModuleError::Refused(reason)) => format!("cannot build in '{name}': {reason}"),
                _ => format!("cannot resolve require '{name}', so the built cart lacks it"),
            }),
            Name::Beginning(_) if serves_itself && left_out.is_none() => None,
            Name::Beginning(start) => {
                let taken = match start.as_str() {
                    "" => "modules and folders that some string in the code names".into(),
                    _ => format!("modules whose names begin with '{start}'"),
                };
                let example = left_out.map(|file| format!(", and not {file} for one"));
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
