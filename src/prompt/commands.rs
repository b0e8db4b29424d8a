//! What a line at the prompt, or in an editor's debug console, does.

use std::fmt::Write;

use cartwheel_machine::tape::Goal;
use cartwheel_runtime::debug::ValueHistory;
use cartwheel_runtime::inspect::Scope;
use cartwheel_runtime::session::{Command, Motion, Session};

use crate::outputs::profile::report_of_frame;

const HELP: &str = "\
EXPR              print a value
STATEMENT         change the game, between two frames; a replay repeats it
FILE::NAME        in either, the top-level local of one file, as in bullets::list
:watch EXPR       show a value over the picture; alone, show none
:break EXPR       pause after a frame that makes it true; alone, forget all such
:when EXPR        find the frames and lines that changed a value, a pix() or a peek()
:pixel X Y        list the calls that drew a pixel
:profile          say where the time of this frame goes
:reach NAME EXPR  add a goal that has been met to the tape that is being recorded
:frame N          pause after that frame, past or future; +N and -N count from this one
:mark             mark this frame: each save then replays only the stretch since
:unmark           clear the mark
:play             play on
:quit             end the game";

/// Whether a line is a command, and no Lua.
pub fn is_command(line: &str) -> bool {
    line.trim_start().strip_prefix(':').is_some_and(|rest| !rest.starts_with(':'))
}

/// The command that the caller must carry out.
pub fn is_quit(line: &str) -> bool {
    line.trim() == ":quit"
}

pub fn answer(session: &mut Session, line: &str, scope: Scope) -> Result<String, String> {
    let (line, now) = (line.trim(), session.console().frame());
    let mut debugger = session.debugger();
    if !is_command(line) {
        let values =
            if line.is_empty() { Vec::new() } else { debugger.execute(line, scope, None)? };
        return Ok(values.into_iter().map(|value| value.text).collect::<Vec<_>>().join(", "));
    }
    let (command, rest) = line[1..].split_once(char::is_whitespace).unwrap_or((&line[1..], ""));
    match (command, Some(rest.trim()).filter(|rest| !rest.is_empty())) {
        ("watch", Some(text)) => {
            let text = debugger.for_any_frame(text, scope)?;
            debugger.watch(Some(&text)).map(|value| format!("{text} = {value}"))
        }
        ("watch", None) => debugger.watch(None),
        ("break", text) => {
            let text = text.map(|text| debugger.for_any_frame(text, scope)).transpose()?;
            debugger.pause_when(text.as_deref()).map(|()| String::new())
        }
        ("when", Some(text)) => {
            let text = debugger.for_any_frame(text, scope)?;
            debugger.when(&text).map(|history| tell_history(&history))
        }
        ("when", None) => Err("say of what, as in `:when hero.hp`".into()),
        ("pixel", text) => {
            let numbers =
                text.unwrap_or_default().split([' ', '\t', ',']).filter(|word| !word.is_empty());
            let numbers: Result<Vec<_>, _> = numbers.map(str::parse).collect();
            let Ok(&[x, y]) = numbers.as_deref() else {
                return Err("say which, from 0 0 to 239 135, as in `:pixel 12 17`".into());
            };
            debugger.pixel(x, y).map(|history| super::pixel::describe(&history, x, y))
        }
        ("profile", None) => debugger.profile().map(|profile| report_of_frame(&profile)),
        ("reach", text) => {
            let mut goal = Goal::parse(text.unwrap_or_default())
                .map_err(|usage| usage.replace("`reach", "`:reach"))?;
            goal.expression = debugger.for_any_frame(&goal.expression, scope)?;
            goal.is_snapped = true;
            let answer =
                format!("the tape must now reach `{}`, and compares that frame", goal.name);
            debugger.add_goal(goal).map(|()| answer)
        }
        ("frame", None) => Ok(format!("frame {now}")),
        ("frame", Some(text)) => {
            let from = if text.starts_with(['+', '-']) { now } else { 0 };
            let frames: i64 = text.parse().map_err(|_| "give a frame's number, or +N or -N")?;
            debugger.go_to(from.saturating_add_signed(frames))?;
            let watches = session
                .view()
                .watches
                .into_iter()
                .map(|(text, value)| format!("\n{text} = {value}"));
            Ok(format!("frame {}{}", session.console().frame(), watches.collect::<String>()))
        }
        ("mark", None) => session.set_mark().map(|()| String::new()).map_err(String::from),
        ("unmark", None) if session.view().mark.is_none() => Err("there is no mark".into()),
        ("unmark", None) => {
            session.clear_mark();
            Ok(String::new())
        }
        ("play", None) => {
            if session.view().motion == Motion::Paused {
                session.command(Command::Pause, &mut |_| Default::default());
            }
            Ok(String::new())
        }
        ("help", _) => Ok(HELP.into()),
        _ => Err(format!("there is no such command; these are all:\n{HELP}")),
    }
}

fn tell_history(history: &ValueHistory) -> String {
    let mut text = String::new();
    if history.first_frame > 1 {
        let _ = writeln!(text, "(frames before {} are no longer kept)", history.first_frame);
    }
    if history.unlisted > 0 {
        let _ = writeln!(text, "({} earlier changes)", history.unlisted);
    }
    for change in &history.changes {
        let place = change.place.as_ref().map(|(file, line)| format!("  at {file}:{line}"));
        let call = change.call.as_ref().map(|call| format!("  by {call}"));
        let _ = writeln!(
            text,
            "frame {}: {}{}{}",
            change.frame,
            change.value,
            call.unwrap_or_default(),
            place.unwrap_or_default()
        );
    }
    text.trim_end().into()
}

/// How many bytes at the end of `line` begin a word, and the words that begin so.
pub fn complete(session: &mut Session, line: &str, scope: Scope) -> (usize, Vec<String>) {
    if !line.starts_with(':') || line.contains(' ') {
        return session.debugger().complete(line, scope);
    }
    let commands = HELP.lines().filter_map(|help| help.split(' ').next()).chain([":help"]);
    (line.len(), commands.filter(|command| command.starts_with(line)).map(String::from).collect())
}
