//! The wording of messages, and text made harmless for a terminal or a log.

/// `text` with every control character but newline and tab spelled out, such as `\x1b`.
pub fn printable(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for c in text.chars() {
        if c.is_control() && c != '\n' && c != '\t' {
            safe += &format!("\\x{:02x}", u32::from(c));
        } else {
            safe.push(c);
        }
    }
    safe
}

/// `text` with a character spelled out wherever a CI service would read a command in its log: `::`
/// at the start of a line for GitHub, and `##[`, `##vso[` or `##teamcity[` anywhere.
pub fn without_log_commands(text: &str) -> String {
    let line = |line: &str| match line.trim_start().starts_with("::") {
        true => line.replacen(':', "\\x3a", 1),
        false => line.to_owned(),
    };
    let text: String = text.split_inclusive('\n').map(line).collect();
    let openers = ["[", "vso[", "teamcity["].into_iter();
    openers.fold(text, |text, it| text.replace(&format!("##{it}"), &format!("#\\x23{it}")))
}

/// `1 test`, `2 tests`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// `word` in backquotes, cut short if it would flood a message.
pub fn quote(word: &str) -> String {
    match word.char_indices().nth(40) {
        Some((cut, _)) => format!("`{}...`", &word[..cut]),
        None => format!("`{word}`"),
    }
}

/// The message for a `word` that is no `what`. It suggests the `known` word that takes the fewest edits
/// to reach, and of those the one that starts most alike.
pub fn unknown(what: &str, word: &str, known: impl IntoIterator<Item: ToString>) -> String {
    let typed = word.chars().take(40).collect::<String>().to_lowercase();
    let nearest = known.into_iter().map(|known| known.to_string()).min_by_key(|candidate| {
        let unlike = 1.0 - strsim::jaro_winkler(&typed, candidate);
        (strsim::osa_distance(&typed, candidate), (unlike * 1000.0) as u32)
    });
    let hint = nearest.map(|near| format!("; did you mean `{near}`?"));
    format!("unknown {what} {}{}", quote(word), hint.unwrap_or_default())
}
