//! Looking never changes a frame: the conformance cases under the debugger, the profiler and coverage.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use cartwheel_machine::Input;
use cartwheel_runtime::debug::{Breakpoints, Cause, Step, Trigger};
use cartwheel_runtime::inspect::{Page, Scope};
use cartwheel_runtime::lua::show::Style;
use cartwheel_runtime::session::SessionSettings;
use cartwheel_runtime::{Cart, Coverage, Event, Options};

use super::conformance::cases_in;
use crate::host;

/// Stops, looks and steps each way in the first frames, and has a condition on some lines.
fn check(case: &Path, conditions: u32) {
    let beside = |extension| Some(case.with_extension(extension)).filter(|path| path.exists());
    let path = ["lua", "tic", "png"].into_iter().find_map(beside).unwrap();
    let (mut options, mut settings) = (Options::default(), SessionSettings::default());
    (options.coverage, options.limits.timeout) = (Some(Coverage::default()), None);
    settings.tape = beside("tape").map(|path| Arc::new(host::load_tape(path).unwrap()));
    (settings.history, settings.profiles) = (Some(64 << 20), true);
    let mut session = host::session(&host::load(&path).unwrap(), options, settings).unwrap();

    let mut breakpoints = Breakpoints::new(str::to_owned);
    let mut never = Trigger::default();
    never.condition = Some("time == nil".into());
    let lines = (1..=conditions).map(|n| (n * 7, never.clone())).collect();
    breakpoints.set_lines(path.to_str().unwrap(), &fs::read(&path).unwrap(), lines);
    session.debugger().set_breakpoints(breakpoints);

    let wanted = fs::read_to_string(case).unwrap();
    let mut traced = Vec::new();
    for (want, frame) in wanted.lines().zip(1..) {
        let mut steps = [Step::In, Step::Over, Step::In, Step::Back, Step::Continue].into_iter();
        if frame < 4 {
            session.debugger().pause();
        }
        while session.console().frame() < frame {
            session.step(Input::default()).unwrap();
            let Some(halt) = session.halt() else { continue };
            assert!(!matches!(halt.cause, Cause::Breakpoint(..)), "{case:?}: {:?}", halt.cause);
            let locals = halt.stack[0].locals.clone();
            session.debugger().list(&locals, Scope::Call(0), Page::ALL);
            let _ = session.debugger().evaluate(
                "cls(math.random(9)), {}, tostring(print), trace(1)",
                Scope::Call(0),
                Style::LINE,
            );
            // Going back over a line that traces would trace it again.
            let step = steps.next().filter(|step| *step != Step::Back || beside("trace").is_none());
            session.debugger().go(step.unwrap_or(Step::Continue)).unwrap();
            while session.halt().is_some() {
                session.debugger().go(Step::Continue).unwrap();
            }
        }
        assert_eq!(session.console().digest_line(), want, "{case:?}");
        for event in session.take_events() {
            if let Event::Trace(message) = event {
                traced.extend(message.into_iter().chain([b'\n']));
            }
        }
    }
    if let Some(want) = beside("trace").filter(|_| beside("error").is_none()) {
        assert_eq!(
            traced.escape_ascii().to_string(),
            fs::read(want).unwrap().escape_ascii().to_string(),
            "{case:?}"
        );
    }
}

#[test]
fn every_conformance_case_keeps_its_digests_and_traces() {
    let folders = ["graphics", "machine", "input", "formats", "sound"];
    let cases: Vec<_> =
        folders.iter().flat_map(|it| cases_in(&format!("tests/conformance/{it}"))).collect();
    assert_eq!(cases.len(), 134);
    // A condition on a line that runs for every pixel is slow, so `.ci/native` has most of them.
    let every = std::env::var("CARTWHEEL_CONDITIONS_EVERY").map_or(16, |it| it.parse().unwrap());
    for (number, case) in cases.iter().enumerate() {
        check(case, if number % every == 0 { 5 } else { 0 });
    }
}

#[test]
#[ignore = "needs CARTWHEEL_CASES, a folder of other carts that is laid out like those of tests/conformance"]
fn other_carts_keep_their_digests() {
    let cases = cases_in(&std::env::var("CARTWHEEL_CASES").unwrap());
    assert!(!cases.is_empty());
    cases.iter().for_each(|case| check(case, 0));
}

/// What the cart traces in 50 frames: plainly, and with a condition on line 3 and a watch.
fn plain_and_looked_at(code: &[u8], condition: &str) -> [String; 2] {
    [false, true].map(|is_looked_at| {
        let settings = SessionSettings { history: Some(64 << 20), ..SessionSettings::default() };
        let cart = Cart::from_bytes("a.lua", code).unwrap();
        let mut session = host::session(&cart, Options::default(), settings).unwrap();
        if is_looked_at {
            let (mut breakpoints, mut trigger) =
                (Breakpoints::new(str::to_owned), Trigger::default());
            trigger.condition = Some(condition.into());
            breakpoints.set_lines("a.lua", code, vec![(3, trigger)]);
            session.debugger().set_breakpoints(breakpoints);
            session.debugger().watch(Some("{1, 2} and 'a' .. 1")).unwrap();
        }
        (0..50).for_each(|_| _ = session.advance(&mut |_| Input::default()));
        format!("{:?}", session.take_events())
    })
}

#[test]
fn a_cart_that_watches_the_collector_sees_nothing_of_a_condition_or_a_watch() {
    let code = b"function TIC()\n local t = {}\n trace(collectgarbage('count'))\nend";
    let [plain, looked_at] = plain_and_looked_at(code, "t == {}");
    assert_eq!(looked_at, plain);
}

#[test]
fn a_condition_does_not_move_the_clock_of_a_cart_that_waits_on_it() {
    let code = b"function TIC() local began, turns = time(), 0
        while time() - began < 2 do for _ = 1, 1000 do end
          turns = turns + 1
        end trace(turns) end";
    let [plain, looked_at] = plain_and_looked_at(code, "turns < 0");
    assert_eq!(looked_at, plain);
}
