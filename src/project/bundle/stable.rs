//! What a cart uses that TIC-80's last stable release, 1.1, does not have. Most players have that one.

use cartwheel_machine::cart::tokens::{Token, code_tokens};
use cartwheel_machine::ram;
use cartwheel_machine::sound::PCM_SIZE;

const FUNCTIONS: [&[u8]; 3] = [b"paint", b"fft", b"ffts"];

pub(super) const PCM: &str = "TIC-80 1.1 has no PCM buffer, so it will not play that sound";

/// A warning for the first use of each such thing in the files, which come as names and code.
pub(super) fn missing<'a>(files: impl Iterator<Item = (&'a str, &'a [u8])>) -> Vec<String> {
    // Each thing's warning and the place of its first use, and the functions that the cart defines.
    let (mut uses, mut defined) = (Vec::<(String, String)>::new(), Vec::new());
    for (file, code) in files {
        let tokens: Vec<Token> = code_tokens(code).collect();
        let text = |at: usize| tokens.get(at).map_or(&b""[..], |token| token.text);
        for (at, token) in tokens.iter().enumerate() {
            let before = text(at.wrapping_sub(1));
            let is_function = FUNCTIONS.contains(&token.text) && !matches!(before, b"." | b":");
            let warning = if is_function {
                let name = String::from_utf8_lossy(token.text);
                format!("TIC-80 1.1 has no `{name}`, so the cart needs 1.2 there")
            } else if is_pcm_address(token.text) {
                PCM.into()
            } else {
                continue;
            };
            let is_assigned = matches!(before, b"function" | b"local") || text(at + 1) == b"=";
            // `local paint = paint` still needs the console's own.
            if is_function && is_assigned && text(at + 2) != token.text {
                defined.push(warning);
            } else if uses.iter().all(|(known, _)| *known != warning) {
                uses.push((warning, format!("{file}:{}", token.line)));
            }
        }
    }
    uses.retain(|(warning, _)| !defined.contains(warning));
    uses.iter().map(|(warning, place)| format!("{place}: {warning}")).collect()
}

/// Any hex address within the buffer counts. In decimal only its start does, since another number in
/// that range is more likely a score.
fn is_pcm_address(word: &[u8]) -> bool {
    let word = str::from_utf8(word).unwrap_or_default();
    let hex = word.strip_prefix("0x").or(word.strip_prefix("0X"));
    let address = hex.and_then(|digits| usize::from_str_radix(digits, 16).ok());
    address.is_some_and(|at| (ram::PCM..ram::PCM + PCM_SIZE).contains(&at))
        || word.parse() == Ok(ram::PCM)
}

/// Whether the frame that has just ended wrote to the buffer, however it worked the address out.
pub(super) fn has_played_pcm(console: &cartwheel_runtime::Console) -> bool {
    (ram::PCM..ram::PCM + PCM_SIZE).any(|address| console.peek(address) != 0)
}
