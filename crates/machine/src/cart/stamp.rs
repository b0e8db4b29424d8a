//! The checksum that ends a file which `build` or `import` has made, and so tells whether anyone has
//! changed it since. Each format carries it where its readers do not look.

use memchr::memmem;

const MARK: &str = "made by cartwheel, checksum ";
const DIGITS: usize = 8;
pub const LENGTH: usize = MARK.len() + DIGITS;
const PNG_END: &[u8] = b"\0\0\0\0IEND\xAE\x42\x60\x82";

/// The stamp that follows `before`. Git may give a text file carriage returns, so those do not count.
pub fn after(before: &[u8]) -> String {
    let mut checksum = crc32fast::Hasher::new();
    before.split(|&byte| byte == b'\r').for_each(|part| checksum.update(part));
    format!("{MARK}{:08x}", checksum.finalize())
}

/// `text` with a last line that is a comment, between `opening` and `closing`.
pub fn on_text(text: String, opening: &str, closing: &str) -> String {
    let text = text + opening;
    format!("{text}{}{closing}\n", after(text.as_bytes()))
}

pub fn on_lua(mut text: Vec<u8>) -> Vec<u8> {
    text.extend(b"-- ");
    text.extend(after(&text).bytes().chain([b'\n']));
    text
}

/// In a chunk for WebAssembly, which a Lua cart never uses. Some other readers refuse a type that they do not know.
pub fn on_tic(mut file: Vec<u8>) -> Vec<u8> {
    file.extend([super::tic::BINARY, LENGTH as u8, 0, 0]);
    file.extend(after(&file).bytes());
    file
}

/// In a `tEXt` chunk before the last.
pub fn on_png(mut file: Vec<u8>) -> Vec<u8> {
    const KEYWORD: &[u8] = b"Comment\0";
    file.truncate(file.len() - PNG_END.len());
    file.extend(((KEYWORD.len() + LENGTH) as u32).to_be_bytes());
    let chunk_start = file.len();
    file.extend([b"tEXt", KEYWORD].concat());
    file.extend(after(&file).bytes());
    file.extend(crc32fast::hash(&file[chunk_start..]).to_be_bytes());
    file.extend(PNG_END);
    file
}

/// Whether a text has a stamp, changed since or not.
pub fn is_on_lua(text: &[u8]) -> bool {
    memmem::find(text, format!("\n-- {MARK}").as_bytes()).is_some()
}

/// Whether `build` or `import` made the file, and nothing has changed it since.
pub fn is_as_made(file: &[u8]) -> bool {
    let Some(at) = memmem::rfind(file, MARK.as_bytes()) else { return false };
    let Some(rest) = file[at..].strip_prefix(after(&file[..at]).as_bytes()) else { return false };
    matches!(rest.trim_ascii(), b"" | b"-->") || rest.get(4..) == Some(PNG_END)
}
