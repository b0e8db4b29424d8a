//! Sprite flags from the custom properties of a tileset's tiles.

use cartwheel_machine::cart::{Fault, Region, quoted};
use serde_json::{Map, Value};

use super::TiledFile;
use super::document::Fields;

const ADVICE: &str = "give a tile a bool property from `flag0` to `flag7`, or give the tileset an int \
    property that names a flag, such as `solid` = 0";

impl TiledFile {
    /// The bytes of a flags region.
    pub fn flags(&self, bank: usize, warnings: &mut Vec<Fault>) -> Result<Vec<u8>, Fault> {
        let (mut flags, main) = (vec![0; Region::Flags.size()], self.main_tileset(bank));
        let (mut unnamed, mut stray) = (None, None);
        for (index, tileset) in self.tilesets.iter().enumerate() {
            let first = tileset.first_sprite(bank).or((main == Some(index)).then_some(0));
            let names = tileset.fields.properties();
            for (id, tile) in tileset.tiles() {
                let place = || format!("tile {id} of {}", tileset.called());
                let bits = bits(&tile, &names, &mut unnamed);
                let bits = bits.map_err(|cause| format!("{}: {cause}", place()))?;
                for (_, [column, row]) in tileset.parts(id, tileset.span()).filter(|_| bits != 0) {
                    // The sprites may stand to the right of the tiles, or below them.
                    let sprite =
                        first.map(|it| it as u64 + column / 16 * 256 + row * 16 + column % 16);
                    match sprite.filter(|&it| it < 512 && (column < 16 || row < 16)) {
                        Some(sprite) => flags[sprite as usize] |= bits,
                        None => _ = stray.get_or_insert_with(place),
                    }
                }
            }
        }
        let warning = match (stray, unnamed) {
            (Some(tile), _) => {
                format!("{tile} is in neither of the cart's sheets, so its flags are lost")
            }
            (_, Some(name)) => format!("the property {name} sets no flag: {ADVICE}"),
            _ if cartwheel_machine::ram::is_zero(&flags) => format!("it sets no flag: {ADVICE}"),
            _ => return Ok(flags),
        };
        warnings.push(warning.into());
        Ok(flags)
    }
}

/// Old files have only strings.
fn whole(value: &Value) -> Option<u8> {
    let number = value.as_f64().or(value.as_str().and_then(|text| text.parse().ok()))?;
    (f64::from(number as u8) == number).then_some(number as u8)
}

/// A tile's flags. `names` are its tileset's properties, and `unnamed` gets one that is no flag.
fn bits(
    tile: &Value,
    names: &Map<String, Value>,
    unnamed: &mut Option<String>,
) -> Result<u8, String> {
    let mask = |flag: u8| (flag < 8).then(|| 1 << flag);
    let named = |name: &str| mask(whole(names.get(name)?)?);
    let mut bits = named(tile.class()).unwrap_or(0);
    for (name, value) in tile.properties() {
        let (word, shown) =
            (name.to_lowercase().replace([' ', '_', '-'], ""), quoted(name.as_bytes()));
        let numbered = word.strip_prefix("flag").unwrap_or(&word).parse::<u8>().ok();
        let is_on = value == true || value == "true" || whole(&value) == Some(1);
        bits |= match (&*word, numbered) {
            ("flags", _) => whole(&value).ok_or("`flags` must be a number from 0 to 255")?,
            ("flag", _) => whole(&value).and_then(mask).ok_or("`flag` must be from 0 to 7")?,
            (_, Some(flag)) if is_on => {
                mask(flag).ok_or(format!("{shown} is not a flag from 0 to 7"))?
            }
            _ if is_on && let Some(bit) = named(&name) => bit,
            _ => {
                *unnamed = unnamed.take().or((value == true).then_some(shown));
                0
            }
        };
    }
    Ok(bits)
}
