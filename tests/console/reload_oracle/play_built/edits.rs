//! The edits that can be made to the loaders and constructors of a play, and to the data that they read.

use std::ops::Range;
use std::path::{Path, PathBuf};

use cartwheel_machine::cart::tokens::{Token, TokenKind, code_tokens};
use cartwheel_runtime::lua::graph::Value;

use super::project::Project;
use super::survey::Survey;

const PARAMETER_FIELD: &str = "added_from_parameter";
pub const DRAW_FIELD: &str = "added_draw";
/// What a replay has in place of an added draw, so that its other draws stay as they were.
pub const DRAW_STAND_IN: f64 = 0.5;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum EditKind {
    /// Another number in `{ hp = 3 }`, in a function.
    TuneConstructor,
    /// Another number in `self.hp = 3`.
    TuneStore,
    /// Another number in `Bat(x, y, 3)`.
    TuneArgument,
    /// Another number in a table or a constant of the top level, or in a Tiled object.
    TuneData,
    FieldFromParameter,
    RandomDraw,
}

pub const KINDS: [EditKind; 6] = [
    EditKind::TuneConstructor,
    EditKind::TuneStore,
    EditKind::TuneArgument,
    EditKind::TuneData,
    EditKind::FieldFromParameter,
    EditKind::RandomDraw,
];

pub struct Edit {
    pub kind: EditKind,
    pub file: PathBuf,
    pub line: usize,
    span: Range<usize>,
    text: String,
    /// For a tuned number, the old and the new.
    pub numbers: Option<[f64; 2]>,
    /// Whether live objects have the field or the number that it is about. Most other edits change no object.
    pub is_promising: bool,
}

impl Edit {
    /// The file as the author saves it.
    pub fn saved(&self, project: &Project) -> Vec<u8> {
        self.splice(project, &self.text)
    }

    /// The file whose replay shows what the save should give.
    pub fn replayed(&self, project: &Project) -> Vec<u8> {
        self.splice(project, &self.text.replace("math.random()", &DRAW_STAND_IN.to_string()))
    }

    fn splice(&self, project: &Project, text: &str) -> Vec<u8> {
        let source = &project.files[&self.file];
        [&source[..self.span.start], text.as_bytes(), &source[self.span.end..]].concat()
    }

    pub fn describe(&self, project: &Project) -> String {
        let saved = self.saved(project);
        let line = saved.split(|byte| *byte == b'\n').nth(self.line - 1).unwrap_or_default();
        let tuning = self.numbers.map_or(String::new(), |[old, new]| format!(" {old} to {new}"));
        let (file, line) = (self.file.display(), String::from_utf8_lossy(line));
        format!("{:?}{tuning} at {file}:{}, now `{:.200}`", self.kind, self.line, line.trim())
    }
}

pub fn is_added_field(key: &Value) -> bool {
    matches!(key, Value::Text(name) if [PARAMETER_FIELD, DRAW_FIELD].iter().any(|it| it.as_bytes() == &name[..]))
}

pub fn all_edits(project: &Project, survey: &Survey) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (file, source) in project.files.iter().filter(|(file, _)| survey.has_read(file)) {
        match file.extension().and_then(|end| end.to_str()) {
            Some("lua") => edits.extend(edits_to_code(file, source, survey)),
            Some("tmx") => edits.extend(moves_of_tiled_objects(file, source, survey)),
            _ => {}
        }
    }
    edits
}

fn tune(kind: EditKind, file: &Path, line: usize, span: Range<usize>, old: &[u8]) -> Option<Edit> {
    let written = str::from_utf8(old).ok().filter(|_| old[0].is_ascii_digit() || old[0] == b'.')?;
    let old: f64 = written.parse().ok()?;
    // An integer stays one, as it may be an index or a count.
    let (new, text) = match written.parse::<u32>() {
        Ok(_) => (old + 3.0, format!("{}", old + 3.0)),
        Err(_) => (old + 0.125, format!("{:?}", old + 0.125)),
    };
    Some(Edit {
        kind,
        file: file.into(),
        line,
        span,
        text,
        numbers: Some([old, new]),
        is_promising: true,
    })
}

fn moves_of_tiled_objects(file: &Path, source: &[u8], survey: &Survey) -> Vec<Edit> {
    let tokens: Vec<Token> = code_tokens(source).collect();
    let coordinates = tokens.windows(3).filter(|three| matches!(three[0].text, b"x" | b"y"));
    let moves = coordinates.filter_map(|three| {
        let Token { span, line, .. } = &three[2];
        tune(EditKind::TuneData, file, *line, span.start + 1..span.end - 1, three[2].inside()?)
    });
    moves.filter(|edit| edit.numbers.is_some_and(|[old, _]| survey.was_built_with(old))).collect()
}

/// What a token is directly within.
#[derive(Clone, Copy, PartialEq)]
enum Within<'a> {
    Block,
    Function { parameter: Option<&'a str> },
    Constructor,
    Call { name: &'a [u8] },
    OtherBrackets,
}

fn edits_to_code(file: &Path, source: &[u8], survey: &Survey) -> Vec<Edit> {
    let tokens: Vec<Token> = code_tokens(source).collect();
    let text = |at: usize| tokens.get(at).map_or(&b""[..], |token| token.text);
    let (mut edits, mut nesting) = (Vec::new(), vec![Within::Block]);
    for (at, token) in tokens.iter().enumerate() {
        let within = nesting.last().copied().unwrap_or(Within::Block);
        let parameter_of_function = nesting.iter().rev().find_map(|it| match it {
            Within::Function { parameter } => Some(*parameter),
            _ => None,
        });
        follow_nesting(&mut nesting, &tokens, at);
        let tuned = |kind| {
            let edit = tune(kind, file, token.line, token.span.clone(), token.text)?;
            let [old, _] = edit.numbers?;
            let is_named = at > 1 && text(at - 1) == b"=";
            // Nearly every object has a 0 or a 1 from somewhere.
            let is_telling = old != 0.0 && old != 1.0;
            let is_promising = survey.was_built_with(old)
                && (is_telling || is_named && survey.was_built_with_field(text(at - 2)));
            Some(Edit { is_promising, ..edit })
        };
        let is_in_block = matches!(within, Within::Block | Within::Function { .. });

        let Some(parameter) = parameter_of_function else {
            if within == Within::Constructor || at > 0 && text(at - 1) == b"=" {
                let is_read =
                    |edit: &Edit| edit.numbers.is_some_and(|it| survey.was_built_with(it[0]));
                edits.extend(tuned(EditKind::TuneData).filter(is_read));
            }
            continue;
        };
        let opens_record = token.text == b"{" && text(at + 2) == b"=";
        // A constructor builds even if it runs in every frame. Other such lines are the game's rules.
        let is_constructor = within == Within::Constructor || opens_record;
        if !survey.ran_while_building(file, token.line)
            || !is_constructor && survey.runs_every_frame(file, token.line)
        {
            continue;
        }
        edits.extend(match within {
            Within::Constructor => tuned(EditKind::TuneConstructor),
            Within::Call { name } if !is_built_in(name) => tuned(EditKind::TuneArgument),
            _ if is_in_block && is_stored_in_field(&tokens, at) => tuned(EditKind::TuneStore),
            _ => None,
        });

        let is_promising =
            survey.was_built_with_field(text(if opens_record { at + 1 } else { at + 2 }));
        let mut insert = |kind, at: usize, text: String| {
            let (file, line) = (file.into(), token.line);
            edits.push(Edit { kind, file, line, span: at..at, text, numbers: None, is_promising });
        };
        let fields = parameter
            .map(|name| (EditKind::FieldFromParameter, format!("{PARAMETER_FIELD} = {name}")))
            .into_iter()
            .chain([(EditKind::RandomDraw, format!("{DRAW_FIELD} = math.random()"))]);
        if opens_record {
            fields.for_each(|(kind, field)| insert(kind, token.span.end, format!("{field}, ")));
        } else if is_in_block && begins_store(&tokens, at) {
            let (start, table) = (token.span.start, token.text.escape_ascii());
            fields.for_each(|(kind, field)| insert(kind, start, format!("{table}.{field}; ")));
            insert(EditKind::RandomDraw, start, "local _ = math.random(); ".into());
        }
    }
    edits
}

fn follow_nesting<'a>(nesting: &mut Vec<Within<'a>>, tokens: &[Token<'a>], at: usize) {
    match tokens[at].text {
        b"function" => {
            let heading = tokens[at..].iter().take_while(|token| token.text != b")");
            let parameters =
                heading.skip_while(|token| token.text != b"(").filter(|it| is_name(it));
            let last = parameters.filter(|it| !matches!(it.text, b"self" | b"_")).last();
            nesting.push(Within::Function {
                parameter: last.and_then(|it| str::from_utf8(it.text).ok()),
            });
        }
        b"do" | b"if" | b"repeat" => nesting.push(Within::Block),
        b"{" => nesting.push(Within::Constructor),
        b"(" if at > 0 && is_name(&tokens[at - 1]) => {
            nesting.push(Within::Call { name: tokens[at - 1].text });
        }
        b"(" | b"[" => nesting.push(Within::OtherBrackets),
        b"end" | b"until" | b"}" | b")" | b"]" => drop(nesting.pop()),
        _ => {}
    }
}

fn is_among(words: &str, word: &[u8]) -> bool {
    words.split(' ').any(|it| it.as_bytes() == word)
}

fn is_name(token: &Token) -> bool {
    const KEYWORDS: &str = "and elseif function if in local not or return until while";
    token.kind == TokenKind::Plain
        && (token.text[0].is_ascii_alphabetic() || token.text[0] == b'_')
        && !is_among(KEYWORDS, token.text)
}

/// Whether it names a function of the console that builds nothing.
fn is_built_in(name: &[u8]) -> bool {
    const NAMES: &str = "btn btnp circ circb clip cls elli ellib font key keyp line map memcpy memset music pix \
        pmem poke poke4 print rect rectb sfx spr sync textri trace tri trib ttri vbank";
    is_among(NAMES, name)
}

/// Whether the token is on the right of `table.field =`, on the same line.
fn is_stored_in_field(tokens: &[Token], at: usize) -> bool {
    let mut earlier = (2..at).rev().take_while(|it| tokens[*it].line == tokens[at].line);
    earlier.find(|it| tokens[*it].text == b"=").is_some_and(|sign| tokens[sign - 2].text == b".")
}

/// Whether the token begins both its line and a statement such as `self.x = 1` or `self.x, self.y = 1, 2`.
fn begins_store(tokens: &[Token], at: usize) -> bool {
    let [before, table, dot, _, next, ..] = &tokens[at - 1..] else { return false };
    before.line < table.line
        && !matches!(before.text, b"," | b"=" | b"return")
        && is_name(table)
        && dot.text == b"."
        && matches!(next.text, b"=" | b",")
}
