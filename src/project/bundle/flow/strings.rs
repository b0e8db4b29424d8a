//! Lua's own string functions, for names such as `(...):match("(.-)[^.]+$") .. "button"`.

use std::cell::OnceCell;

use mlua::{Lua, LuaOptions, MultiValue, StdLib, Table, Value, Variadic};

/// Roughly the most character comparisons that all calls may take together, as a pattern can take very many.
const WORK_LIMIT: u64 = 200_000_000;
/// What a call costs at the least, in the same unit.
const CALL_WORK: u64 = 2_000;

#[derive(Default)]
pub(super) struct StringLibrary {
    lua: OnceCell<Option<Lua>>,
    work: u64,
}

impl StringLibrary {
    /// Every string and number that the function gives, or that its iterator does. `None` if that is not known.
    pub fn call(&mut self, function: &str, arguments: Vec<String>) -> Option<Vec<String>> {
        if function == "rep" && arguments.get(1)?.parse::<u8>().ok()? > 16 {
            return None;
        }
        let pattern = arguments.get(1).filter(|_| function != "sub");
        let repeats = pattern.map_or(0, |pattern| pattern.matches(['*', '+', '-', '?']).count());
        let work = (arguments.first()?.len() as u64 + 2).saturating_pow(repeats as u32 + 1);
        self.work =
            Some(self.work.saturating_add(work.max(CALL_WORK))).filter(|&it| it < WORK_LIMIT)?;

        let start = || Lua::new_with(StdLib::STRING, LuaOptions::default()).ok();
        let library: Table = self.lua.get_or_init(start).as_ref()?.globals().get("string").ok()?;
        let callee: mlua::Function = library.get(function).ok()?;
        let mut values = callee.call::<MultiValue>(Variadic::from(arguments)).ok()?.into_vec();
        if let Some(Value::Function(next)) = values.first().cloned() {
            let turns = std::iter::from_fn(|| next.call::<MultiValue>(()).ok());
            values = turns.take_while(|turn| !turn.is_empty()).flatten().collect();
        }
        if function == "gsub" {
            values.truncate(1);
        }
        values.iter().filter(|value| !value.is_nil()).map(|value| value.to_string().ok()).collect()
    }
}
