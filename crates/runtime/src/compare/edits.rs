//! How the files of two versions differ: which line stands for which, and which function for which.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::ops::Range;
use std::path::Path;

use cartwheel_machine::Slot;
use cartwheel_machine::cart::Region;
use cartwheel_machine::cart::tokens::code_tokens;
use cartwheel_machine::slot::Kind;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{NEW, OLD};
use crate::Cart;
use crate::debug::line_map;
use crate::lua::outline::{Outline, Shape};
use crate::lua::probe::{FirstCall, function_id};
use crate::lua::{Place, Program, Source};
use crate::reload::align;

const LONGEST_LINE: usize = 70;
/// How many edited lines are listed for one file.
const MOST_LINES: usize = 200;

/// A line, or a whole file, that differs.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Edit {
    /// `file:line`, or `file`.
    pub place: String,
    /// Such as ``is `WALK = 3`, was `WALK = 2` ``.
    pub change: String,
}

impl fmt::Display for Edit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.place, self.change)
    }
}

/// A function that the old version ran, and that the new one has but does not run.
pub struct LostFunction {
    /// As [`Console::take_functions`](crate::Console::take_functions) gives it, in the new version.
    pub id: u64,
    pub name: String,
    /// Where the new version has it.
    pub place: String,
    /// When the old version first ran it.
    pub frame: u64,
    /// False if the new code has its name only once, and so has no call of it left.
    pub(super) is_mentioned: bool,
}

/// The two versions of the cart's own code, or of a module.
struct Chunks {
    sources: [Source; 2],
    /// For each old line, the new one that stands for it, and the other way round. Empty if the texts are the same.
    counterparts: [FxHashMap<u32, u32>; 2],
    /// The lines of each side that have code, and are not the same in the other.
    edited: [BTreeSet<u32>; 2],
    is_same: bool,
    functions: OnceCell<Functions>,
}

struct Functions {
    outlines: [Outline; 2],
    /// For each old function, the new one that stands for it.
    successors: Vec<Option<usize>>,
}

fn lines_of(source: &Source) -> Vec<&[u8]> {
    source.code().split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii).collect()
}

impl Chunks {
    fn new(sources: [Source; 2]) -> Self {
        let is_same = sources[OLD].code() == sources[NEW].code();
        let (mut counterparts, mut edited) = <([FxHashMap<_, _>; 2], [BTreeSet<_>; 2])>::default();
        if !is_same {
            let lines = sources.each_ref().map(lines_of);
            let new_line_of = line_map(sources[OLD].code(), sources[NEW].code());
            for old in 1..=lines[OLD].len() as u32 {
                if let Some(new) = new_line_of(old) {
                    counterparts[OLD].insert(old, new);
                    counterparts[NEW].insert(new, old);
                }
            }
            for side in [OLD, NEW] {
                for (text, line) in lines[side].iter().zip(1..) {
                    let other = counterparts[side]
                        .get(&line)
                        .map(|&other| lines[1 - side][other as usize - 1]);
                    let code = |text| code_tokens(text).map(|token| token.text);
                    if other != Some(text) && !code(text).eq(code(other.unwrap_or_default())) {
                        edited[side].insert(line);
                    }
                }
            }
        }
        Self { sources, counterparts, edited, is_same, functions: OnceCell::new() }
    }

    fn counterpart(&self, side: usize, line: u32) -> Option<u32> {
        if self.is_same { Some(line) } else { self.counterparts[side].get(&line).copied() }
    }

    /// Whether it is Lua that was made from a file of data, whose lines mean nothing to a person.
    fn is_data(&self) -> bool {
        matches!(&self.sources[NEW], Source::Module(module) if !module.name.ends_with(".lua"))
    }

    fn edit(&self, side: usize, line: u32) -> Edit {
        if self.is_data() {
            return Edit {
                place: self.sources[NEW].origin(1).0.into(),
                change: "has changed".into(),
            };
        }
        let text = |side: usize, line: u32| {
            let text =
                self.sources[side].code().split(|&byte| byte == b'\n').nth(line as usize - 1);
            String::from_utf8_lossy(text.unwrap_or_default().trim_ascii())
                .chars()
                .collect::<Vec<_>>()
        };
        let at = |side: usize, line| Place { source: self.sources[side].clone(), line }.to_string();
        match (side, self.counterpart(side, line)) {
            (OLD, Some(new)) => self.edit(NEW, new),
            (OLD, None) => Edit {
                place: at(OLD, line),
                change: format!("is gone: `{}`", excerpt(&text(OLD, line), 0..usize::MAX)),
            },
            (_, None) => Edit {
                place: at(NEW, line),
                change: format!("is new: `{}`", excerpt(&text(NEW, line), 0..usize::MAX)),
            },
            (_, Some(old)) => {
                let (old, new) = (text(OLD, old), text(NEW, line));
                let shorter = old.len().min(new.len());
                let head = (0..shorter).take_while(|&n| old[n] == new[n]).count();
                let tail = (1..=shorter - head)
                    .take_while(|&n| old[old.len() - n] == new[new.len() - n])
                    .count();
                let [old, new] = [old, new].map(|line| excerpt(&line, head..line.len() - tail));
                Edit { place: at(NEW, line), change: format!("is `{new}`, was `{old}`") }
            }
        }
    }

    fn functions(&self) -> &Functions {
        self.functions.get_or_init(|| {
            let outlines = self.sources.each_ref().map(|source| Outline::of(source.code()));
            let lines = self.sources.each_ref().map(lines_of);
            let [old, new] = [OLD, NEW].map(|side| {
                let signature = |function: &crate::lua::outline::Function| {
                    let own_lines = function.first_line as usize..function.last_line as usize;
                    (function.name.clone(), lines[side].get(own_lines).unwrap_or_default())
                };
                outlines[side].functions.iter().map(signature).collect::<Vec<_>>()
            });
            // A function is still there if it has kept its name, or its body.
            let is_kept = |was: usize, is: usize| {
                old[was].0 == new[is].0 || old[was].1 == new[is].1 && !old[was].1.is_empty()
            };
            let similarity =
                |was: usize, is| if old[was].0.is_some() && is_kept(was, is) { 100 } else { 0 };
            let mut successors = align(&old, &new, similarity);
            for (was, successor) in successors.iter_mut().enumerate() {
                successor.take_if(|is| !is_kept(was, *is));
            }
            Functions { outlines, successors }
        })
    }
}

/// A short line whole, or else the part that has `changed` with a little on each side.
fn excerpt(line: &[char], changed: Range<usize>) -> String {
    const CONTEXT: usize = 20;
    if line.len() <= LONGEST_LINE {
        return line.iter().collect();
    }
    let start = changed.start.saturating_sub(CONTEXT);
    let end = changed.end.saturating_add(CONTEXT).min(start + LONGEST_LINE).min(line.len());
    let dots = |is_cut| if is_cut { "..." } else { "" };
    format!("{}{}{}", dots(start > 0), String::from_iter(&line[start..end]), dots(end < line.len()))
}

/// The files of both versions, so far as either has used them.
pub struct Versions {
    carts: [Cart; 2],
    chunks: Vec<Chunks>,
    /// The modules that have been met, by their chunks' names; and for one that the other version lacks, its side.
    modules: BTreeMap<String, Option<(usize, Source)>>,
    modules_loaded: usize,
}

impl Versions {
    pub fn new(old: &Cart, new: &Cart) -> Self {
        let carts = [old.clone(), new.clone()];
        Self {
            chunks: vec![Chunks::new(carts.clone().map(Source::Cart))],
            carts,
            modules: BTreeMap::new(),
            modules_loaded: 0,
        }
    }

    /// Takes in the modules that either version has loaded since the last call.
    pub fn pair_modules(&mut self, programs: [&Program; 2]) {
        let loaded = programs[OLD].modules.len() + programs[NEW].modules.len();
        if std::mem::replace(&mut self.modules_loaded, loaded) == loaded {
            return;
        }
        for side in [OLD, NEW] {
            for (chunk, required) in &programs[side].modules {
                if self.modules.contains_key(chunk) {
                    continue;
                }
                let own = Source::Module(required.module.clone());
                let other = self.carts[1 - side].modules.find(&required.name, &required.path);
                let Some(other) =
                    other.ok().filter(|other| other.relative == *chunk).map(Source::Module)
                else {
                    self.modules.insert(chunk.clone(), Some((side, own)));
                    continue;
                };
                self.chunks.push(Chunks::new(if side == OLD {
                    [own, other]
                } else {
                    [other, own]
                }));
                self.modules.insert(chunk.clone(), None);
            }
        }
    }

    fn chunks_of(&self, side: usize, source: &Source) -> Option<&Chunks> {
        self.chunks.iter().find(|chunks| chunks.sources[side].is(source))
    }

    /// The line of the other version that stands for one of this `side`.
    pub fn counterpart(&self, side: usize, place: &Place) -> Option<Place> {
        let chunks = self.chunks_of(side, &place.source)?;
        Some(Place {
            source: chunks.sources[1 - side].clone(),
            line: chunks.counterpart(side, place.line)?,
        })
    }

    pub fn is_edited(&self, side: usize, place: &Place) -> bool {
        self.chunks_of(side, &place.source)
            .is_some_and(|chunks| chunks.edited[side].contains(&place.line))
    }

    pub fn edit_at(&self, side: usize, place: &Place) -> Option<Edit> {
        let chunks = self.chunks_of(side, &place.source)?;
        self.is_edited(side, place).then(|| chunks.edit(side, place.line))
    }

    /// How often a version's code has `word`, outside comments.
    pub fn mentions(&self, side: usize, word: &[u8]) -> usize {
        let unpaired =
            self.modules.values().flatten().filter(|(of, _)| *of == side).map(|(_, source)| source);
        let sources = self.chunks.iter().map(|chunks| &chunks.sources[side]).chain(unpaired);
        let sources = sources.filter(|source| memchr::memmem::find(source.code(), word).is_some());
        let tokens = sources.flat_map(|source| code_tokens(source.code()));
        tokens.filter(|token| token.inside().unwrap_or(token.text) == word).count()
    }

    /// False only if the new function is known to be another than the successor of the old one.
    pub fn may_be_same_function(&self, sources: [Source; 2], shapes: [Shape; 2]) -> bool {
        let Some(chunks) = self.chunks_of(OLD, &sources[OLD]) else { return true };
        let is_same_chunk = chunks.sources[NEW].is(&sources[NEW]);
        if chunks.is_same {
            return is_same_chunk && shapes[OLD] == shapes[NEW];
        }
        let Functions { outlines, successors } = chunks.functions();
        let successor = outlines[OLD].find_shape(shapes[OLD]).and_then(|old| successors[old]);
        successor
            .is_none_or(|new| is_same_chunk && outlines[NEW].functions[new].shape == shapes[NEW])
    }

    /// Also tells whether the new version has run the last function that the old one came to.
    pub fn lost_functions(&self, first_calls: &[Vec<FirstCall>; 2]) -> (Vec<LostFunction>, bool) {
        let (mut lost, mut got_furthest) = (Vec::<LostFunction>::new(), true);
        let address = |source: &Source| source.code().as_ptr();
        let run_by_new: FxHashSet<_> =
            first_calls[NEW].iter().map(|call| (address(&call.source), call.shape)).collect();
        let mut old_calls: Vec<_> = first_calls[OLD].iter().collect();
        old_calls.sort_by_key(|call| call.frame);
        for FirstCall { source, shape, frame } in old_calls {
            let Some(chunks) = self.chunks_of(OLD, source) else { continue };
            let has_run = |shape| run_by_new.contains(&(address(&chunks.sources[NEW]), shape));
            if chunks.is_same && has_run(*shape) {
                got_furthest = true;
                continue;
            }
            let Functions { outlines, successors } = chunks.functions();
            let successor = match outlines[OLD].find_shape(*shape) {
                Some(0) => outlines[NEW].functions.first(),
                old => old.and_then(|old| successors[old]).map(|new| &outlines[NEW].functions[new]),
            };
            let Some(function) = successor else { continue };
            got_furthest = has_run(function.shape);
            let (file, line) = chunks.sources[NEW].origin(function.first_line.max(1));
            let (name, place) = match (&function.name, function.first_line) {
                (_, 0) => ("the module".into(), file.into()),
                (name, _) => {
                    (name.clone().unwrap_or("a function".into()), format!("{file}:{line}"))
                }
            };
            if !got_furthest && !lost.iter().any(|known| known.name == name && known.place == place)
            {
                let last_word =
                    function.name.as_deref().and_then(|name| name.rsplit(['.', ':']).next());
                let is_mentioned = function.first_line > 0
                    && last_word.is_none_or(|word| self.mentions(NEW, word.as_bytes()) > 1);
                let id = function_id(&chunks.sources[NEW], function.shape);
                lost.push(LostFunction { id, name, place, frame: *frame, is_mentioned });
            }
        }
        (lost, got_furthest)
    }

    /// Each edited line that has code, with its text in the version that has it.
    pub fn edited_lines(&self) -> impl Iterator<Item = (Edit, &[u8])> {
        self.chunks.iter().filter(|chunks| !chunks.is_same).flat_map(|chunks| {
            let lines = chunks.sources.each_ref().map(lines_of);
            let is_listed_as_new = |line: u32| {
                chunks.counterpart(OLD, line).is_some_and(|new| chunks.edited[NEW].contains(&new))
            };
            let gone = chunks.edited[OLD]
                .iter()
                .filter(move |&&line| !is_listed_as_new(line))
                .map(|&line| (OLD, line));
            let edited = chunks.edited[NEW].iter().map(|&line| (NEW, line)).chain(gone);
            edited
                .take(MOST_LINES)
                .map(move |(side, line)| (chunks.edit(side, line), lines[side][line as usize - 1]))
        })
    }

    pub fn edits(&self) -> Vec<Edit> {
        let mut edits: Vec<_> = self.edited_lines().map(|(edit, _)| edit).collect();
        edits.dedup();
        for (side, source) in self.modules.values().flatten() {
            let change = if *side == OLD { "is gone" } else { "is new" };
            edits.push(Edit { place: source.origin(1).0.into(), change: change.into() });
        }
        for edit in self.data_edits(|_| true) {
            edits.retain(|known| known.place != edit.place || known.change != "has changed");
            edits.push(edit);
        }
        edits
    }

    pub fn has_edited(&self, kind: Option<Kind>) -> bool {
        !self.data_edits(|edited| Some(edited) == kind).is_empty()
    }

    /// The art and sound of some kinds that differ, each under the name of the file that it comes from.
    pub fn data_edits(&self, is_wanted: impl Fn(Kind) -> bool) -> Vec<Edit> {
        let mut edits = Vec::new();
        for slot in Slot::all().filter(|slot| is_wanted(slot.kind)) {
            let regions =
                if slot.kind == Kind::Data { &[Region::Screen] } else { slot.kind.regions() };
            let [old, new] = self.carts.each_ref().map(|cart| &cart.banks()[slot.bank]);
            let Some(&region) =
                regions.iter().find(|&&region| old.region(region) != new.region(region))
            else {
                continue;
            };
            let pairs = old.region(region).iter().zip(new.region(region));
            let first = pairs.take_while(|(old, new)| old == new).count();
            let part = match slot.kind {
                Kind::Tiles => format!("tile {}", first / 32),
                Kind::Sprites => format!("sprite {}", 256 + first / 32),
                Kind::Map => format!("cell {},{}", first % 240, first / 240),
                Kind::Palette => format!("colour {}", first / 3 % 16),
                Kind::Flags => format!("the flags of sprite {first}"),
                Kind::Sound => "the sound".into(),
                Kind::Data => "the screen".into(),
            };
            let cart = &self.carts[NEW];
            let tagged =
                cart.tag(slot.name()).map(|file| Path::new(cart.name()).with_file_name(file));
            let place = tagged
                .filter(|path| cart.files().contains(path))
                .map_or(cart.name().into(), |path| path.display().to_string());
            edits.push(Edit { place, change: format!("has changed in `{slot}`, first at {part}") });
        }
        edits
    }
}
