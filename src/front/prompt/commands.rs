//! What a line at the prompt, or in an editor's debug console, does.

use std::fmt::Write;

use cartwheel::session::{Command, Motion, Session, ValueHistory};

const HELP: &str = "\
EXPR           print a value
STATEMENT      change the game, between two frames
:watch EXPR    show a value over the picture; alone, show none
:break EXPR    pause after a frame that makes it true; alone, forget all such
:when EXPR     find the frames and lines that changed a value
:frame N       pause after that frame, past or future; +N and -N count from this one
:play          play on
:quit          end the game";

/// `level` is the call whose locals the line sees, at a halt.
pub fn answer(session: &mut Session, line: &str, level: usize) -> Result<String, String> {
    let (line, now) = (line.trim(), session.console().frame());
    let mut debugger = session.debugger();
    let Some(command) = line.strip_prefix(':').filter(|rest| !rest.starts_with(':')) else {
        let values = if line.is_empty() { Vec::new() } else { debugger.run(line, level, None)? };
        return Ok(values.into_iter().map(|value| value.text).collect::<Vec<_>>().join(", "));
    };
    let (command, rest) = command.split_once(char::is_whitespace).unwrap_or((command, ""));
    match (command, Some(rest.trim()).filter(|rest| !rest.is_empty())) {
        ("watch", Some(text)) => {
            debugger.watch(Some(text)).map(|value| format!("{text} = {value}"))
        }
        ("watch", None) => debugger.watch(None),
        ("break", text) => debugger.pause_when(text).map(|()| String::new()),
        ("when", Some(text)) => debugger.when(text).map(|history| tell_history(&history)),
        ("when", None) => Err("say of what, as in `:when hero.hp`".into()),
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
        ("play", None) => {
            if session.view().motion == Motion::Paused {
                session.obey(Command::Pause, &mut |_| Default::default());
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
        let _ =
            writeln!(text, "frame {}: {}{}", change.frame, change.value, place.unwrap_or_default());
    }
    text.trim_end().into()
}

/// How many bytes at the end of `line` begin a word, and the words that begin so.
pub fn complete(session: &mut Session, line: &str, level: usize) -> (usize, Vec<String>) {
    if !line.starts_with(':') || line.contains(' ') {
        return session.debugger().complete(line, level);
    }
    let commands = HELP.lines().filter_map(|help| help.split(' ').next()).chain([":help"]);
    (line.len(), commands.filter(|command| command.starts_with(line)).map(String::from).collect())
}
