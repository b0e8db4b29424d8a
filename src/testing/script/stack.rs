//! Where in a script an error arose: its own lines, without those of the test API.

use mlua::{Function, Lua, Value};

/// What Lua raises when an allocation fails.
pub(super) const OUT_OF_MEMORY: &str = "not enough memory";

/// `file:line` for each of the script's running functions, innermost first.
pub(super) fn positions(lua: &Lua) -> impl Iterator<Item = String> {
    let position = |level| {
        lua.inspect_stack(level, |call| {
            let file = call.source().source?;
            Some(format!("{}:{}", file.strip_prefix('@')?, call.current_line()?))
        })
    };
    (0..40).map_while(position).flatten()
}

/// Something that calls a function and turns what it raises into a message with a traceback.
pub(super) fn caller(
    lua: &Lua,
    show: Function,
) -> mlua::Result<impl Fn(Function) -> mlua::Result<()>> {
    let describe = lua.create_function(move |lua, raised: Value| {
        let message = match raised {
            Value::String(text) => text.to_string_lossy(),
            Value::Error(error) => error.to_string(),
            other => show.call(other)?,
        };
        let mut positions = positions(lua).take(10);
        // `assert` and `error(message, 0)` give no position.
        let first = positions.next().filter(|first| !is_placed(&message, first));
        let first = first.map(|first| format!("{first}: ")).unwrap_or_default();
        let callers: String =
            positions.map(|caller| format!("\n    called from {caller}")).collect();
        Ok(format!("{first}{message}{callers}"))
    })?;
    let xpcall: Function = lua.globals().get("xpcall")?;
    Ok(move |function| match xpcall.call((function, &describe))? {
        (true, _) => Ok(()),
        (false, Value::Error(error)) => Err(*error),
        (false, message) => Err(mlua::Error::runtime(Value::to_string(&message)?)),
    })
}

/// Whether `message` opens with a line in the file of `position`, whose path Lua may have shortened.
fn is_placed(message: &str, position: &str) -> bool {
    let file = position.rsplit_once(':').map_or(position, |(file, _)| file);
    let place = message.split_once(": ").and_then(|(head, _)| head.rsplit_once(':'));
    let Some((named, line)) = place else { return false };
    line.parse::<u32>().is_ok() && file.ends_with(named.trim_start_matches("..."))
}
