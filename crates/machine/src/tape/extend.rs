//! Recording onto the tape that is being played, without losing what its author wrote there.

use super::{Tape, file_words, parse, words};

/// The settings that a recording knows. The others, such as `pin` and `timeout`, are the author's.
const RECORDED: [&str; 5] = ["seed", "epoch", "pmem", "window", "keymap"];

impl Tape {
    /// The text of the tape `old` with this recording laid over it, or `None` if that adds nothing.
    ///
    /// Up to the first frame whose input differs, all of `old` stays, with its comments and snaps.
    /// If no frame differs, a shorter recording does not shorten it.
    pub fn laid_over(&self, old: &[u8]) -> Option<String> {
        let Ok(before) = Self::parse("", old) else { return Some(self.to_string()) };
        let fork = (1..=self.last_frame()).find(|&frame| self.input(frame) != before.input(frame));
        let is_kept = |frame: u64| fork.is_none_or(|fork| frame < fork);
        let length = self.last_frame().max(if fork.is_none() { before.last_frame() } else { 0 });

        let mut added = Self { length: Some(length), ..Self::default() };
        if let Some(fork) = fork {
            let later = self.lines.iter().filter(|(frame, _)| *frame > fork);
            added.lines = [(fork, self.input(fork))].iter().chain(later).copied().collect();
        }
        let mut names = words::SnapNames::default();
        for (_, name) in before.snaps.iter().filter(|(frame, _)| is_kept(*frame)) {
            let _ = names.claim(name);
        }
        for goal in &before.goals {
            let _ = names.claim(&goal.name);
        }
        added.goals =
            self.goals.iter().filter(|goal| names.claim(&goal.name).is_ok()).cloned().collect();
        added.snaps = self.snaps.iter().filter(|it| names.claim(&it.1).is_ok()).cloned().collect();
        let has_new_setup = self.setup != before.setup || self.named() != before.named();
        if has_new_setup {
            added.setup = self.setup();
            added.files = self.files.clone();
        } else if fork.is_none()
            && added.snaps.is_empty()
            && added.goals.is_empty()
            && length == before.last_frame()
        {
            return None;
        }

        let old = parse::decode(old);
        let stays = |line: &&str| {
            let mut words = parse::words_of(line);
            let first = words.next().unwrap_or_default().to_ascii_lowercase();
            let frame = if first == "snap" { words.next() } else { Some(&*first) };
            let is_recorded = RECORDED.contains(&&*first) || file_words().any(|word| word == first);
            first != "frames"
                && !(has_new_setup && is_recorded)
                && frame.and_then(|frame| frame.parse().ok()).is_none_or(is_kept)
        };
        let pointer = fork.map(|fork| before.input(fork - 1).pointer).unwrap_or_default();
        let mut added_text = String::new();
        added.write(&mut added_text, pointer).ok()?;
        let line_end = if old.contains("\r\n") { "\r\n" } else { "\n" };
        let lines = parse::lines(&old).filter(stays).chain(added_text.lines());
        Some(lines.flat_map(|line| [line, line_end]).collect())
    }

    /// The files, in an order that does not depend on how they were listed.
    fn named(&self) -> Vec<&(&str, std::path::PathBuf)> {
        let of_kind = |kind| self.files.iter().filter(move |(named, _)| *named == kind);
        file_words().flat_map(of_kind).collect()
    }
}
