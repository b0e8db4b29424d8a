//! Putting new input into a tape's text, with all else that its author wrote there.

use super::{Tape, held, parse};

impl Tape {
    /// The text of the tape `old` with this one's input, length and snap frames.
    ///
    /// Lines stay as they are up to the first frame whose input differs. After it, a comment goes with the input of the
    /// frame that `moment` gives for its own.
    pub fn written_over(&self, old: &[u8], moment: impl Fn(u64) -> u64) -> String {
        let Ok(before) = Self::parse("", old) else { return self.to_string() };
        let end = self.last_frame();
        let fork = (1..=end).find(|&frame| self.input(frame) != before.input(frame));
        let later = self.lines.iter().filter(|(frame, _)| Some(*frame) > fork && fork.is_some());
        let mut new_input =
            fork.map(|fork| (fork, self.input(fork))).into_iter().chain(later.copied()).peekable();
        let fork = fork.unwrap_or(end + 1);
        let mut pointer = before.input(fork - 1).pointer;
        let mut input_until = |last: u64| {
            let due = std::iter::from_fn(|| new_input.next_if(|(frame, _)| *frame <= last));
            let line = |(frame, input): (u64, crate::Input)| {
                let mut line = frame.to_string();
                _ = held::write(&mut line, &input, std::mem::replace(&mut pointer, input.pointer));
                line
            };
            Vec::from_iter(due.map(line))
        };

        let old = parse::decode(old);
        let last_input = before.lines.last().map(|(frame, _)| *frame);
        let (mut lines, mut has_length) = (Vec::<String>::new(), false);
        for line in parse::lines(&old) {
            let words: Vec<_> = parse::words_of(line).collect();
            let first = words.first().map(|word| word.to_ascii_lowercase()).unwrap_or_default();
            let with_number = |number: u64| line.replacen(words[1], &number.to_string(), 1);
            match (first.as_str(), first.parse::<u64>()) {
                ("frames", _) => {
                    has_length = true;
                    lines.push(with_number(end));
                }
                ("snap", _) if words.len() > 2 => {
                    let snap = self.snaps.iter().find(|(_, name)| name == words[2]);
                    lines.push(snap.map_or(line.into(), |(frame, _)| with_number(*frame)));
                }
                (_, Ok(frame)) => {
                    let count = lines.len();
                    lines.extend(if frame < fork {
                        vec![line.into()]
                    } else {
                        input_until(moment(frame))
                    });
                    if let Some(comment) =
                        line.find('#').filter(|_| frame >= fork).map(|at| &line[at..])
                    {
                        match lines[count..].last_mut() {
                            Some(input) => *input = format!("{input:<16} {comment}"),
                            None => lines.push(comment.into()),
                        }
                    }
                    if Some(frame) == last_input {
                        lines.extend(input_until(end));
                    }
                }
                _ => lines.push(line.into()),
            }
        }
        lines.extend(input_until(end));
        let line_end = if old.contains("\r\n") { "\r\n" } else { "\n" };
        let text = lines.join(line_end) + line_end;
        let needs_length =
            !has_length && Self::parse("", text.as_bytes()).is_ok_and(|it| it.last_frame() != end);
        if needs_length { format!("{text}frames {end}{line_end}") } else { text }
    }
}

#[test]
fn new_input_takes_the_old_ones_place_among_its_comments() {
    let old = "# mine\r\n5 A,  # start\r\n10 right mouse=3,4 # walk\r\n# then\r\n20 up # climb\r\nSNAP 20 top # here\r\npin sound";
    let new =
        Tape::parse("", b"5 a\n10 right mouse=3,4\n15\n30 up\n33 left\nsnap 31 top\nframes 40")
            .unwrap();
    let text = new.written_over(old.as_bytes(), |frame| frame * 3 / 2);
    let expected = "# mine|5 A,  # start|10 right mouse=3,4 # walk|# then|15|30 up            # climb|33 left|\
                    SNAP 31 top # here|pin sound|frames 40|";
    assert_eq!(text, expected.replace('|', "\r\n"));
    assert!(Tape::parse("", text.as_bytes()).unwrap().is_same_play(&new));
}
