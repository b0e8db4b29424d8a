//! What the client asks in order to see the game: its stack, variables and expressions.

use cartwheel_runtime::debug::{Cause, Halt};
use cartwheel_runtime::inspect::{Container, Page, Part, Scope, Shown, Variable};
use cartwheel_runtime::lua::show::Style;
use cartwheel_runtime::session::Session;
use serde_json::{Value, json};

use super::client::Client;
use super::sources::Sources;
use super::wire::argument;
use crate::prompt::commands;

/// The most calls and variables in one answer, for a client that asks for all at once. A stack that has overflowed
/// has some 200,000.
const MOST_CALLS: usize = 10_000;
const MOST_VARIABLES: usize = 100_000;

#[derive(Default)]
pub struct Views {
    pub client: Client,
    /// What each `variablesReference` of this halt stands for.
    references: Vec<Reference>,
    /// The references of earlier halts, which are never given out again.
    spent: usize,
    /// The variables that the client may set a data breakpoint on, with their names.
    pub watchable: Vec<(String, Variable)>,
}

#[derive(Clone)]
struct Reference {
    container: Container,
    /// Where it was found, and so where its variables' expressions and new values are read.
    scope: Scope,
    /// All its rows, or those that an earlier answer had no room for.
    rows: Page,
}

fn halt(session: &Session) -> Result<&Halt, String> {
    session.halt().ok_or("the game is running: pause it first".into())
}

/// A `frameId` counts calls outwards, from 1.
fn scope(arguments: &Value, session: &Session) -> Result<Scope, String> {
    let (Some(id), Some(halt)) = (arguments["frameId"].as_u64(), session.halt()) else {
        return Ok(Scope::Global);
    };
    let level = (id as usize).checked_sub(1).filter(|level| *level < halt.stack.len().max(1));
    level.map(Scope::Call).ok_or("there is no such stack frame".into())
}

/// The protocol takes 0 for a count that is not given.
fn count(arguments: &Value, name: &str) -> Option<usize> {
    let count = arguments[name].as_u64().filter(|count| *count > 0)?;
    Some(usize::try_from(count).unwrap_or(usize::MAX))
}

impl Views {
    pub fn forget(&mut self) {
        self.spent += self.references.drain(..).len();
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
            "scopes" => Ok(self.scopes(scope(arguments, session)?, halt(session)?)),
            "variables" => self.variables(arguments, session),
            "setVariable" => self.set_variable(arguments, session),
            "setExpression" => self.set_expression(arguments, session),
            "evaluate" => self.evaluate(arguments, session),
            "dataBreakpointInfo" => self.offer_data_breakpoint(arguments, session),
            "completions" => self.completions(arguments, session),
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
        let column = self.client.first_column;
        let frame = |id: usize, name: &str, place: Option<(Value, u32)>| match place {
            Some((source, line)) => {
                json!({ "id": id, "name": name, "source": source, "line": line, "column": column })
            }
            None => {
                json!({ "id": id, "name": name, "line": 0, "column": 0, "presentationHint": "subtle" })
            }
        };
        let start = count(arguments, "startFrame").unwrap_or(0);
        let wanted = halt.stack.get(start..).unwrap_or_default();
        let wanted = &wanted[..wanted.len().min(count(arguments, "levels").unwrap_or(MOST_CALLS))];
        let placed = wanted.iter().zip(sources.of_calls(wanted)).enumerate();
        let mut frames: Vec<_> =
            placed.map(|(n, (call, place))| frame(start + n + 1, &call.name, place)).collect();
        // Code that does not compile has a line, but no call.
        if let (Cause::Error(error), [], 0) = (&halt.cause, &halt.stack[..], start) {
            let place = error
                .location
                .as_ref()
                .map(|at| (sources.of_file(&at.file), self.client.line(at.line)));
            frames.push(frame(1, "the cart", place));
        }
        json!({ "stackFrames": frames, "totalFrames": halt.stack.len().max(1) })
    }

    fn scopes(&mut self, scope: Scope, halt: &Halt) -> Value {
        let mut holders = Vec::new();
        if let Scope::Call(level) = scope
            && let Some(call) = halt.stack.get(level)
        {
            holders.extend([("Locals", call.locals.clone()), ("Upvalues", call.upvalues.clone())]);
        }
        holders
            .extend([("Top-level locals", Container::TOP_LEVEL), ("Globals", Container::GLOBALS)]);
        let describe = |(name, container)| {
            let reference = self.refer(Reference { container, scope, rows: Page::ALL });
            let mut scope =
                json!({ "name": name, "variablesReference": reference, "expensive": false });
            if name == "Locals" {
                scope["presentationHint"] = "locals".into();
            }
            scope
        };
        json!({ "scopes": holders.into_iter().map(describe).collect::<Vec<_>>() })
    }

    fn variables(&mut self, arguments: &Value, session: &mut Session) -> Result<Value, String> {
        let Reference { container, scope, rows } = self.reference(arguments)?;
        let part = match arguments["filter"].as_str() {
            Some("indexed") => Part::Indexed,
            Some("named") => Part::Named,
            _ => rows.part,
        };
        let start = rows.start.saturating_add(count(arguments, "start").unwrap_or(0));
        let asked = count(arguments, "count");
        // One too many shows that there are more.
        let page = Page { part, start, count: asked.unwrap_or(MOST_VARIABLES + 1) };
        let mut listed = session.debugger().list(&container, scope, page);
        let has_more = asked.is_none() && listed.len() > MOST_VARIABLES && listed.pop().is_some();
        let mut variables: Vec<_> = listed.into_iter().map(|it| self.variable(it, scope)).collect();
        if has_more {
            let rows = Page { start: start + MOST_VARIABLES, ..page };
            let rest = self.refer(Reference { container, scope, rows });
            variables.push(json!({ "name": "...", "value": "more", "variablesReference": rest }));
        }
        Ok(json!({ "variables": variables }))
    }

    fn set_variable(&mut self, arguments: &Value, session: &mut Session) -> Result<Value, String> {
        let (text, scope) =
            (argument(arguments, "value", Value::as_str)?, self.reference(arguments)?.scope);
        let variable = self.row(arguments, session)?.variable.ok_or("that cannot be set")?;
        session.debugger().execute(text, scope, Some(&variable))?;
        // A field that is set to nil has gone.
        let nil = Shown { text: "nil".into(), kind: "nil", ..Shown::default() };
        let now = self
            .rows(arguments, session)?
            .into_iter()
            .find(|it| it.variable.as_ref() == Some(&variable));
        Ok(self.value("value", now.unwrap_or(nil), scope))
    }

    fn set_expression(
        &mut self,
        arguments: &Value,
        session: &mut Session,
    ) -> Result<Value, String> {
        let target = argument(arguments, "expression", Value::as_str)?;
        let text = argument(arguments, "value", Value::as_str)?;
        let scope = scope(arguments, session)?;
        session.debugger().execute(&format!("{target}\n= {text}"), scope, None)?;
        let now = session.debugger().evaluate(target, scope, Style::LINE)?.into_iter().next();
        Ok(self.value("value", now.unwrap_or_default(), scope))
    }

    /// What is typed at the console may change the game. All else only looks.
    fn evaluate(&mut self, arguments: &Value, session: &mut Session) -> Result<Value, String> {
        let (text, scope) =
            (argument(arguments, "expression", Value::as_str)?, scope(arguments, session)?);
        let values = match arguments["context"].as_str() {
            Some("repl") | None if commands::is_command(text) => {
                let result = commands::answer(session, text, scope)?;
                return Ok(json!({ "result": result, "variablesReference": 0 }));
            }
            Some("repl") | None => session.debugger().execute(text, scope, None)?,
            // A client that lacks the first copies a value with the second.
            Some("clipboard" | "variables") => {
                session.debugger().evaluate(text, scope, Style::WHOLE)?
            }
            Some(_) => session.debugger().evaluate(text, scope, Style::LINE)?,
        };
        let all = values.iter().map(|value| &*value.text).collect::<Vec<_>>().join(", ");
        let mut first = values.into_iter().next().unwrap_or_default();
        first.text = all;
        Ok(self.value("result", first, scope))
    }

    /// For the variable of that `name` in a container, or without one for the variable that the name spells out.
    fn offer_data_breakpoint(
        &mut self,
        arguments: &Value,
        session: &mut Session,
    ) -> Result<Value, String> {
        let name = argument(arguments, "name", Value::as_str)?;
        let variable = if count(arguments, "variablesReference").is_some() {
            self.row(arguments, session)?
                .variable
                .ok_or("only a variable or a field can be watched".into())
        } else {
            let scope = scope(arguments, session)?;
            session.debugger().variable(name, scope)
        };
        Ok(match variable {
            Ok(variable) => {
                self.watchable.push((name.into(), variable));
                let id = (self.watchable.len() - 1).to_string();
                json!({ "dataId": id, "description": name, "accessTypes": ["write"], "canPersist": false })
            }
            Err(why) => json!({ "dataId": null, "description": why }),
        })
    }

    fn completions(&self, arguments: &Value, session: &mut Session) -> Result<Value, String> {
        let Client { first_line, first_column, .. } = self.client;
        let line = arguments["line"].as_u64().unwrap_or(0).saturating_sub(first_line.into());
        let column =
            argument(arguments, "column", Value::as_u64)?.saturating_sub(first_column.into());
        let text = argument(arguments, "text", Value::as_str)?.split('\n').nth(line as usize);
        let typed: Vec<_> = text.unwrap_or_default().encode_utf16().take(column as usize).collect();
        let (typed, scope) = (String::from_utf16_lossy(&typed), scope(arguments, session)?);
        let (bytes, names) = commands::complete(session, &typed, scope);
        let length = typed[typed.len() - bytes..].encode_utf16().count();
        // There is no `start`: the protocol counts it as it does columns, but VS Code and nvim-dap count from 0.
        // Without it, both replace what is before the cursor.
        let target = |label| json!({ "label": label, "length": length });
        Ok(json!({ "targets": names.into_iter().map(target).collect::<Vec<_>>() }))
    }

    fn refer(&mut self, reference: Reference) -> usize {
        self.references.push(reference);
        self.spent + self.references.len()
    }

    fn reference(&self, arguments: &Value) -> Result<Reference, String> {
        let number = argument(arguments, "variablesReference", Value::as_u64)? as usize;
        let known = number.checked_sub(self.spent + 1).and_then(|index| self.references.get(index));
        known.cloned().ok_or("there is no such reference at this stop".into())
    }

    fn rows(&self, arguments: &Value, session: &mut Session) -> Result<Vec<Shown>, String> {
        let Reference { container, scope, .. } = self.reference(arguments)?;
        Ok(session.debugger().list(&container, scope, Page::ALL))
    }

    fn row(&self, arguments: &Value, session: &mut Session) -> Result<Shown, String> {
        let name = argument(arguments, "name", Value::as_str)?;
        let found = self.rows(arguments, session)?.into_iter().find(|it| it.name == name);
        found.ok_or(format!("there is no variable `{name}` there"))
    }

    fn variable(&mut self, mut shown: Shown, scope: Scope) -> Value {
        let (name, expression) = (std::mem::take(&mut shown.name), shown.expression.take());
        let mut variable = self.value("value", shown, scope);
        variable["name"] = name.into();
        if let Some(expression) = expression {
            variable["evaluateName"] = expression.into();
        }
        variable
    }

    /// What variables and the results of expressions have in common.
    fn value(&mut self, field: &str, shown: Shown, scope: Scope) -> Value {
        let refer = |container| self.refer(Reference { container, scope, rows: Page::ALL });
        let mut value =
            json!({ field: shown.text, "variablesReference": shown.inside.map_or(0, refer) });
        if self.client.shows_types && !shown.kind.is_empty() {
            value["type"] = shown.kind.into();
        }
        if let Some(size) = shown.size {
            value["indexedVariables"] = size.indexed.into();
            value["namedVariables"] = size.named.into();
        }
        value
    }
}
