//! Tiled's XML, turned into the shape of its JSON.

use std::borrow::Cow;

use cartwheel_machine::cart::Fault;
use cartwheel_machine::encoding::lines;
use quick_xml::Reader;
use quick_xml::escape::unescape;
use quick_xml::events::{BytesStart, Event};
use serde_json::{Value, json};

use super::document::{Fields, OBJECT_LIMIT, too_many_objects};
use super::numbers::{NUMBERS, PLACES, SWITCHES, number, property_value, switch};

const DEPTH_LIMIT: usize = 128;
/// Tiled writes no element with half as many.
const ATTRIBUTE_LIMIT: usize = 64;

pub(super) fn parse(text: &[u8]) -> Result<Value, Fault> {
    let mut reader = Reader::from_reader(text);
    reader.config_mut().expand_empty_elements = true;
    // Scripts that write maps forget to escape a `&`.
    reader.config_mut().allow_dangling_amp = true;
    read_root(&mut reader).map_err(|cause| {
        // After an unclosed quote or tag the reader is at the end, but it knows where that began.
        let at = match reader.error_position() {
            0 => reader.buffer_position(),
            at => at,
        } as usize;
        Fault::at(lines(&text[..at.min(text.len())]).count(), cause)
    })
}

fn read_root(reader: &mut Reader<&[u8]>) -> Result<Value, String> {
    let (mut open, mut allowance) = (Vec::<Element>::new(), 0..OBJECT_LIMIT);
    loop {
        let text = match reader.read_event().map_err(|it| format!("the XML is damaged: {it}"))? {
            Event::Start(_) if open.len() == DEPTH_LIMIT => {
                return Err(format!("its elements nest deeper than the limit, {DEPTH_LIMIT}"));
            }
            Event::Start(start) => {
                // Tiled's oldest layer format has an element for each cell. Those are not kept.
                if !open.last().is_some_and(Element::holds_cells) {
                    allowance.next().ok_or_else(too_many_objects)?;
                }
                open.push(Element::new(&start)?);
                continue;
            }
            Event::End(_) if let Some(mut element) = open.pop() => {
                match open.last_mut() {
                    Some(parent) => parent.adopt(element, &mut allowance)?,
                    None if !matches!(&*element.name, "map" | "tileset" | "template") => {
                        return Err("it is XML, but no map, tileset or template of Tiled's".into());
                    }
                    None => {
                        element.fields["type"] = element.name.into();
                        return Ok(element.fields);
                    }
                }
                continue;
            }
            Event::Text(text) => String::from_utf8_lossy(&text).into_owned(),
            Event::CData(text) => String::from_utf8_lossy(&text).into_owned(),
            Event::GeneralRef(name) => unescaped(&[b"&", &*name, b";"].concat()),
            Event::Eof => return Err("the XML is damaged: it ends early".into()),
            _ => continue,
        };
        if let Some(element) = open.last_mut() {
            element.text += &text;
        }
    }
}

/// An entity that XML lacks stays as it is written.
fn unescaped(text: &[u8]) -> String {
    let text = String::from_utf8_lossy(text);
    unescape(&text).map_or_else(|_| text.to_string(), Cow::into_owned)
}

struct Element {
    name: String,
    fields: Value,
    text: String,
}

impl Element {
    fn new(start: &BytesStart) -> Result<Self, String> {
        let name = String::from_utf8_lossy(start.name().as_ref()).into_owned();
        let places_cells = matches!(&*name, "map" | "layer" | "chunk" | "tile" | "tileset");
        let mut fields = json!({});
        for attribute in start.attributes().with_checks(false).take(ATTRIBUTE_LIMIT) {
            let attribute = attribute.map_err(|error| format!("the XML is damaged: {error}"))?;
            let (key, text) =
                (String::from_utf8_lossy(attribute.key.0), unescaped(&attribute.value));
            fields[&*key] = if places_cells && PLACES.contains(&&*key) {
                let number = text.parse::<i64>().ok().filter(|it| it.abs() <= u32::MAX.into());
                number.ok_or_else(|| format!("the value of `{key}` is not valid"))?.into()
            } else if PLACES.contains(&&*key) || NUMBERS.contains(&&*key) {
                number(&key, &text)?
            } else if SWITCHES.contains(&&*key) {
                switch(&key, &text)?
            } else {
                text.into()
            };
        }
        Ok(Self { name, fields, text: String::new() })
    }

    fn holds_cells(&self) -> bool {
        matches!(&*self.name, "data" | "chunk")
    }

    /// Puts a child where JSON has it. Those that a cart has no use for are dropped.
    fn adopt(&mut self, child: Self, allowance: &mut std::ops::Range<usize>) -> Result<(), String> {
        let Self { name, mut fields, text } = child;
        let (key, value) = match (&*self.name, &*name) {
            ("data" | "chunk", "tile") => {
                self.text += &format!("{},", fields.count("gid"));
                return Ok(());
            }
            ("template", "tileset" | "object") | (_, "tileoffset" | "grid") => (&*name, fields),
            (_, "animation") => ("animation", fields["frames"].take()),
            ("tile", "objectgroup") => {
                fields["type"] = "objectgroup".into();
                ("objectgroup", fields)
            }
            (_, "wangsets") => ("wangsets", fields["wangsets"].take()),
            (_, "wangset") => return self.push("wangsets", fields),
            (_, "wangcolor") => return self.push("colors", fields),
            (_, "wangtile") => {
                // Before Tiled 1.5 it was one hexadecimal number, which is left as it is.
                let ids = fields.text("wangid").split(',').map(|id| id.parse::<u8>().ok());
                if let Some(ids) = ids.collect::<Option<Vec<_>>>() {
                    fields["wangid"] = ids.into();
                }
                return self.push("wangtiles", fields);
            }
            (_, "tileset" | "object" | "tile" | "frame") => {
                return self.push(&format!("{name}s"), fields);
            }
            (_, "layer" | "objectgroup" | "imagelayer" | "group") => {
                fields["type"] = if name == "layer" { "tilelayer" } else { &name }.into();
                return self.push("layers", fields);
            }
            (_, "chunk") => {
                allowance.next().ok_or_else(too_many_objects)?;
                fields["data"] = text.into();
                return self.push("chunks", fields);
            }
            (_, "data") => {
                let is_base64 = fields.text("encoding") == "base64";
                self.fields["encoding"] = if is_base64 { "base64" } else { "csv" }.into();
                self.fields["compression"] = fields["compression"].take();
                if text.trim().is_empty() {
                    ("chunks", fields["chunks"].take())
                } else {
                    ("data", text.into())
                }
            }
            (_, "image") => {
                self.fields["imagewidth"] = fields["width"].take();
                self.fields["imageheight"] = fields["height"].take();
                self.fields["transparentcolor"] = fields["trans"].take();
                ("image", fields["source"].take())
            }
            (_, "ellipse" | "point" | "capsule") => (&*name, true.into()),
            (_, "polygon" | "polyline") => {
                let point = |pair: &str| {
                    allowance.next().ok_or_else(too_many_objects)?;
                    let (x, y) =
                        pair.split_once(',').ok_or("the value of `points` is not valid")?;
                    Ok(json!({ "x": number("points", x)?, "y": number("points", y)? }))
                };
                let points = fields.text("points").split_whitespace().map(point);
                (&*name, points.collect::<Result<_, String>>()?)
            }
            (_, "text") => {
                fields["text"] = text.into();
                ("text", fields)
            }
            (_, "property" | "item") => return self.push("properties", property(fields, text)?),
            (_, "properties") => ("properties", fields["properties"].take()),
            _ => return Ok(()),
        };
        self.fields[key] = value;
        Ok(())
    }

    fn push(&mut self, list: &str, item: Value) -> Result<(), String> {
        match &mut self.fields[list] {
            Value::Array(items) => items.push(item),
            other => *other = json!([item]),
        }
        Ok(())
    }
}

/// Gives a property's value its type. A string of several lines is the element's text.
fn property(mut fields: Value, text: String) -> Result<Value, String> {
    let members = fields.list("properties").iter();
    fields["value"] = match fields.text("type") {
        "class" => members.map(|it| (it.text("name"), it["value"].clone())).collect(),
        "list" => members.map(|it| json!({ "type": it["type"], "value": it["value"] })).collect(),
        _ => property_value(&fields, fields["value"].as_str().unwrap_or(&text))?,
    };
    fields["properties"].take();
    Ok(fields)
}
