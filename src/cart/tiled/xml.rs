//! The outline of a `.tmx` map or a `.tsx` tileset.

use std::borrow::Cow;
use std::str::FromStr;

use quick_xml::Reader;
use quick_xml::encoding::EncodingError;
use quick_xml::escape::unescape;
use quick_xml::events::{BytesStart, Event};

use super::outline::{Block, TiledFile, Tileset};
use crate::cart::encoding::lines;
use crate::cart::error::Fault;

pub(super) fn parse(text: &[u8]) -> Result<TiledFile, Fault> {
    let mut reader = Reader::from_reader(text);
    reader.config_mut().expand_empty_elements = true;
    // A bare `&` does no harm in the elements that are skipped.
    reader.config_mut().allow_dangling_amp = true;
    let mut walk = Walk::default();
    walk.run(&mut reader).map_err(|cause| {
        // After an unclosed quote or tag the reader is at the end, but it knows where that began.
        let at = match reader.error_position() {
            0 => reader.buffer_position(),
            at => at,
        } as usize;
        Fault::at(lines(&text[..at.min(text.len())]).count(), cause)
    })?;
    Ok(walk.outline)
}

#[derive(Default)]
struct Walk {
    outline: TiledFile,
    /// The size and encoding of the layer in hand.
    layer: Block,
    /// Where text goes, within `<data>` or `<chunk>`.
    block: Option<Block>,
}

impl Walk {
    fn run(&mut self, reader: &mut Reader<&[u8]>) -> Result<(), String> {
        let damaged = |error| format!("the XML is damaged: {error}");
        let mut depth = 0_usize;
        loop {
            match reader.read_event().map_err(damaged)? {
                Event::Start(element) if self.enter(&element)? => depth += 1,
                Event::Start(element) => _ = reader.read_to_end(element.name()).map_err(damaged)?,
                Event::Text(text) => self.text(&unescaped(&text).map_err(damaged)?),
                Event::GeneralRef(name) => {
                    self.text(&unescaped(&[b"&", &*name, b";"].concat()).map_err(damaged)?)
                }
                Event::CData(text) => self.text(&String::from_utf8_lossy(&text)),
                Event::End(element) => {
                    depth = depth.saturating_sub(1);
                    if matches!(element.name().as_ref(), b"data" | b"chunk") {
                        self.outline.blocks.extend(self.block.take());
                    }
                }
                Event::Eof if depth > 0 => return Err("the XML is damaged: it ends early".into()),
                Event::Eof => return Ok(()),
                _ => {}
            }
        }
    }

    /// Takes what it needs from an element, and says whether to look inside.
    fn enter(&mut self, element: &BytesStart) -> Result<bool, String> {
        let visible = attribute::<String>(element, "visible")?.is_none_or(|value| value != "0");
        let sized = |base: &Block| -> Result<Block, String> {
            let width = attribute(element, "width")?.unwrap_or(base.width);
            let height = attribute(element, "height")?.unwrap_or(base.height);
            Ok(Block { width, height, ..base.clone() })
        };
        match element.name().as_ref() {
            b"map" => self.layer = sized(&self.layer)?,
            b"group" => {}
            b"layer" => {
                self.outline.has_layer = true;
                self.layer = sized(&self.layer)?;
            }
            b"data" => {
                let compression: String = attribute(element, "compression")?.unwrap_or_default();
                let encoding = attribute::<String>(element, "encoding")?;
                let is_base64 = encoding.as_deref() == Some("base64");
                self.layer.compression = is_base64.then(|| compression.into());
            }
            b"chunk" => {
                let [x, y] = ["x", "y"].map(|name| attribute(element, name));
                let (x, y) = (x?.unwrap_or(0), y?.unwrap_or(0));
                self.block = Some(Block { x, y, ..sized(&self.layer)? });
            }
            // Tiled's oldest layer format has an element for each cell.
            b"tile" => self.text(&format!("{},", attribute(element, "gid")?.unwrap_or(0_u32))),
            b"tileset" => {
                self.outline.tilesets.push(Tileset {
                    first_id: attribute(element, "firstgid")?.unwrap_or(1),
                    source: attribute(element, "source")?,
                    columns: attribute(element, "columns")?.unwrap_or(16),
                });
                return Ok(false);
            }
            _ => return Ok(false),
        }
        Ok(visible)
    }

    fn text(&mut self, text: &str) {
        if !text.trim().is_empty() {
            self.block.get_or_insert_with(|| self.layer.clone()).text += text;
        }
    }
}

fn unescaped(text: &[u8]) -> quick_xml::Result<Cow<'_, str>> {
    Ok(unescape(str::from_utf8(text).map_err(EncodingError::from)?)?)
}

fn attribute<T: FromStr>(element: &BytesStart, name: &str) -> Result<Option<T>, String> {
    let found =
        element.attributes().with_checks(false).flatten().find(|a| a.key.0 == name.as_bytes());
    let Some(found) = found else { return Ok(None) };
    // No path or number is longer, and a path may come back in a message.
    let value = unescaped(&found.value).ok().filter(|value| value.len() <= 1024);
    let value = value.and_then(|value| value.parse().ok());
    value.map(Some).ok_or_else(|| format!("the value of `{name}` is not valid"))
}
