//! The flags that stand for a cart's tags: `--palette`, `--map1` and all the others.

use std::collections::BTreeMap;
use std::path::PathBuf;

use cartwheel_machine::Slot;
use clap::{Arg, ArgMatches, Args, Command, Error, FromArgMatches, value_parser};

#[derive(Clone)]
pub struct SlotArgs(pub BTreeMap<Slot, PathBuf>);

/// `None` for banks 1 to 7, whose flags would fill the page.
fn help(slot: Slot) -> Option<&'static str> {
    Some(match slot.name() {
        "data" => "A cart whose art and sound replace this cart's",
        "palette" => "A palette, in place of the cart's",
        "tiles" => "A sheet for tiles 0 to 255, in place of the cart's",
        "sprites" => "A sheet for sprites 256 to 511, in place of the cart's",
        "flags" => "Sprite flags, in place of the cart's",
        "map" => {
            "A map, in place of the cart's; --map1 to --map7 fill the other banks, and so for all these"
        }
        "sound" => "Effects and music, in place of the cart's",
        _ => return None,
    })
}

impl Args for SlotArgs {
    fn augment_args(command: Command) -> Command {
        command.args(Slot::all().map(|slot| {
            let flag = Arg::new(slot.name()).long(slot.name()).value_name("FILE");
            let flag = flag.value_parser(value_parser!(PathBuf));
            match help(slot) {
                Some(help) => flag.help(help),
                None => flag.hide(true),
            }
        }))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for SlotArgs {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, Error> {
        let given = |slot: Slot| Some((slot, matches.get_one::<PathBuf>(slot.name())?.clone()));
        Ok(Self(Slot::all().filter_map(given).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), Error> {
        self.0.extend(Self::from_arg_matches(matches)?.0);
        Ok(())
    }
}
