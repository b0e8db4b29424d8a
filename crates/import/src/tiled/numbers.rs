//! The fields of Tiled's files that hold numbers and switches. One that is spelled wrongly, such as `8,5` from a
//! script in a German locale, is an error, where Tiled itself would take 0.

use cartwheel_machine::cart::quoted;
use serde_json::Value;

use super::document::Fields;

/// Those that say where cells lie, which must be whole numbers in a map or a layer.
pub(super) const PLACES: [&str; 7] = ["x", "y", "width", "height", "gid", "firstgid", "columns"];
#[rustfmt::skip]
pub(super) const NUMBERS: [&str; 24] = [
    "id", "tilewidth", "tileheight", "margin", "spacing", "tilecount", "offsetx", "offsety", "opacity",
    "parallaxx", "parallaxy", "rotation", "pixelsize", "tileid", "duration", "nextlayerid", "nextobjectid",
    "imagewidth", "imageheight", "hexsidelength", "parallaxoriginx", "parallaxoriginy", "probability", "tile",
];
#[rustfmt::skip]
pub(super) const SWITCHES: [&str; 10] = [
    "visible", "infinite", "wrap", "bold", "italic", "underline", "strikeout", "kerning", "repeatx",
    "repeaty",
];

fn wrong(name: &str, text: &str, wanted: &str) -> String {
    format!(
        "the value of {} is {}, and not {wanted}",
        quoted(name.as_bytes()),
        quoted(text.as_bytes())
    )
}

pub(super) fn number(name: &str, text: &str) -> Result<Value, String> {
    let number = text.trim().parse::<f64>().ok().filter(|number| number.is_finite());
    number.map(Value::from).ok_or_else(|| wrong(name, text, "a number such as 8 or 8.5"))
}

pub(super) fn switch(name: &str, text: &str) -> Result<Value, String> {
    match text.trim().to_lowercase().as_str() {
        "1" | "true" => Ok(true.into()),
        "0" | "false" => Ok(false.into()),
        _ => Err(wrong(name, text, "true or false")),
    }
}

/// The value of a custom property that is written as `text`.
pub(super) fn property_value(property: &Value, text: &str) -> Result<Value, String> {
    match (property.text("type"), text) {
        ("bool", "") => Ok(false.into()),
        ("bool", _) => switch(property.text("name"), text),
        ("int" | "float" | "object", "") => Ok(Value::Null),
        ("int" | "float" | "object", _) => number(property.text("name"), text),
        _ => Ok(text.into()),
    }
}

/// Reads the numbers and switches that a JSON file has in quotes, or in some other wrong form.
pub(super) fn read_all(value: &mut Value) -> Result<(), String> {
    let fields = match value {
        Value::Array(items) => return items.iter_mut().try_for_each(read_all),
        Value::Object(fields) => fields,
        _ => return Ok(()),
    };
    for (name, field) in fields {
        let text = |field: &Value| field.as_str().map_or_else(|| field.to_string(), String::from);
        let name = name.as_str();
        if PLACES.contains(&name) || NUMBERS.contains(&name) {
            // JavaScript writes a NaN as null.
            if !field.is_number() {
                *field = number(name, &text(field))?;
            }
        } else if SWITCHES.contains(&name) {
            if !field.is_boolean() && !field.is_null() {
                *field = switch(name, &text(field))?;
            }
        } else if name == "properties" {
            for property in field.as_array_mut().into_iter().flatten() {
                if let Some(text) = property["value"].as_str() {
                    property["value"] = property_value(property, text)?;
                }
            }
        } else if PARTS.contains(&name) {
            read_all(field)?;
        }
    }
    Ok(())
}

/// The fields that hold more of Tiled's own. Any other may hold an author's, with the same names.
#[rustfmt::skip]
const PARTS: [&str; 17] = [
    "layers", "objects", "chunks", "tilesets", "tiles", "animation", "polygon", "polyline", "text", "tileoffset",
    "object", "tileset", "objectgroup", "grid", "wangsets", "colors", "wangtiles",
];
