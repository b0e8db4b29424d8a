//! Comments that look as if they should load a file or name a button, and do not.

use std::collections::BTreeSet;
use std::path::Path;

use cartwheel_machine::Button;
use cartwheel_machine::cart::tags::{FileTag, path_in};
use cartwheel_machine::cart::tokens::code_tokens;
use cartwheel_machine::cart::{Fault, extension};
use cartwheel_machine::encoding::lines;
use cartwheel_machine::slot::{Kind, Slot};
use memchr::memmem;

/// How many comments are checked against the disk.
const LOOKUP_LIMIT: usize = 256;

/// Other words that people use for a tag.
const SYNONYMS: [(&str, &[&str]); 7] = [
    ("sound", &["sfx", "music", "audio", "song", "tune", "track", "effect", "wave"]),
    ("sprites", &["sprite", "spr", "sheet", "actor"]),
    ("tiles", &["tile", "gfx", "graphic", "art", "image", "img"]),
    ("palette", &["pal", "colour", "color"]),
    ("map", &["level", "world", "room"]),
    ("data", &["asset", "cart", "bank", "resource"]),
    ("lib", &["libs", "library", "libraries", "modules", "path"]),
];
/// Words that ask for code.
const IMPORTS: [&str; 4] = ["include", "import", "require", "dofile"];
/// Words that only tell the reader of a file.
#[rustfmt::skip]
const PROSE: [&str; 16] = [
    "title", "author", "desc", "site", "license", "licence", "version", "file", "filename", "source", "see",
    "readme", "credits", "notes", "docs", "todo",
];

/// A comment of the form `-- word: path`, or `-- word path`.
struct Comment<'a> {
    word: &'a str,
    path: &'a str,
    has_colon: bool,
    /// Whether the path stands alone, as a tag's must.
    is_bare: bool,
    /// Whether it is above the first line of code.
    is_opening: bool,
}

/// A warning for each such comment that names a button, or a file beside the cart. `live` are the tags that count.
pub(super) fn find(code: &[u8], live: &[FileTag], cart: &Path, folder: &Path) -> Vec<Fault> {
    let loaded = live.iter().filter(|tag| tag.slot.is_some() || tag.path_from(folder).is_dir());
    let mut loaded: BTreeSet<_> = loaded.map(|tag| tag.path_from(folder)).collect();
    loaded.extend(cart.file_name().map(|name| folder.join(name)));
    let live = live.iter().filter(|tag| loaded.contains(&tag.path_from(folder)));
    let live: BTreeSet<usize> = live.map(|it| it.tag.line).collect();

    let first_code = code_tokens(code).next().map_or(usize::MAX, |token| token.line);
    let (mut warnings, mut lookups) = (Vec::new(), 0);
    for (line, (_, text)) in (1..).zip(lines(code)) {
        let (text, is_opening) = (text.trim_ascii(), line < first_code);
        if !is_opening && !text.starts_with(b"--") || live.contains(&line) {
            continue;
        }
        let Ok(text) = str::from_utf8(text) else { continue };
        let text = text.trim_start_matches(['-', '[', '=']).trim_end_matches([']', '=']).trim();
        if text.starts_with("#include") {
            let cause =
                "`#include` is only a comment: write `require \"name\"` or `include \"name\"`";
            warnings.push(Fault::at(line, cause));
            lookups += 1;
        } else if !is_opening && is_button_tag(text) {
            let cause = "this tag is ignored: it counts only above the first line of code";
            warnings.push(Fault::at(line, cause));
            lookups += 1;
        } else if let Some(comment) = Comment::parse(text, is_opening)
            && let Some(cause) = comment.cause(code)
        {
            let file = folder.join(comment.path.replace('\\', "/"));
            let is_there =
                if comment.meant() == Some("lib") { file.exists() } else { file.is_file() };
            // A remark may tell of a file that another line loads.
            let is_tag = Slot::from_name(comment.word).is_some() && comment.is_bare;
            if is_there && (is_tag || !loaded.contains(&file)) {
                let message = format!("{} is not loaded: {cause}", comment.path);
                warnings.push(Fault::at(line, message));
            }
            lookups += 1;
        }
        if lookups == LOOKUP_LIMIT {
            break;
        }
    }
    warnings
}

/// The space tells it from code that is commented out, such as `button.a:draw()`.
fn is_button_tag(text: &str) -> bool {
    let name = text.split_once(": ").map(|(name, _)| name.trim().to_lowercase());
    name.is_some_and(|name| name.strip_prefix("button.").and_then(Button::from_name).is_some())
}

impl<'a> Comment<'a> {
    fn parse(text: &'a str, is_opening: bool) -> Option<Self> {
        let with_colon =
            text.split_once([':', '=']).filter(|(word, _)| word.split_whitespace().count() <= 2);
        let (word, rest) = with_colon.or(text.split_once(char::is_whitespace))?;
        let has_colon = text[word.len()..].starts_with(':');
        let whole = path_in(rest.trim());
        // A remark or punctuation may follow the path.
        let mut words =
            whole.split_whitespace().map(|word| word.trim_matches(['`', '<', '>', ';', ',']));
        let first = words.next().filter(|first| first.contains('.'));
        let path = first.unwrap_or(whole);
        (!path.is_empty()).then_some(Self {
            word: word.trim().trim_start_matches('@'),
            is_bare: path == whole,
            path,
            has_colon,
            is_opening,
        })
    }

    /// The tag that its word is, or seems to stand for.
    fn meant(&self) -> Option<&'static str> {
        let typed = self.word.to_lowercase();
        let typed = typed.trim_end_matches(|c: char| c.is_ascii_digit() || c == ' ');
        let names = Kind::ALL.into_iter().map(Kind::name);
        let is_like = |name: &&str| {
            typed.contains(name) || strsim::osa_distance(typed, name) <= name.len() / 3
        };
        let is_listed =
            |words: &[&str]| words.contains(&typed) || words.contains(&typed.trim_end_matches('s'));
        let synonym = SYNONYMS.iter().find(|(tag, words)| typed == *tag || is_listed(words));
        synonym.map(|(tag, _)| *tag).or(names.into_iter().find(is_like))
    }

    /// Why it does nothing, if it seems meant to.
    fn cause(&self, code: &[u8]) -> Option<String> {
        let Self { word, path, .. } = *self;
        let (extension, typed) = (extension(Path::new(path)), word.to_lowercase());
        if extension.is_empty() && self.meant() != Some("lib") || PROSE.contains(&&*typed) {
            return None;
        }
        let takes = |kind: Kind| {
            let extensions = kind.extensions().join(", .");
            format!("`{}` takes a file that ends in .{extensions}", kind.name())
        };
        let slot = Slot::from_name(word);
        if slot.is_some() || word == "lib" {
            return Some(match slot {
                Some(slot) if !slot.kind.reads(path) => takes(slot.kind),
                None if !extension.is_empty() => "`lib` takes a folder".into(),
                _ if !self.is_bare => {
                    "a tag has only its path, and then perhaps `-- a remark`".into()
                }
                _ if !self.has_colon => format!("a tag has a colon, as in `-- {word}: {path}`"),
                _ => "a tag counts only as a `--` line above the first line of code".into(),
            });
        }
        // A module that the code names is loaded, whatever a remark says of it.
        let module =
            path.strip_suffix(".lua").map(|stem| stem.trim_start_matches("./").replace('/', "."));
        let is_named = |name: &String| {
            ['"', '\''].iter().any(|quote| {
                memmem::find(code, format!("{quote}{name}{quote}").as_bytes()).is_some()
            })
        };
        if IMPORTS.contains(&typed.trim_end_matches('s')) {
            return module
                .filter(|name| !is_named(name))
                .map(|name| format!("this is only a comment: write `require \"{name}\"`"));
        }
        let is_meant = match self.meant() {
            Some(_) => self.has_colon || self.is_opening && self.is_bare,
            None => {
                self.has_colon
                    && self.is_opening
                    && !matches!(&*extension, "md" | "txt")
                    && !module.as_ref().is_some_and(is_named)
            }
        };
        let fitting = Kind::ALL
            .into_iter()
            .find(|kind| kind.reads(path) && !matches!(&*extension, "lua" | "png"));
        let advice = match self.meant().or(fitting.map(Kind::name)) {
            Some(tag) => match Slot::from_name(tag).filter(|slot| !slot.kind.reads(path)) {
                Some(slot) => takes(slot.kind),
                None => format!("did you mean `{tag}`?"),
            },
            None => format!("the tags are {} and lib", Kind::ALL.map(Kind::name).join(", ")),
        };
        is_meant.then(|| format!("unknown tag `{word}`; {advice}"))
    }
}
