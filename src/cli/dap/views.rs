//! What the client asks in order to see the game: its stack, variables and expressions.

use cartwheel::debug::{Cause, Halt, Holder, Shown, Variable};
use cartwheel::session::Session;
use serde_json::{Value, json};

use super::sources::{Sources, of_file};
use super::wire::argument;
use crate::front::prompt::commands;

#[derive(Default)]
pub struct Views {
    pub columns_count_from_zero: bool,
    /// What each `variablesReference` of this halt stands for, with the level at which it was found.
    holders: Vec<(Holder, usize)>,
    /// The references of earlier halts, which are never given out again.
    spent: usize,
    /// The variables that the client may set a data breakpoint on, with their names.
    pub watchable: Vec<(String, Variable)>,
}

fn halt(session: &Session) -> Result<&Halt, String> {
    session.halt().ok_or("the game is running: pause it first".into())
}

/// A `frameId` is a level, from 1. Without one it is the innermost.
fn level(arguments: &Value, session: &Session) -> Result<usize, String> {
    let (Some(id), Some(halt)) = (arguments["frameId"].as_u64(), session.halt()) else {
        return Ok(0);
    };
    (id as usize)
        .checked_sub(1)
        .filter(|level| *level < halt.stack.len().max(1))
        .ok_or("there is no such stack frame".into())
}

impl Views {
    pub fn forget(&mut self) {
        self.spent += self.holders.drain(..).len();
    }

    pub fn answer(
        &mut self,
        command: &str,
        arguments: &Value,
        session: &mut Session,
        sources: &mut Sources,
    ) -> Result<Value, String> {
        match command {
            "stackTrace" => Ok(self.stack(arguments, halt(session)?, sources)),
            "scopes" => self.scopes(level(arguments, session)?, halt(session)?),
            "variables" => {
                let (holder, level) = self.holder(arguments)?;
                let listed = session
                    .debugger()
                    .list(&holder)
                    .into_iter()
                    .map(|it| self.value("value", it, level));
                Ok(json!({ "variables": listed.collect::<Vec<_>>() }))
            }
            "setVariable" => {
                let (variable, level) = self.variable(arguments, session)?;
                let text = argument(arguments, "value", Value::as_str)?;
                session.debugger().run(
                    text,
                    level,
                    Some(&variable.ok_or("that cannot be set")?),
                )?;
                let (holder, _) = self.holder(arguments)?;
                let now = session
                    .debugger()
                    .list(&holder)
                    .into_iter()
                    .find(|it| arguments["name"] == it.name);
                let mut nil = Shown::default();
                (nil.text, nil.kind) = ("nil".into(), "nil");
                Ok(self.value("value", now.unwrap_or(nil), level))
            }
            "evaluate" => self.evaluate(arguments, session),
            "dataBreakpointInfo" => {
                let name = argument(arguments, "name", Value::as_str)?;
                let Some(variable) = self.variable(arguments, session)?.0 else {
                    return Ok(
                        json!({ "dataId": null, "description": "only a variable or a field can be watched" }),
                    );
                };
                self.watchable.push((name.into(), variable));
                let id = (self.watchable.len() - 1).to_string();
                Ok(
                    json!({ "dataId": id, "description": name, "accessTypes": ["write"], "canPersist": false }),
                )
            }
            "completions" => {
                let column = argument(arguments, "column", Value::as_u64)? as usize;
                let units = argument(arguments, "text", Value::as_str)?.encode_utf16();
                let typed: Vec<_> = units
                    .take(column.saturating_sub((!self.columns_count_from_zero).into()))
                    .collect();
                let level = level(arguments, session)?;
                let (_, names) =
                    commands::complete(session, &String::from_utf16_lossy(&typed), level);
                Ok(
                    json!({ "targets": names.into_iter().map(|label| json!({ "label": label })).collect::<Vec<_>>() }),
                )
            }
            "exceptionInfo" => match &halt(session)?.cause {
                Cause::Error(error) => Ok(
                    json!({ "exceptionId": "error", "description": error.message, "breakMode": "unhandled" }),
                ),
                _ => Err("the game has not stopped on an error".into()),
            },
            _ => Err(format!("`{command}` is not supported")),
        }
    }

    fn stack(&self, arguments: &Value, halt: &Halt, sources: &mut Sources) -> Value {
        let column = u8::from(!self.columns_count_from_zero);
        let frame = |id: usize, name: &str, place: Option<(Value, u32)>| match place {
            Some((source, line)) => {
                json!({ "id": id, "name": name, "source": source, "line": line, "column": column })
            }
            None => {
                json!({ "id": id, "name": name, "line": 0, "column": 0, "presentationHint": "subtle" })
            }
        };
        let count = |name: &str| {
            arguments[name].as_u64().filter(|count| *count > 0).map(|count| count as usize)
        };
        let wanted = halt
            .stack
            .iter()
            .zip(1..)
            .skip(count("startFrame").unwrap_or(0))
            .take(count("levels").unwrap_or(usize::MAX));
        let mut frames: Vec<_> =
            wanted.map(|(call, id)| frame(id, &call.name, sources.of_call(call))).collect();
        // Code that does not compile has a line, but no call.
        if let (Cause::Error(error), []) = (&halt.cause, &halt.stack[..]) {
            let place = error
                .location
                .as_ref()
                .map(|at| (of_file(&at.file), sources.line_for_client(at.line)));
            frames.push(frame(1, "the cart", place));
        }
        json!({ "stackFrames": frames, "totalFrames": halt.stack.len().max(1) })
    }

    fn scopes(&mut self, level: usize, halt: &Halt) -> Result<Value, String> {
        let (top_level, globals) = (Holder::TOP_LEVEL, Holder::GLOBALS);
        let of_call = halt
            .stack
            .get(level)
            .into_iter()
            .flat_map(|call| [("Locals", &call.locals), ("Upvalues", &call.upvalues)]);
        let scope = |(name, holder): (&str, &Holder)| {
            let mut scope = json!({ "name": name, "variablesReference": self.refer(holder.clone(), level), "expensive": false });
            if name == "Locals" {
                scope["presentationHint"] = "locals".into();
            }
            scope
        };
        let scopes =
            of_call.chain([("Top-level locals", &top_level), ("Globals", &globals)]).map(scope);
        Ok(json!({ "scopes": scopes.collect::<Vec<_>>() }))
    }

    /// What is typed at the console may change the game. A hover or a watch only looks.
    fn evaluate(&mut self, arguments: &Value, session: &mut Session) -> Result<Value, String> {
        let (text, level) =
            (argument(arguments, "expression", Value::as_str)?, level(arguments, session)?);
        let values = match arguments["context"].as_str() {
            Some("hover" | "watch") => session.debugger().look(text, level)?,
            _ if text.trim_start().starts_with(':') => {
                return Ok(
                    json!({ "result": commands::answer(session, text, level)?, "variablesReference": 0 }),
                );
            }
            _ => session.debugger().run(text, level, None)?,
        };
        let all = values.iter().map(|value| &*value.text).collect::<Vec<_>>().join(", ");
        let mut first = values.into_iter().next().unwrap_or_default();
        first.text = all;
        Ok(self.value("result", first, level))
    }

    fn refer(&mut self, holder: Holder, level: usize) -> usize {
        self.holders.push((holder, level));
        self.spent + self.holders.len()
    }

    fn holder(&self, arguments: &Value) -> Result<(Holder, usize), String> {
        let reference = argument(arguments, "variablesReference", Value::as_u64)? as usize;
        let known = reference.checked_sub(self.spent + 1).and_then(|index| self.holders.get(index));
        known.cloned().ok_or("there is no such reference at this stop".into())
    }

    /// The variable of that `name` in a holder, or without one the variable that the name spells out.
    fn variable(
        &self,
        arguments: &Value,
        session: &mut Session,
    ) -> Result<(Option<Variable>, usize), String> {
        let name = argument(arguments, "name", Value::as_str)?;
        if arguments["variablesReference"].as_u64().unwrap_or(0) == 0 {
            let level = level(arguments, session)?;
            return Ok((session.debugger().variable(name, level), level));
        }
        let (holder, level) = self.holder(arguments)?;
        let found = session.debugger().list(&holder).into_iter().find(|it| it.name == name);
        Ok((found.ok_or(format!("there is no variable `{name}` there"))?.variable, level))
    }

    fn value(&mut self, field: &str, shown: Shown, level: usize) -> Value {
        let reference = shown.inside.map_or(0, |holder| self.refer(holder, level));
        let mut value =
            json!({ field: shown.text, "type": shown.kind, "variablesReference": reference });
        // Some clients take whatever has a name for a variable.
        if !shown.name.is_empty() {
            value["name"] = shown.name.into();
        }
        value
    }
}
