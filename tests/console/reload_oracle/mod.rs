//! Tests of reloading that need no expected values. A cart is edited in mid-play, and what follows is
//! compared with a replay: a fresh run of the edited cart on the same input.
//!
//! `CARTS=FOLDER TAPE=FILE cargo test --test all --features checked-heap other_carts -- --ignored --nocapture`
//! tries other carts.

mod edits;
mod play_built;

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use cartwheel_machine::{Tape, ram};
use cartwheel_runtime::lua::graph::{Graph, Kind, Value};
use cartwheel_runtime::{Cart, Console, Options};

use crate::host;
use edits::{Edit, EditKind, Editor};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Verdict {
    Agrees,
    /// It does not agree, and a note says why.
    Noted,
    /// The edit would have changed the play before it, so nothing can be said.
    ChangesThePast,
    /// An edit that was to keep the cart's meaning does not, or does not compile.
    ChangesTheMeaning,
    Wrong,
}

#[derive(Default)]
struct Tally {
    counts: BTreeMap<(EditKind, Verdict), usize>,
    wrong: Vec<String>,
}

/// A cart in the middle of a play.
struct Subject<'a> {
    source: Vec<u8>,
    tape: &'a Tape,
    console: Console,
    /// The digests of the whole play, unedited.
    frames: Vec<u32>,
}

fn boot(source: &[u8], tape: &Tape) -> Option<Console> {
    let mut options = Options { reloadable: true, setup: tape.setup(), ..Options::default() };
    options.limits.timeout = Some(std::time::Duration::from_secs(2));
    host::console(&Cart::from_bytes("cart.lua", source).ok()?, options).ok()
}

/// The digests of the frames up to `last`, or up to one that fails.
fn play(console: &mut Console, tape: &Tape, last: u64) -> Vec<u32> {
    let frames = console.frame() + 1..=last;
    let digest = |frame| console.tick(&tape.input(frame)).ok().map(|()| console.frame_digest());
    frames.map_while(digest).collect()
}

impl<'a> Subject<'a> {
    fn new(path: &Path, tape: &'a Tape, [edited_at, last]: [u64; 2]) -> Self {
        let source = host::built_text(path).unwrap().into_bytes();
        let mut console = boot(&source, tape).unwrap();
        let mut frames = play(&mut console, tape, edited_at);
        let middle = console.snapshot();
        frames.extend(play(&mut console, tape, last));
        console.restore(&middle);
        Self { source, tape, console, frames }
    }

    fn judge(&mut self, edit: &Edit) -> Verdict {
        let (now, last) = (self.console.frame(), self.frames.len() as u64);
        let Some(mut replay) = boot(&edit.source, self.tape) else {
            return Verdict::ChangesTheMeaning;
        };
        let has_same_past = play(&mut replay, self.tape, now) == self.frames[..now as usize];
        if edit
            .numbers
            .is_some_and(|it| !has_same_past || !differ_only_in(it, &self.console, &replay))
        {
            return Verdict::ChangesThePast;
        }
        let expected = play(&mut replay, self.tape, last);
        if edit.numbers.is_none() && !(has_same_past && expected == self.frames[now as usize..]) {
            return Verdict::ChangesTheMeaning;
        }
        let middle = self.console.snapshot();
        let report = self.console.reload(replay.cart());
        let kept = play(&mut self.console, self.tape, last);
        self.console.restore(&middle);
        match report {
            Ok(_) if kept == expected => Verdict::Agrees,
            Ok(_) if edit.numbers.is_none() => Verdict::Wrong,
            Ok(report) if !report.notes.is_empty() || report.conflict.is_some() => Verdict::Noted,
            _ => Verdict::Wrong,
        }
    }

    /// Edits of every kind pile up, good or bad. Only a crash or a finding of the checked heap fails this.
    fn edit_wildly(&mut self, editor: &mut Editor, saves: usize) -> usize {
        let (mut source, mut applied) = (self.source.clone(), 0);
        for _ in 0..saves {
            let kind = [KINDS[editor.below(KINDS.len())], EditKind::Wild][editor.below(2)];
            let Some(edit) = editor.edit(&source, kind) else { continue };
            let (before, last) = (self.console.snapshot(), self.console.frame() + 3);
            let cart = Cart::from_bytes("cart.lua", &edit.source);
            if cart.is_ok_and(|cart| self.console.reload(&cart).is_ok())
                && play(&mut self.console, self.tape, last).len() == 3
            {
                (source, applied) = (edit.source, applied + 1);
            } else {
                self.console.restore(&before);
            }
        }
        applied
    }
}

/// Whether two games are alike in all that a picture does not show, but for holding the old number where
/// the other holds the new.
fn differ_only_in(numbers: [f64; 2], old: &Console, new: &Console) -> bool {
    let [a, b] = [old, new].map(|it| it.heap_graph().unwrap());
    let parts = |graph: &Graph, value: &Value| match graph.kind(value) {
        Some(Kind::Table(table)) => {
            let entries =
                table.entries.iter().flat_map(|(key, value)| [key.clone(), value.clone()]);
            entries.chain([table.metatable.clone()]).collect()
        }
        Some(Kind::Closure { upvalues, .. }) => {
            upvalues.iter().map(|(_, id)| Value::Object(*id)).collect()
        }
        Some(Kind::Upvalue { value, .. }) => vec![value.clone()],
        _ => Vec::new(),
    };
    let mut pending: Vec<_> = a.roots.iter().cloned().zip(b.roots.iter().cloned()).collect();
    let mut seen = HashSet::new();
    while let Some((was, is)) = pending.pop() {
        if was.id().zip(is.id()).is_none() {
            if was != is && [was, is] != numbers.map(|number| Value::Integer(number as i64)) {
                return false;
            }
        } else if seen.insert(was.clone()) {
            let (was, is) = (parts(&a, &was), parts(&b, &is));
            if was.len() != is.len() {
                return false;
            }
            pending.extend(was.into_iter().zip(is));
        }
    }
    (0..ram::SIZE).all(|address| old.peek(address) == new.peek(address))
}

const KINDS: [EditKind; 7] = [
    EditKind::RenameLocal,
    EditKind::RenameGlobal,
    EditKind::RenameFunction,
    EditKind::ReorderFunctions,
    EditKind::UnusedLocal,
    EditKind::UnusedField,
    EditKind::Tune,
];

impl Tally {
    fn try_cart(&mut self, path: &Path, tape: &Tape, rounds: usize) {
        let name = path.file_name().unwrap().to_string_lossy();
        let mut editor = Editor(crc32fast::hash(name.as_bytes()).into());
        let mut subject = Subject::new(path, tape, [90, 180]);
        // Most tuned numbers change the past, so more of those are tried.
        let kinds = KINDS.into_iter().chain([EditKind::Tune; 3]);
        for kind in kinds.cycle().take(10 * rounds) {
            let Some(edit) = editor.edit(&subject.source, kind) else { continue };
            let verdict = subject.judge(&edit);
            *self.counts.entry((kind, verdict)).or_default() += 1;
            if verdict == Verdict::Wrong {
                self.wrong.push(format!("{name}: {}", edit.description));
            }
        }
        let applied = subject.edit_wildly(&mut editor, 10 * rounds);
        *self.counts.entry((EditKind::Wild, Verdict::Agrees)).or_default() += applied;
    }

    fn finish(self) {
        self.counts
            .iter()
            .for_each(|((kind, verdict), count)| println!("{count:5} {kind:?} {verdict:?}"));
        assert!(self.wrong.is_empty(), "{}", self.wrong.join("\n"));
        for kind in
            KINDS.into_iter().filter(|kind| *kind != EditKind::RenameGlobal).chain([EditKind::Wild])
        {
            assert!(self.counts.get(&(kind, Verdict::Agrees)) > Some(&0), "no {kind:?} was judged");
        }
    }
}

#[test]
fn edits_to_our_carts_give_what_a_replay_gives() {
    let (root, mut tally) = (Path::new(env!("CARGO_MANIFEST_DIR")), Tally::default());
    let rounds = std::env::var("CARTWHEEL_ORACLE_ROUNDS").map_or(2, |it| it.parse().unwrap());
    for name in ["movement", "collision", "gravity", "roguelike", "simulation"] {
        let tape = host::load_tape(root.join(format!("tests/carts/{name}.tape"))).unwrap();
        tally.try_cart(&root.join(format!("carts/{name}.lua")), &tape, rounds);
    }
    let tape = Tape::parse("hop.tape", b"1 right\n30 right a\n70 right\n100 left a\n").unwrap();
    tally.try_cart(&root.join("src/templates/game/main.lua"), &tape, rounds);
    tally.finish();
}

#[test]
#[ignore = "needs a folder of carts in CARTS, and a tape in TAPE"]
fn edits_to_other_carts_give_what_a_replay_gives() {
    let [folder, tape] = ["CARTS", "TAPE"].map(|name| std::env::var(name).expect(name));
    let (tape, mut tally) = (host::load_tape(tape).unwrap(), Tally::default());
    for entry in std::fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.extension().is_some_and(|end| end != "digest") {
            tally.try_cart(&path, &tape, 1);
        }
    }
    tally.finish();
}
