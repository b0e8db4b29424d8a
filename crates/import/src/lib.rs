//! Other tools' files as a cart's art, sound and data: pictures, palettes, Aseprite, Tiled, LDtk, CSV, MIDI and
//! the `.sound` notation.
//!
//! Every reader takes bytes. None runs Lua or opens a file.

pub mod aseprite;
pub mod cells;
pub mod csv_map;
pub mod donor;
pub mod flags;
pub mod ldtk;
pub mod lua_data;
pub mod map_file;
pub mod midi;
pub mod notation;
pub mod palette;
pub mod picture;
pub mod room;
pub mod sheet;
pub mod tiled;
