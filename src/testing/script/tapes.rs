//! Tapes in a script: playing one into a game, and making one of a game's play.

use std::path::{Component, Path};

use cartwheel_machine::Tape;
use mlua::{Lua, Table};

use super::Run;
use super::bridge::{GameRef, Refusal};
use super::host::play_frames;
use crate::host::files::read_limited;
use crate::host::paths;
use crate::project::TapeOnDisk;
use crate::testing::bless;

/// How a tape begins that a script has written, and so may write again.
const HEADING: &str = "# Written by ";

/// `tape` is a path, or the text of a tape. Its input is played to its end, or to `last_frame`.
pub(super) fn play_tape(
    lua: &Lua,
    run: &Run,
    (game, tape, last_frame, traces): (GameRef, String, Option<u64>, Table),
) -> Result<(), Refusal> {
    let played = if tape.contains('\n') {
        Tape::parse("the tape", tape.as_bytes())?
    } else {
        let path = paths::join(&paths::folder_of(&run.file), tape.as_ref());
        run.settings.reader.read(&path, || Tape::load(&path))?
    };
    let (now, last_frame) =
        (game.0.borrow().session.console().frame(), last_frame.unwrap_or(played.last_frame()));
    if last_frame < now {
        return Err(format!(
            "the game is at frame {now}, and so past the end of this input, frame {last_frame}"
        )
        .into());
    }
    // Either may be meant, so they are only told of if the test fails.
    if played.setup != game.0.borrow().tape.setup {
        run.log.borrow_mut().add(
            "note: ",
            b"the tape was made with another seed or set-up than `boot` has given the game",
        );
    }
    if now == 1 && played.input(1).is_pressing() {
        run.log
            .borrow_mut()
            .add("note: ", b"the tape has input in frame 1, which `boot` has played with none");
    }
    play_frames(lua, run, &game, (now + 1..=last_frame).map(|frame| played.input(frame)), &traces)
}

/// The text of a tape of the play so far. A bless also writes it to `file`, in or below the script's folder.
pub(super) fn tape_of(
    _: &Lua,
    run: &Run,
    (game, file): (GameRef, Option<String>),
) -> Result<String, Refusal> {
    let (game, folder) = (game.0.borrow(), paths::folder_of(&run.file));
    let Some(file) = file else {
        let caveat = if game.is_altered() {
            "# The script has also changed the game, which no tape can repeat.\n"
        } else {
            ""
        };
        return Ok(format!("{caveat}{}", game.tape.clone().moved_to(&run.file)));
    };
    let path = folder.join(&file);
    let is_plain = Path::new(&file).components().all(|part| matches!(part, Component::Normal(_)));
    if !file.ends_with(".tape")
        || !is_plain
        || !paths::real(&path).starts_with(paths::real(&folder))
    {
        return Err(
            "a tape's name ends in .tape, and it lies in the script's folder or below".into()
        );
    }
    if game.is_altered() {
        return Err(
            "the script has changed the game other than by input, which no tape can repeat".into(),
        );
    }
    let script =
        run.file.file_name().unwrap_or_default().to_string_lossy().replace(char::is_control, " ");
    let text = format!(
        "{HEADING}{script}. Remove this line to keep a bless from writing it again.\n{}",
        game.tape.clone().moved_to(&path)
    );
    let old = path.exists().then(|| read_limited(&path, 64 << 20, "a tape")).transpose()?;
    let is_ours = old.as_ref().is_none_or(|old| old.starts_with(HEADING.as_bytes()));
    if run.settings.bless && is_ours && old.as_deref() != Some(text.as_bytes()) {
        run.outcome.borrow_mut().note_blessing(bless::write(&path, text.as_bytes()));
    }
    Ok(text)
}
