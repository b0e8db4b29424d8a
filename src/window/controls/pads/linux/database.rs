//! The mappings that there are for a device: the user's own, and those in SDL's database.

use std::{env, fs};

use super::device::{Device, Guid};
use super::mapping::Mapping;

/// It stays text until a pad is plugged in, and then only that model's lines are parsed.
pub const BUILT_IN: &str = include_str!("gamecontrollerdb.txt");

const VARIABLE: &str = "SDL_GAMECONTROLLERCONFIG";
const FILE_VARIABLE: &str = "SDL_GAMECONTROLLERCONFIG_FILE";

#[derive(Default)]
pub struct Database {
    /// The latest comes first, as it overrides the others.
    own: Vec<Mapping>,
}

impl Database {
    pub fn from_environment(warn: impl Fn(&str)) -> Self {
        let mut database = Self::default();
        if let Some(path) = env::var_os(FILE_VARIABLE).filter(|path| !path.is_empty()) {
            let name = path.to_string_lossy();
            match fs::read(&path) {
                Ok(bytes) => database.add(&name, &String::from_utf8_lossy(&bytes), &warn),
                Err(cause) => warn(&format!("cannot read {name}, the {FILE_VARIABLE}: {cause}")),
            }
        }
        if let Some(text) = env::var_os(VARIABLE) {
            database.add(VARIABLE, &text.to_string_lossy(), &warn);
        }
        database
    }

    /// Adds the user's mappings, one a line. The warnings say that they are from `origin`.
    pub fn add(&mut self, origin: &str, text: &str, mut warn: impl FnMut(&str)) {
        for (line, number) in text.trim_start_matches('\u{FEFF}').lines().zip(1..) {
            match Mapping::parse(line) {
                Ok(Some(mapping)) => {
                    for fault in &mapping.faults {
                        warn(&format!("in line {number} of {origin}, {fault}"));
                    }
                    self.own.insert(0, mapping);
                }
                Ok(None) => {}
                Err(fault) => warn(&format!("line {number} of {origin} is ignored: {fault}")),
            }
        }
    }

    /// The user's mappings for any version of the device.
    pub fn own(&self, device: &Device) -> Vec<&Mapping> {
        self.own.iter().filter(|mapping| is_for(device, mapping)).collect()
    }

    /// SDL's mappings for any version of the device.
    pub fn built_in(device: &Device) -> Vec<Mapping> {
        let lines = BUILT_IN.lines().filter(|line| {
            line.get(..32).and_then(Guid::parse).is_some_and(|guid| is_same_model(device, guid))
        });
        let mappings = lines.filter_map(|line| Mapping::parse(line).ok().flatten());
        mappings.filter(|mapping| is_for(device, mapping)).collect()
    }
}

fn is_for(device: &Device, mapping: &Mapping) -> bool {
    is_same_model(device, mapping.guid) && mapping.crc.is_none_or(|crc| crc == device.name_crc())
}

fn is_same_model(device: &Device, guid: Guid) -> bool {
    if device.vendor == 0 || device.product == 0 {
        // Such a GUID names no model, and may have letters of the name in the version's place.
        return guid.without_crc() == device.guid();
    }
    guid.without_crc().without_version() == device.guid().without_version()
}
