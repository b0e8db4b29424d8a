//! A Tiled file in the shape of Tiled's JSON, whichever syntax it came in.

use cartwheel_machine::cart::quoted;
use serde_json::{Map, Value, json};

/// Each object in the file costs far more memory than its two braces.
pub(super) const OBJECT_LIMIT: usize = 200_000;

pub(super) fn too_many_objects() -> String {
    format!("it is over the limit for a map, {OBJECT_LIMIT} objects")
}

/// The fields of a map, a layer or the like.
pub(crate) trait Fields {
    fn field(&self, name: &str) -> &Value;

    fn number(&self, name: &str) -> Option<f64> {
        self.field(name).as_f64()
    }

    /// A size or an id, or 0.
    fn count(&self, name: &str) -> usize {
        self.number(name).map_or(0, |number| number as u32 as usize)
    }

    fn text(&self, name: &str) -> &str {
        self.field(name).as_str().unwrap_or_default()
    }

    fn list(&self, name: &str) -> &[Value] {
        self.field(name).as_array().map_or(&[], Vec::as_slice)
    }

    /// Tiled 1.9 alone calls the type of an object or a tile its class.
    fn class(&self) -> &str {
        Some(self.text("type")).filter(|it| !it.is_empty()).unwrap_or(self.text("class"))
    }

    /// How far a layer is moved, in pixels, if its groups are moved by `outer`.
    fn offset_within(&self, [x, y]: [f64; 2]) -> [f64; 2] {
        [("offsetx", x), ("offsety", y)]
            .map(|(name, outer)| outer + self.number(name).unwrap_or(0.0))
    }

    /// For a message: ``the layer `sky` ``, or `a layer` if it has no name.
    fn called(&self, what: &str) -> String {
        match self.text("name") {
            "" => format!("a {what}"),
            name => format!("the {what} {}", quoted(name.as_bytes())),
        }
    }

    /// The custom properties by name. One that refers to an object is `{ id = n }`.
    fn properties(&self) -> Map<String, Value> {
        let property = |it: &Value| (it.text("name").into(), value_of(it));
        // Before Tiled 1.2 they were one object.
        let old_form = self.field("properties").as_object().cloned();
        old_form.unwrap_or_else(|| self.list("properties").iter().map(property).collect())
    }
}

/// The value of a property, or of an item in a list.
fn value_of(typed: &Value) -> Value {
    match typed.text("type") {
        "object" => json!({ "id": typed["value"] }),
        _ => without_types(&typed["value"]),
    }
}

/// Each item of a list has its type beside it, also where the list is a member of a class.
fn without_types(value: &Value) -> Value {
    let item = |it: &Value| if it.get("value").is_some() { value_of(it) } else { it.clone() };
    match value {
        Value::Array(items) => items.iter().map(item).collect(),
        Value::Object(members) => {
            members.iter().map(|(name, it)| (name, without_types(it))).collect()
        }
        plain => plain.clone(),
    }
}

impl Fields for Value {
    fn field(&self, name: &str) -> &Value {
        &self[name]
    }
}
