//! Projects of the LDtk editor: as a map, as sprite flags, and as a module of levels.
//!
//! This follows LDtk's published JSON schema, 1.5.3, and reads only the fields that it has for games, which have been
//! there since 0.8. Each level is put into the shape of a Tiled map, so that a game sees no difference.
//!
//! No crate is used. `ldtk_rust` stops at LDtk 1.1.3, and `ldtk2` demands every field of the editor's own, so it refuses
//! projects that an earlier release or a script has written.

mod json;
mod layout;
mod level;
mod tilesets;

use std::path::Path;

use cartwheel_machine::cart::{Fault, MODULE_LIMIT, quoted};
use serde_json::{Value, json};

use crate::cells::{HEIGHT, Map, WIDTH};
use crate::lua_data;
use crate::tiled::document::Fields;
use crate::tiled::{
    Allowance, Canvas, IsPublic, LevelModule, Open, Placement, Surroundings, TiledFile, merged,
    path_from, without_cells,
};
use json::{Checked, Parser};
use layout::Place;
use tilesets::Tilesets;

pub const EXTENSION: &str = "ldtk";
/// The extension of a level that is saved in a file of its own.
pub const LEVEL_EXTENSION: &str = "ldtkl";

const LEVEL_LIMIT: usize = 1024;

pub struct Project {
    /// There is at least one.
    levels: Vec<Level>,
    /// A map with no layers, and all that the project says of its tilesets.
    tilesets: TiledFile,
}

struct Level {
    name: String,
    file: TiledFile,
    place: Place,
    /// What its module has and a Tiled map's has not.
    extras: Value,
}

/// Nothing that is made here names another file of Tiled's.
fn no_file(_: &Path) -> Result<Vec<u8>, Fault> {
    Err("there is no such file".into())
}

impl Project {
    pub fn read(file: &[u8], open: Open) -> Result<Self, Fault> {
        let mut parser = Parser::default();
        let mut root = parser.parse(file)?;
        if !root["defs"].is_object() {
            return Err("it is JSON, but no LDtk project: it has no `defs`".into());
        }
        let sources = read_levels(&mut root, &mut parser, open)?;
        let tilesets = Tilesets::read(&root["defs"], sources.iter().map(|it| &it.level))?;
        let mut converter = level::Converter::new(&root["defs"], &tilesets, &sources);
        let places = layout::places(&sources)?;
        let mut levels = Vec::new();
        for (source, place) in sources.iter().zip(places) {
            let within = |cause| format!("{}: {cause}", source.called());
            let (map, extras) = converter.level(source).map_err(within)?;
            let [x, y] = place.world;
            let [column, row] = place.cell.map_or([None; 2], |cell| cell.map(Some));
            let own = json!({ "worldx": x, "worldy": y, "mapx": column, "mapy": row });
            let (file, extras) = (TiledFile::new(map, &mut no_file)?, merged(extras, &own));
            levels.push(Level { name: source.called(), file, place, extras });
        }
        let tilesets = TiledFile::new(json!({ "tilesets": tilesets.in_full }), &mut no_file)?;
        Ok(Self { levels, tilesets })
    }

    /// Tells each tileset which of the cart's sheets its picture is, if any.
    pub fn match_sheets(&mut self, sheets_of: impl Fn(&Path) -> Vec<Placement>) {
        self.tilesets.match_sheets(sheets_of);
        for level in &mut self.levels {
            level.file.match_sheets_like(&self.tilesets);
        }
    }

    /// What says how the sheets are cut, and has the flags.
    pub fn tilesets(&self) -> &TiledFile {
        &self.tilesets
    }

    /// The levels, side by side as in the editor.
    pub fn map(&self, around: &Surroundings, warnings: &mut Vec<Fault>) -> Result<Map, Fault> {
        let first = &self.levels[0];
        if first.place.cell.is_none() {
            return Err(format!(
                "{} is over the limit for a map, {WIDTH}x{HEIGHT} cells of 8 pixels: {ADVICE}",
                first.name
            )
            .into());
        }
        if !self.levels.iter().any(|level| level.file.has_tile_layer()) {
            return Err("it has no layer of tiles or IntGrid values".into());
        }
        let mut canvas = Canvas::new(around);
        for Level { name, file, place, .. } in &self.levels {
            if let Some(corner) = place.cell {
                canvas.paint(file, corner).map_err(|cause| format!("{name}: {cause}"))?;
            }
        }
        let left_out = Vec::from_iter(self.levels.iter().filter(|it| it.place.cell.is_none()));
        if let [level, others @ ..] = &left_out[..] {
            let more = if others.is_empty() {
                "".into()
            } else {
                format!(", nor for {} more", others.len())
            };
            warnings.push(format!("the map has no room for {}{more}: {ADVICE}", level.name).into());
        }
        Ok(canvas.finish(warnings))
    }

    /// `name` is that of the file. The module has the fields of the first level, and all of them in `levels`.
    pub fn module(
        self,
        name: &str,
        around: &Surroundings,
        is_public: IsPublic,
    ) -> Result<LevelModule, Fault> {
        let mut allowance = Allowance::default();
        let mut export = |file: TiledFile, name: &str| {
            file.export(name, around, &mut allowance, &mut no_file, is_public)
        };
        let tilesets = export(self.tilesets, name)?["tilesets"].take();
        let (mut levels, mut size) = (Vec::new(), 0);
        for level in self.levels {
            let mut map = export(level.file, &format!("{name}: {}", level.name))?;
            map["tilesets"].take();
            levels.push(merged(map, &level.extras));
            size += lua_data::size(&levels[levels.len() - 1]);
            if size > MODULE_LIMIT {
                return Err(lua_data::too_large_as_lua().into());
            }
        }
        let mut levels = Value::from(levels);
        let source = module_source(&tilesets, &levels);
        let refusals =
            levels.as_array_mut().into_iter().flatten().flat_map(without_cells).collect();
        Ok(LevelModule { source, without_cells: module_source(&tilesets, &levels), refusals })
    }
}

const ADVICE: &str = "`require` the project, and use `cartwheel.level`";

fn module_source(tilesets: &Value, levels: &Value) -> Vec<u8> {
    let first = levels[0].as_object().into_iter().flatten().filter(|(_, field)| !field.is_null());
    let mut names = Vec::from_iter(first.map(|(name, _)| name));
    names.sort();
    let fields = String::from_iter(names.iter().map(|name| format!(",{name}=first.{name}")));
    let [tilesets, levels] = [tilesets, levels].map(lua_data::expression);
    format!(
        "local tilesets={tilesets}\nlocal levels={levels}\n\
         for n=1,#levels do levels[n].tilesets=tilesets end\n\
         local first=levels[1]\nreturn {{levels=levels,tilesets=tilesets{fields}}}\n"
    )
    .into_bytes()
}

/// A level as LDtk writes it.
struct Source {
    level: Value,
    /// The number, name and layout of the world that it is in.
    world: usize,
    world_name: Value,
    layout: String,
}

impl Source {
    /// For a message.
    fn called(&self) -> String {
        format!("the level {}", quoted(self.level.text("identifier").as_bytes()))
    }
}

/// The levels of all worlds, with those that have files of their own read in.
fn read_levels(root: &mut Value, parser: &mut Parser, open: Open) -> Result<Vec<Source>, Fault> {
    let mut worlds = root.optional_list("worlds")?.to_vec();
    worlds.insert(0, json!({ "worldLayout": root["worldLayout"] }));
    worlds[0]["levels"] = root["levels"].take();
    let mut sources = Vec::new();
    for (number, mut world) in worlds.into_iter().enumerate() {
        if sources.len() + world.optional_list("levels")?.len() > LEVEL_LIMIT {
            return Err(format!("it is over the limit for a project, {LEVEL_LIMIT} levels").into());
        }
        let Some(Value::Array(levels)) = world.get_mut("levels").map(Value::take) else { continue };
        for mut level in levels {
            if level["layerInstances"].is_null()
                && let Some(path) = level["externalRelPath"].as_str()
            {
                let path = path_from(Path::new(""), path);
                let read = open(&path).and_then(|file| parser.parse(&file));
                level = read.map_err(|fault| fault.describe(&path.display().to_string()))?;
            }
            let (world_name, layout) =
                (world["identifier"].clone(), world.text("worldLayout").into());
            sources.push(Source { level, world: number, world_name, layout });
        }
    }
    if sources.is_empty() {
        return Err("it has no level".into());
    }
    Ok(sources)
}
