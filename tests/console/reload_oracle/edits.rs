//! Seeded edits to any Lua source. They are made on its tokens, so one may well not compile, or change
//! what the cart does; the caller finds that out by running it.

use std::ops::Range;

use cartwheel_machine::cart::tokens::{Token, TokenKind, code_tokens};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum EditKind {
    RenameLocal,
    RenameGlobal,
    RenameFunction,
    ReorderFunctions,
    UnusedLocal,
    UnusedField,
    /// Another number in `name = 3`.
    Tune,
    /// A line is deleted, repeated or moved.
    Wild,
}

pub struct Edit {
    pub source: Vec<u8>,
    pub description: String,
    /// For a tuned number, the old and the new.
    pub numbers: Option<[f64; 2]>,
}

pub struct Editor(pub u64);

impl Editor {
    pub fn below(&mut self, count: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % count.max(1)
    }

    pub fn pick<T>(&mut self, choices: impl Iterator<Item = T>) -> Option<T> {
        let mut choices: Vec<T> = choices.collect();
        (!choices.is_empty()).then(|| choices.swap_remove(self.below(choices.len())))
    }

    /// `None` if the source has no place for such an edit.
    pub fn edit(&mut self, source: &[u8], kind: EditKind) -> Option<Edit> {
        let tokens: Vec<Token> = code_tokens(source).collect();
        let text = |at: usize| tokens.get(at).map_or(&b""[..], |token| token.text);
        let is_name = |at: usize| is_name(&tokens, at);
        let (places, mut numbers) = (1..tokens.len(), None);
        let insert_after =
            |at: usize, new: &str| vec![(tokens[at].span.end..tokens[at].span.end, new.into())];
        let changes: Vec<(Range<usize>, Vec<u8>)> = match kind {
            EditKind::RenameLocal | EditKind::RenameGlobal | EditKind::RenameFunction => {
                let at = self.pick(places.filter(|&at| {
                    is_name(at)
                        && match kind {
                            EditKind::RenameLocal => text(at - 1) == b"local",
                            EditKind::RenameFunction => text(at - 1) == b"function",
                            _ => text(at + 1) == b"=" && source[tokens[at].span.start - 1] == b'\n',
                        }
                }))?;
                let uses = tokens.iter().filter(|token| token.text == text(at));
                uses.map(|token| (token.span.clone(), [token.text, b"_renamed"].concat())).collect()
            }
            EditKind::ReorderFunctions => {
                let functions = named_functions(&tokens);
                let neighbours = functions.windows(2).filter(|pair| pair[0].end == pair[1].start);
                let [a, b] = [0, 1].map({
                    let pair = self.pick(neighbours)?;
                    |n: usize| tokens[pair[n].start].span.start..tokens[pair[n].end - 1].span.end
                });
                vec![(a.clone(), source[b.clone()].into()), (b, source[a].into())]
            }
            EditKind::UnusedLocal => {
                let at = self.pick(places.filter(|&at| text(at) == b"function"))?;
                insert_after((at..tokens.len()).find(|&at| text(at) == b")")?, " local unused = 1;")
            }
            EditKind::UnusedField => {
                let has_fields = |&at: &usize| text(at) == b"{" && text(at + 2) == b"=";
                insert_after(self.pick(places.filter(has_fields))?, "unused = 1, ")
            }
            EditKind::Tune => {
                let whole = |at: usize| str::from_utf8(text(at)).ok()?.parse::<u32>().ok();
                let is_alone = |at: usize| {
                    matches!(text(at + 1), [b',' | b'}' | b'a'..=b'z' | b'A'..=b'Z', ..])
                };
                let at = self
                    .pick(places.filter(|&at| {
                        text(at - 1) == b"=" && whole(at).is_some() && is_alone(at)
                    }))?;
                let old = f64::from(whole(at)?);
                let new = old + 1.0 + self.below(3) as f64;
                numbers = Some([old, new]);
                vec![(tokens[at].span.clone(), new.to_string().into())]
            }
            EditKind::Wild => {
                let mut line = || {
                    let at = self.pick(tokens.iter())?.span.start;
                    let start = memchr::memrchr(b'\n', &source[..at]).map_or(0, |it| it + 1);
                    Some(
                        start
                            ..memchr::memchr(b'\n', &source[at..])
                                .map_or(source.len(), |it| at + it + 1),
                    )
                };
                let (from, to) = (line()?, line()?.start);
                let (cut, paste) = ((from.clone(), Vec::new()), (to..to, source[from].to_vec()));
                let mut changes = [vec![cut.clone()], vec![paste.clone()], vec![paste, cut]]
                    [self.below(3)]
                .clone();
                changes.sort_by_key(|(range, _)| (range.start, range.end));
                changes
            }
        };
        let (at, new) = &changes[0];
        let line = memchr::memchr_iter(b'\n', &source[..at.start]).count() + 1;
        let description =
            format!("{kind:?} at line {line}: {:.40}", new.escape_ascii().to_string());
        let mut source = source.to_vec();
        changes.into_iter().rev().for_each(|(range, new)| drop(source.splice(range, new)));
        Some(Edit { source, description, numbers })
    }
}

fn is_name(tokens: &[Token], at: usize) -> bool {
    const NOT_OURS: [&str; 8] =
        ["function", "TIC", "BOOT", "OVR", "BDR", "SCN", "MENU", "scanline"];
    let Token { kind, text, .. } = tokens[at];
    kind == TokenKind::Plain
        && text[0].is_ascii_alphabetic()
        && NOT_OURS.iter().all(|it| it.as_bytes() != text)
}

/// The tokens of each statement that begins `function` or `local function`.
fn named_functions(tokens: &[Token]) -> Vec<Range<usize>> {
    // For each open block, where it began if it is such a statement.
    let (mut functions, mut blocks) = (Vec::new(), Vec::new());
    for (at, token) in tokens.iter().enumerate() {
        match token.text {
            b"function" if tokens.get(at + 1).is_some_and(|next| next.text != b"(") => {
                blocks.push(Some(at - usize::from(at > 0 && tokens[at - 1].text == b"local")));
            }
            b"function" | b"do" | b"if" | b"repeat" => blocks.push(None),
            b"end" | b"until" => {
                functions.extend(blocks.pop().flatten().map(|start| start..at + 1))
            }
            _ => {}
        }
    }
    functions
}
