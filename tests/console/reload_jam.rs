//! A game is grown by fifty saves in one play, as at a jam. `tests/games/ember-jam/fifty.edits` has the saves and
//! what an author expects of each, and explains its own format.

use std::fs;
use std::path::Path;

use cartwheel_machine::Tape;
use cartwheel_runtime::inspect::Scope;
use cartwheel_runtime::lua::show::Style;
use cartwheel_runtime::{Options, Timeline};

use crate::host;

#[derive(Default)]
struct Save<'a> {
    frame: u64,
    title: &'a str,
    changes: Vec<Change<'a>>,
    given: Vec<&'a str>,
    expected: Vec<&'a str>,
    same: Vec<&'a str>,
    later: Vec<(u64, &'a str)>,
}

struct Change<'a> {
    file: &'a str,
    old_lines: Vec<&'a str>,
    new_lines: Vec<&'a str>,
}

fn parse(text: &str) -> Vec<Save<'_>> {
    fn split_word(line: &str) -> (&str, &str) {
        line.split_once(' ').unwrap_or((line, ""))
    }
    let (mut saves, mut file, mut previous) = (Vec::<Save>::new(), "", "");
    for line in text.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        let (word, rest) = split_word(line);
        if word == "===" {
            let (frame, title) = split_word(rest);
            let frame = if frame == "start" { 0 } else { frame.parse().expect(line) };
            saves.push(Save { frame, title, ..Save::default() });
            continue;
        }
        let save = saves.last_mut().expect(line);
        if matches!((previous, word), ("file", "-" | "+") | ("+", "-")) {
            save.changes.push(Change { file, old_lines: Vec::new(), new_lines: Vec::new() });
        }
        match word {
            "file" => file = rest,
            "-" => save.changes.last_mut().expect(line).old_lines.push(rest),
            "+" => save.changes.last_mut().expect(line).new_lines.push(rest),
            "given" => save.given.push(rest),
            "expect" => save.expected.push(rest),
            "same" => save.same.push(rest),
            "then" => {
                let (frame, expression) = split_word(rest);
                save.later.push((frame.parse().expect(line), expression));
            }
            _ => panic!("unexpected line {line:?}"),
        }
        previous = word;
    }
    saves
}

impl Save<'_> {
    fn write_to(&self, folder: &Path) {
        for Change { file, old_lines, new_lines } in &self.changes {
            let (path, old, new) = (folder.join(file), old_lines.join("\n"), new_lines.join("\n"));
            if old.is_empty() {
                fs::write(path, new + "\n").unwrap();
            } else {
                let text = fs::read_to_string(&path).unwrap();
                assert_eq!(text.matches(&old).count(), 1, "{file} should have {old:?} once");
                fs::write(path, text.replace(&old, &new)).unwrap();
            }
        }
    }
}

fn copy_folder(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        if entry.path().is_dir() {
            copy_folder(&entry.path(), &to.join(entry.file_name()));
        } else {
            fs::copy(entry.path(), to.join(entry.file_name())).unwrap();
        }
    }
}

struct Game<'a> {
    folder: &'a Path,
    tape: Tape,
    timeline: Timeline,
}

impl<'a> Game<'a> {
    fn start(folder: &'a Path) -> Self {
        let tape = host::load_tape(folder.join("play.input")).unwrap();
        let options = Options { reloadable: true, setup: tape.setup(), ..Options::default() };
        let console =
            host::console(&host::load(folder.join("main.lua")).unwrap(), options).unwrap();
        Self { folder, tape, timeline: Timeline::new(console, 1 << 30) }
    }

    fn play_to(&mut self, last: u64) {
        assert!(self.timeline.console().frame() < last, "frame {last} is out of order");
        for frame in self.timeline.console().frame() + 1..=last {
            self.timeline.tick(&self.tape.input(frame)).unwrap_or_else(|error| panic!("{error:#}"));
        }
    }

    fn value(&mut self, expression: &str) -> Result<String, String> {
        let console = self.timeline.console_mut();
        let values = console.inspect(|game| game.evaluate(expression, Scope::Global, Style::WHOLE));
        Ok(values.unwrap()?.remove(0).text)
    }

    /// Why the expression is not true, if it is not.
    fn objection_to(&mut self, expression: &str) -> Option<String> {
        match self
            .timeline
            .console_mut()
            .inspect(|game| game.holds(expression, Scope::Global))
            .unwrap()
        {
            Ok(true) => None,
            Ok(false) => Some(format!("{expression} is false")),
            Err(error) => Some(format!("{expression} fails: {}", String::from(error))),
        }
    }

    /// Plays up to the save and makes it. Gives each way in which it was not as expected, and then its notes.
    fn surprises_of(&mut self, save: &Save, always_same: &[&str]) -> Vec<String> {
        self.play_to(save.frame);
        let mut surprises = Vec::new();
        for expression in &save.given {
            surprises
                .extend(self.objection_to(expression).map(|it| format!("before the save, {it}")));
        }
        for expression in &save.expected {
            if self.objection_to(expression).is_none() {
                surprises.push(format!("{expression} is true without the save"));
            }
        }
        let same = always_same.iter().chain(&save.same);
        let before: Vec<_> = same.map(|expression| (expression, self.value(expression))).collect();

        save.write_to(self.folder);
        let cart = host::load(self.folder.join("main.lua")).unwrap();
        let report =
            self.timeline.reload(&cart).unwrap_or_else(|error| panic!("{}: {error:#}", save.title));

        surprises
            .extend(save.expected.iter().filter_map(|expression| self.objection_to(expression)));
        for (expression, was) in before {
            let is = self.value(expression);
            if is != was || is.is_err() {
                surprises.push(format!("{expression} was {was:?}, and is {is:?}"));
            }
        }
        for (frame, expression) in &save.later {
            self.play_to(*frame);
            surprises.extend(
                self.objection_to(expression).map(|it| format!("after frame {frame}, {it}")),
            );
        }
        if report.notes.iter().any(|note| note.contains("now fails")) {
            surprises.push("a frame of the past fails, though the save is sound".into());
        }
        if !surprises.is_empty() {
            surprises.extend(report.notes.iter().map(|note| format!("note: {note}")));
        }
        surprises
    }
}

#[test]
fn fifty_saves_to_a_running_game_do_what_its_author_expects() {
    let (games, folder) =
        (Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/games"), tempfile::tempdir().unwrap());
    copy_folder(&games.join("ember"), folder.path());
    copy_folder(&games.join("ember-jam"), folder.path());
    let text = fs::read_to_string(games.join("ember-jam/fifty.edits")).unwrap();
    let saves = parse(&text);
    let (start, saves) = saves.split_first().unwrap();
    assert_eq!(saves.len(), 50);
    start.write_to(folder.path());

    let (mut game, mut missed) = (Game::start(folder.path()), Vec::new());
    for save in saves {
        let surprises = game.surprises_of(save, &start.same);
        if !surprises.is_empty() {
            // At once, as the game may fail on what this save has left.
            println!("frame {}: {}\n    {}", save.frame, save.title, surprises.join("\n    "));
            missed.push(save.title);
        }
    }
    assert!(missed.is_empty(), "{} saves did not do what was expected: {missed:#?}", missed.len());
}
