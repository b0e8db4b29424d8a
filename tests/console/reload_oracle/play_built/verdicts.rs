//! Tests of the judge itself. Statements stand in for the reload, so that it is shown right results and wrong ones.

use cartwheel_machine::Tape;
use cartwheel_runtime::inspect::Scope;

use super::edits::{EditKind, all_edits};
use super::judge::Verdict::{self, Agrees, Declined, SilentlyWrong};
use super::judge::judge;
use super::project::{Moment, Project, Saved};
use super::survey::Survey;

const CART: &str = "
frame, level = 0, { clock = 50 }
function Bat(hp)
  return { hp = hp, gold = math.random(1000) }
end
function load()
  bats = {}
  for i = 1, 2 do bats[i] = Bat(5) end
  boss = Bat(5)
  level.clock = 7
end
function TIC()
  frame, level.clock = frame + 1, level.clock + 1
  if frame == 3 then load() end
  if frame == 6 then bats[2].hp = bats[2].hp - 1 end
end";
const NOW: u64 = 10;

/// The verdict on a save that does what `statements` do, for the first edit whose description has `words`.
fn verdict(kind: EditKind, words: &str, statements: &str, notes: &[&str]) -> Verdict {
    let tape = Tape::parse("idle.tape", b"").unwrap();
    let project = Project::of_text(CART.into(), &tape);
    let survey = Survey::of(&project, NOW).unwrap();
    let mut edits = all_edits(&project, &survey).into_iter();
    let edit = edits.find(|edit| edit.kind == kind && edit.describe(&project).contains(words));
    let save = || {
        let mut console = project.boot().unwrap();
        project.play(&mut console, NOW).unwrap();
        console.inspect(|game| game.execute(statements, Scope::Global, None)).unwrap()?;
        let notes = notes.iter().map(|note| note.to_string()).collect();
        Ok(Saved { game: Moment::of(&mut console), notes })
    };
    let (verdict, faults) = judge(&project, &survey, &edit.expect(words), save);
    assert!(!faults.iter().any(|fault| fault.contains("refused")), "{faults:?}");
    verdict
}

#[test]
fn a_tuned_argument_must_reach_the_objects_that_play_has_left() {
    let tuned =
        |statements, notes| verdict(EditKind::TuneArgument, "bats[i] = Bat(8)", statements, notes);
    assert_eq!(tuned("bats[1].hp = 8", &[]), Agrees);
    assert_eq!(tuned("do end", &[]), SilentlyWrong);
    assert_eq!(tuned("do end", &["left alone"]), Declined);
}

#[test]
fn no_note_excuses_a_value_that_no_replay_has() {
    for statements in [
        "bats[1].hp = 9",
        "bats[1].hp, bats[2].hp = 8, 8",
        "bats[1].hp, boss.hp = 8, 8",
        "bats[1].hp, bats[1].gold = 8, nil",
        "bats[1].hp, level.clock = 8, 7",
        "bats[1].hp, bats[3] = 8, {}",
        "bats[1] = { hp = 8, gold = bats[1].gold }",
        "bats[1].hp = 8 math.random()",
    ] {
        let verdict = verdict(EditKind::TuneArgument, "bats[i] = Bat(8)", statements, &["a note"]);
        assert_eq!(verdict, SilentlyWrong, "{statements}");
    }
}

#[test]
fn an_added_draw_must_shift_no_other() {
    let drawn = |statements| verdict(EditKind::RandomDraw, "{added_draw", statements, &[]);
    assert_eq!(
        drawn("for _, it in ipairs { boss, bats[1], bats[2] } do it.added_draw = 0.25 end"),
        Agrees
    );
    assert_eq!(
        drawn(
            "for _, it in ipairs { boss, bats[1], bats[2] } do it.added_draw, it.gold = 0.25, 1 end"
        ),
        SilentlyWrong
    );
}
