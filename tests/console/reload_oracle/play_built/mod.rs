//! Edits to the loaders and constructors of what play has built, judged by the heap of a replay.
//!
//! `CARTS=FOLDER TAPE=FILE cargo test --test all --features checked-heap play_built::edits_to_other -- --ignored
//! --nocapture` tries other carts. In both tests, `CARTWHEEL_ORACLE_ROUNDS` sets how many edits of each kind a play
//! gets, and `CARTWHEEL_ORACLE_ONLY` leaves out the plays whose name lacks that word.

mod edits;
mod heap;
mod judge;
mod project;
mod survey;
mod verdicts;

use std::collections::BTreeMap;
use std::path::Path;

use cartwheel_machine::Tape;

use super::edits::Editor;
use crate::host;
use edits::{EditKind, KINDS, all_edits};
use judge::{Verdict, judge};
use project::Project;
use survey::Survey;

/// One edit may miss a thousand objects in the same way.
const MOST_FAULTS_SHOWN: usize = 5;

#[derive(Default)]
struct Tally {
    counts: BTreeMap<(Verdict, EditKind), usize>,
    plays: usize,
    plays_that_built: usize,
}

fn is_chosen(name: &str) -> bool {
    std::env::var("CARTWHEEL_ORACLE_ONLY").ok().is_none_or(|word| name.contains(&word))
}

impl Tally {
    /// Saves edits after frame `now`, each in a play of its own. `None` if the cart does not get that far.
    fn try_play(
        &mut self,
        name: &str,
        project: &Project,
        now: u64,
        usual_rounds: usize,
    ) -> Option<()> {
        let rounds =
            std::env::var("CARTWHEEL_ORACLE_ROUNDS").map_or(usual_rounds, |it| it.parse().unwrap());
        let survey = Survey::of(project, now)?;
        self.plays += 1;
        self.plays_that_built += usize::from(!survey.building_frames.is_empty());
        let mut editor = Editor(u64::from(crc32fast::hash(name.as_bytes())) + now);
        let mut untried = all_edits(project, &survey);
        for kind in KINDS.repeat(rounds) {
            let of_kind = (0..untried.len()).filter(|at| untried[*at].kind == kind);
            let promising = editor.pick(of_kind.clone().filter(|at| untried[*at].is_promising));
            // The others are tried now and then, as they too must change nothing else.
            let any = editor.pick(of_kind).filter(|_| editor.below(5) == 0);
            let Some(at) = any.or(promising) else { continue };
            let edit = untried.remove(at);
            let save = || project.save_in_play(now, &edit.file, &edit.saved(project));
            let (verdict, faults) = judge(project, &survey, &edit, save);
            *self.counts.entry((verdict, kind)).or_default() += 1;
            if matches!(verdict, Verdict::SilentlyWrong | Verdict::Declined) {
                println!("{verdict:?}: {name} after frame {now}: {}", edit.describe(project));
                faults.iter().take(MOST_FAULTS_SHOWN).for_each(|fault| println!("    {fault}"));
            }
        }
        Some(())
    }

    fn count(&self, verdict: Verdict) -> usize {
        KINDS.iter().filter_map(|kind| self.counts.get(&(verdict, *kind))).sum()
    }

    fn finish(&self) {
        println!(
            "{} plays, of which {} built something that lasts",
            self.plays, self.plays_that_built
        );
        let mut verdicts: Vec<_> = self.counts.keys().map(|(verdict, _)| *verdict).collect();
        verdicts.dedup();
        for verdict in verdicts {
            let kinds = self.counts.iter().filter(|((it, _), _)| *it == verdict);
            let kinds: Vec<_> =
                kinds.map(|((_, kind), count)| format!("{count} {kind:?}")).collect();
            println!("{:5} {verdict:?}: {}", self.count(verdict), kinds.join(", "));
        }
        assert_eq!(self.count(Verdict::SilentlyWrong), 0, "edits were silently wrong");
        // A note on every save would otherwise pass.
        assert!(self.count(Verdict::Agrees) > self.count(Verdict::Declined), "too few edits agree");
    }
}

#[test]
fn edits_to_our_carts_give_the_objects_of_a_replay() {
    // The cart, its tape, the frame after which it is edited, and how many edits of each kind it gets. Slow plays get few.
    const PLAYS: [(&str, &str, u64, usize); 8] = [
        ("carts/movement.lua", "tests/carts/movement.tape", 110, 2),
        ("carts/collision.lua", "tests/carts/collision.tape", 70, 2),
        ("carts/gravity.lua", "tests/carts/gravity.tape", 120, 1),
        ("carts/roguelike.lua", "tests/carts/roguelike.tape", 60, 6),
        ("carts/simulation.lua", "tests/carts/simulation.tape", 260, 2),
        ("src/templates/game/main.lua", "src/templates/game/tests/first-stars.tape", 100, 2),
        ("tests/games/ember/main.lua", "tests/games/ember/tests/full.tape", 200, 5),
        ("tests/games/ember/main.lua", "tests/games/ember/tests/full.tape", 680, 2),
    ];
    let (root, mut tally) = (Path::new(env!("CARGO_MANIFEST_DIR")), Tally::default());
    for (cart, tape, now, rounds) in PLAYS.into_iter().filter(|(cart, ..)| is_chosen(cart)) {
        let tape = host::load_tape(root.join(tape)).unwrap();
        tally.try_play(cart, &Project::copy_of(Path::new(cart), &tape), now, rounds).expect(cart);
    }
    tally.finish();
    for kind in KINDS.into_iter().filter(|_| PLAYS.iter().all(|(cart, ..)| is_chosen(cart))) {
        assert!(tally.counts.contains_key(&(Verdict::Agrees, kind)), "no {kind:?} agrees");
    }
}

#[test]
#[ignore = "needs a folder of carts in CARTS, and a tape in TAPE"]
fn edits_to_other_carts_give_the_objects_of_a_replay() {
    let [folder, tape] = ["CARTS", "TAPE"].map(|name| std::env::var(name).expect(name));
    let (tape, mut tally): (Tape, _) = (host::load_tape(tape).unwrap(), Tally::default());
    let mut paths: Vec<_> =
        std::fs::read_dir(folder).unwrap().map(|it| it.unwrap().path()).collect();
    paths.sort();
    for path in paths.iter().filter(|path| path.extension().is_some_and(|end| end != "digest")) {
        let name = path.file_name().unwrap().to_string_lossy();
        if !is_chosen(&name) {
            continue;
        }
        let text = host::built_text(path).unwrap();
        // A cart with no table builds nothing, and many such are demos that are slow to play.
        if text.contains('{')
            && tally.try_play(&name, &Project::of_text(text, &tape), 200, 1).is_none()
        {
            println!("{name} is left out, as it fails or exits");
        }
    }
    tally.finish();
}
