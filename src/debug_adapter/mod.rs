//! `cartwheel dap`: the debugger, for an editor that speaks the Debug Adapter Protocol.
//!
//! This file has the course of a conversation. `stops` has the breakpoints, and `views` all that is asked at a halt.

mod client;
mod inbox;
mod sources;
mod stops;
mod views;
mod wire;

use std::ffi::OsString;
use std::ops::ControlFlow;
use std::{env, mem};

use cartwheel_runtime::debug::Step;
use cartwheel_runtime::session::Session;
use serde_json::{Value, json};

use crate::prompt::commands;
use crate::remote::{Remote, Wake};
use crate::terminal::output::{self, Stream};
use crate::terminal::{Failure, interrupted};
use client::Client;
use inbox::Inbox;
use sources::Sources;
use stops::Stops;
use views::Views;
use wire::{argument, event, respond};

/// Plays a cart with these arguments of `run`.
pub type Launcher = fn(Vec<OsString>, &mut dyn Remote) -> Result<(), Failure>;

struct Adapter {
    inbox: Inbox,
    sources: Sources,
    stops: Stops,
    views: Views,
    /// The request that is answered once the cart has loaded.
    launch: Option<Value>,
    is_configured: bool,
    is_debugging: bool,
    /// Set once the client wants the game to end, and to true if it is leaving too.
    ending: Option<bool>,
    fault: Option<String>,
    /// The number of the halt that the client was last told of, while it believes that the game stands there.
    told_halt: Option<u64>,
    told_reloads: u64,
}

pub fn run(launcher: Launcher) -> Result<(), Failure> {
    output::divert(Some(Box::new(|stream, text| {
        let category = if stream == Stream::Out { "stdout" } else { "stderr" };
        event("output", json!({ "category": category, "output": text }));
    })));
    let mut adapter = Adapter {
        inbox: Inbox::open(),
        sources: Sources::default(),
        stops: Stops::new(),
        views: Views::default(),
        launch: None,
        is_configured: false,
        is_debugging: true,
        ending: None,
        fault: None,
        told_halt: None,
        told_reloads: 0,
    };
    let mut has_played = false;
    while adapter.ending != Some(true) && !interrupted() {
        adapter.take_request(None, true);
        let Some(request) = adapter.launch.clone() else { continue };
        let again = || Err(Failure::command("one adapter plays one game"));
        let played = if has_played {
            again()
        } else {
            arguments_of_run(&request["arguments"]).and_then(|args| launcher(args, &mut adapter))
        };
        let Failure { message, code } = played
            .and(output::flush())
            .err()
            .unwrap_or(Failure { message: String::new(), code: 0 });
        if adapter.launch.take().is_some() {
            respond(&request, Err(message));
            continue;
        }
        has_played = true;
        if !message.is_empty() {
            output::error(&message);
        }
        event("exited", json!({ "exitCode": code }));
        event("terminated", json!({}));
    }
    output::divert(None);
    adapter.fault.map_or(Ok(()), |fault| Err(Failure::command(fault)))
}

fn arguments_of_run(launch: &Value) -> Result<Vec<OsString>, Failure> {
    let program = argument(launch, "program", Value::as_str).map_err(Failure::command)?;
    let words = |list: &Value| {
        list.as_array()?.iter().map(|word| word.as_str().map(OsString::from)).collect()
    };
    let flags: Vec<_> = if launch["args"].is_null() {
        Vec::new()
    } else {
        argument(launch, "args", words).map_err(Failure::command)?
    };
    if let Some(folder) = launch["cwd"].as_str() {
        env::set_current_dir(folder)
            .map_err(|cause| Failure::command(format!("cannot work in {folder}: {cause}")))?;
    }
    Ok(flags.into_iter().chain(["--".into(), program.into()]).collect())
}

/// Whether an `evaluate` is the prompt's command to end the game.
fn is_quit(arguments: &Value) -> bool {
    matches!(arguments["context"].as_str(), Some("repl") | None)
        && arguments["expression"].as_str().is_some_and(commands::is_quit)
}

impl Adapter {
    /// False if there was none.
    fn take_request(&mut self, mut session: Option<&mut Session>, waits: bool) -> bool {
        let request = match self.inbox.next(waits) {
            None => return false,
            Some(Ok(request)) => request,
            Some(Err(fault)) => {
                self.fault = Some(fault);
                self.ending = Some(true);
                return true;
            }
        };
        let command = request["command"].as_str().unwrap_or_default();
        if command == "launch" && session.is_none() {
            self.launch = Some(request);
            return true;
        }
        let answer = self.answer(command, &request["arguments"], session.as_deref_mut());
        if command != "disconnect" || !request["seq"].is_null() {
            respond(&request, answer);
        }
        if command == "initialize" {
            event("initialized", json!({}));
        }
        session.into_iter().for_each(|session| self.tell_news(session));
        true
    }

    fn answer(
        &mut self,
        command: &str,
        arguments: &Value,
        session: Option<&mut Session>,
    ) -> Result<Value, String> {
        match command {
            "" => return Err("a request is a JSON object with a `command`".into()),
            "initialize" => {
                let client = Client::new(arguments);
                self.sources.client = client;
                self.views.client = client;
                return Ok(capabilities());
            }
            "configurationDone" => self.is_configured = true,
            "disconnect" | "terminate" => self.ending = Some(command == "disconnect"),
            "evaluate" if is_quit(arguments) => {
                self.ending = Some(false);
                return Ok(json!({ "result": "", "variablesReference": 0 }));
            }
            "threads" => return Ok(json!({ "threads": [{ "id": 1, "name": "cart" }] })),
            "source" => return self.sources.text(arguments),
            "setBreakpoints" | "setExceptionBreakpoints" | "setDataBreakpoints" => {
                let answer =
                    self.stops.set(command, arguments, &self.sources, &self.views.watchable)?;
                session.into_iter().for_each(|session| self.arm(session));
                return Ok(answer);
            }
            _ => return self.answer_in_game(command, arguments, session),
        }
        Ok(json!({}))
    }

    fn answer_in_game(
        &mut self,
        command: &str,
        arguments: &Value,
        session: Option<&mut Session>,
    ) -> Result<Value, String> {
        let session =
            session.ok_or(format!("`{command}` cannot be answered, as no game is running"))?;
        let step = match command {
            "launch" => return Err("a game is running already".into()),
            "pause" if !self.is_debugging => {
                return Err("the game was started without debugging".into());
            }
            "pause" => {
                session.debugger().pause();
                return Ok(json!({}));
            }
            "continue" => Step::Continue,
            "next" => Step::Over,
            "stepIn" => Step::In,
            "stepOut" => Step::Out,
            "stepBack" => Step::Back,
            "reverseContinue" => Step::ContinueBack,
            _ => return self.views.answer(command, arguments, session, &mut self.sources),
        };
        session.debugger().go(step)?;
        self.told_halt = None;
        Ok(json!({ "allThreadsContinued": true }))
    }

    fn arm(&self, session: &mut Session) {
        if self.is_debugging {
            session.debugger().set_breakpoints(self.stops.breakpoints.clone());
        }
    }

    fn tell_news(&mut self, session: &mut Session) {
        session.take_output().into_iter().for_each(output::event);
        if mem::replace(&mut self.told_reloads, session.reloads()) != session.reloads() {
            self.stops.moved(&self.sources).into_iter().for_each(|body| event("breakpoint", body));
        }
        let halt = session.halt();
        if mem::replace(&mut self.told_halt, halt.map(|halt| halt.number)) == self.told_halt {
            return;
        }
        self.views.forget();
        match halt {
            Some(halt) => event("stopped", self.stops.stopped(halt)),
            None => event("continued", json!({ "threadId": 1, "allThreadsContinued": true })),
        }
    }
}

impl Remote for Adapter {
    fn attach(&mut self, session: &mut Session, wake: Wake) {
        let launch = self.launch.take().unwrap_or_default();
        respond(&launch, Ok(json!({})));
        self.is_debugging = launch["arguments"]["noDebug"] != true;
        self.inbox.connect(wake, session.console().interrupter());
        self.arm(session);
        while !self.is_configured && self.ending.is_none() {
            self.take_request(Some(session), true);
        }
        // nvim-dap asks for the threads only once it has heard of one, and cannot pause until then.
        event("thread", json!({ "reason": "started", "threadId": 1 }));
        if launch["arguments"]["stopOnEntry"] == true {
            session.debugger().pause();
        }
    }

    fn serve(&mut self, session: &mut Session) -> ControlFlow<()> {
        self.tell_news(session);
        while self.ending.is_none() && self.take_request(Some(session), false) {}
        self.ending.map_or(ControlFlow::Continue(()), |_| ControlFlow::Break(()))
    }
}

fn capabilities() -> Value {
    let supported = "ConfigurationDoneRequest ConditionalBreakpoints HitConditionalBreakpoints LogPoints DataBreakpoints \
                     StepBack SetVariable EvaluateForHovers CompletionsRequest ExceptionInfoRequest TerminateRequest \
                     DelayedStackTraceLoading ClipboardContext SetExpression";
    let mut all: Value =
        supported.split(' ').map(|name| (format!("supports{name}"), true)).collect();
    all["exceptionBreakpointFilters"] =
        json!([{ "filter": "errors", "label": "Errors that end the game", "default": true }]);
    all["completionTriggerCharacters"] = json!([".", ":"]);
    all
}
