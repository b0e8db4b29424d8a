//! The client's breakpoints, and telling it why the game has stopped.

use std::collections::HashMap;

use cartwheel_runtime::debug::{Breakpoints, Cause, Halt, Trigger};
use cartwheel_runtime::inspect::{Variable, check_expression};
use serde_json::{Value, json};

use super::sources::{Sources, read, real_name};
use super::wire::argument;

pub struct Stops {
    pub breakpoints: Breakpoints,
    last_id: u64,
    /// For each file, and for data, the breakpoints as the client last sent them, with their ids.
    sent: HashMap<String, Vec<(Value, u64)>>,
    /// By id: the line that the client believes each to be on, and the name of each watched variable.
    lines: HashMap<u64, Option<u32>>,
    names: HashMap<u64, String>,
}

impl Stops {
    pub fn new() -> Self {
        Self {
            breakpoints: Breakpoints::new(real_name),
            last_id: 0,
            sent: HashMap::new(),
            lines: HashMap::new(),
            names: HashMap::new(),
        }
    }

    /// A data breakpoint's `dataId` is a place in `watchable`.
    pub fn set(
        &mut self,
        command: &str,
        arguments: &Value,
        sources: &Sources,
        watchable: &[(String, Variable)],
    ) -> Result<Value, String> {
        if command == "setExceptionBreakpoints" {
            self.breakpoints.stops_on_errors =
                argument(arguments, "filters", Value::as_array)?.iter().any(|it| it == "errors");
            return Ok(json!({}));
        }
        // Old clients send bare lines.
        let bare = || {
            arguments["lines"]
                .as_array()
                .map(|lines| lines.iter().map(|line| json!({ "line": line })).collect())
        };
        let wanted = arguments["breakpoints"].as_array().cloned().or_else(bare).unwrap_or_default();
        let ids = self.ids(&arguments["source"], &wanted);
        let triggers: Vec<_> = wanted.iter().zip(ids).map(|(it, id)| trigger(it, id)).collect();
        let answers = match command {
            "setDataBreakpoints" => self.set_data(&wanted, triggers, watchable),
            _ => self.set_lines(&arguments["source"], &wanted, triggers, sources)?,
        };
        let answer = |(answer, wanted): (Result<_, String>, &Value)| {
            answer.unwrap_or_else(|why| {
                let mut refusal = json!({ "verified": false, "reason": "failed", "message": why });
                // nvim-dap finds the breakpoint to mark by its line.
                if wanted["line"].is_u64() {
                    refusal["line"] = wanted["line"].clone();
                }
                refusal
            })
        };
        Ok(
            json!({ "breakpoints": answers.into_iter().zip(&wanted).map(answer).collect::<Vec<_>>() }),
        )
    }

    /// A client sends all of a file's breakpoints whenever one changes. The others keep their ids, and so the hits
    /// that they have counted.
    fn ids(&mut self, source: &Value, wanted: &[Value]) -> Vec<u64> {
        let sent = self.sent.entry(format!("{} {}", source["path"], source["name"])).or_default();
        let mut before = std::mem::take(sent);
        for breakpoint in wanted {
            let id = match before.iter().position(|(known, _)| known == breakpoint) {
                Some(index) => before.swap_remove(index).1,
                None => {
                    self.last_id += 1;
                    self.last_id
                }
            };
            sent.push((breakpoint.clone(), id));
        }
        sent.iter().map(|(_, id)| *id).collect()
    }

    fn set_lines(
        &mut self,
        source: &Value,
        wanted: &[Value],
        triggers: Vec<Result<Trigger, String>>,
        sources: &Sources,
    ) -> Result<Vec<Result<Value, String>>, String> {
        let (file, text) = match sources.open(source) {
            Ok(opened) => opened,
            // Editors send the breakpoints of every file that has any. One that has gone may still be running.
            Err(why) => {
                let Some(path) = source["path"].as_str() else { return Err(why) };
                self.breakpoints.set_lines(&sources.client.file(path), b"", Vec::new());
                return Ok(vec![Err(why); wanted.len()]);
            }
        };
        let line = |wanted| argument(wanted, "line", |line| u32::try_from(line.as_u64()?).ok());
        let pair = |(wanted, trigger): (_, Result<_, _>)| {
            Ok((sources.client.lua_line(line(wanted)?), trigger?))
        };
        let pairs: Vec<Result<_, String>> = wanted.iter().zip(triggers).map(pair).collect();
        let mut placed = self
            .breakpoints
            .set_lines(&file, &text, pairs.iter().flatten().cloned().collect())
            .into_iter();
        let answer = |pair: Result<(_, Trigger), String>| {
            let id = pair?.1.id;
            let line =
                placed.next().flatten().ok_or("there is no code on this line or after it")?;
            self.lines.insert(id, Some(line));
            Ok(
                json!({ "id": id, "verified": true, "line": sources.client.line(line), "source": source }),
            )
        };
        Ok(pairs.into_iter().map(answer).collect())
    }

    fn set_data(
        &mut self,
        wanted: &[Value],
        triggers: Vec<Result<Trigger, String>>,
        watchable: &[(String, Variable)],
    ) -> Vec<Result<Value, String>> {
        self.breakpoints.data.clear();
        let answer = |(wanted, trigger): (&Value, Result<Trigger, String>)| {
            if wanted["accessType"].as_str().is_some_and(|access| access != "write") {
                return Err("only a change can be stopped at, and not a reading".into());
            }
            let index = argument(wanted, "dataId", |id| id.as_str()?.parse::<usize>().ok())?;
            let ((name, variable), trigger) =
                (watchable.get(index).ok_or("that variable is of another session")?, trigger?);
            let id = trigger.id;
            self.names.insert(id, name.clone());
            self.breakpoints.data.push((variable.clone(), trigger));
            Ok(json!({ "id": id, "verified": true }))
        };
        wanted.iter().zip(triggers).map(answer).collect()
    }

    /// An event for each breakpoint whose line a save has moved or deleted.
    pub fn moved(&mut self, sources: &Sources) -> Vec<Value> {
        let mut moved = self.breakpoints.lines_now(read);
        moved.retain(|(id, line)| self.lines.insert(*id, *line) != Some(*line));
        let breakpoint = |(id, line): (u64, Option<u32>)| match line {
            Some(line) => {
                json!({ "id": id, "verified": true, "line": sources.client.line(line) })
            }
            None => json!({ "id": id, "verified": false, "message": "its line has been deleted" }),
        };
        moved
            .into_iter()
            .map(|it| json!({ "reason": "changed", "breakpoint": breakpoint(it) }))
            .collect()
    }

    /// The body of a `stopped` event.
    pub fn stopped(&self, halt: &Halt) -> Value {
        let (reason, hit, text) = match &halt.cause {
            Cause::Start => ("entry", None, None),
            Cause::Pause => ("pause", None, None),
            Cause::Reload => ("step", None, Some("the frame has begun again".into())),
            Cause::Breakpoint(id, why) => (
                "breakpoint",
                Some(id),
                why.as_ref().map(|why| format!("the condition fails: {why}")),
            ),
            Cause::Change(id, old, new) => {
                let name = self.names.get(id).map_or("it", |name| name);
                ("data breakpoint", Some(id), Some(format!("{name} changes from {old} to {new}")))
            }
            Cause::Error(error) => ("exception", None, Some(error.message.clone())),
            _ => ("step", None, None),
        };
        let description = format!("Frame {}: {}", halt.frame, text.as_deref().unwrap_or(reason));
        let mut body = json!({ "reason": reason, "description": description, "threadId": 1, "allThreadsStopped": true });
        text.into_iter().for_each(|text| body["text"] = text.into());
        hit.into_iter().for_each(|id| body["hitBreakpointIds"] = json!([id]));
        body
    }
}

fn trigger(wanted: &Value, id: u64) -> Result<Trigger, String> {
    let text = |name| wanted[name].as_str().filter(|text| !text.trim().is_empty());
    let mut trigger = Trigger::default();
    trigger.id = id;
    trigger.log = text("logMessage").map(String::from);
    trigger.condition =
        text("condition").map(|text| check_expression(text).map(|()| text.into())).transpose()?;
    text("hitCondition").map_or(Ok(()), |rule| trigger.set_hits(rule))?;
    Ok(trigger)
}
