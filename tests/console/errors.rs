//! An error says what, where and when.

use cartwheel_machine::Input;
use cartwheel_runtime::{ErrorKind, Event};

use super::{boot, cart, first_error, play};

#[test]
fn a_runtime_error_shows_its_line_its_callers_and_its_frame() {
    let error = first_error(
        "local function hit(enemy)\n  enemy.hp = 0\nend\nfunction TIC()\n  if time() > 20 then hit() end\nend",
    );
    let report = "game.lua:2: attempt to index a nil value (local 'enemy')
    2 | enemy.hp = 0
    at game.lua:2: in function 'hit'
    at game.lua:5: in function 'TIC'
    in frame 3";
    assert_eq!((error.kind, error.to_string().as_str()), (ErrorKind::Runtime, report));
}

#[test]
fn every_kind_of_failure_has_a_line() {
    for (code, kind, message) in [
        ("\nx = = 1", ErrorKind::Syntax, "unexpected symbol"),
        ("\nerror({})", ErrorKind::Runtime, "a table value"),
        (
            "\nerror(setmetatable({}, { __tostring = function() return 'custom' end }))",
            ErrorKind::Runtime,
            "custom",
        ),
        ("\nerror('bare', 0)", ErrorKind::Runtime, "bare"),
        (
            "local step = coroutine.wrap(function()\nerror('inner') end)\nstep()",
            ErrorKind::Runtime,
            "inner",
        ),
        ("\nlocal function f() return f() + 1 end f()", ErrorKind::Runtime, "stack overflow"),
        ("\nlocal s = ('x'):rep(1 << 30)", ErrorKind::HeapLimit, "at its limit of"),
    ] {
        let error = first_error(code);
        assert_eq!(
            (error.kind, error.location.as_ref().map(|at| at.line)),
            (kind, Some(2)),
            "{error}"
        );
        assert!(error.message.contains(message) && error.traceback.len() < 5, "{error}");
    }
}

#[test]
fn a_report_cannot_steer_a_terminal() {
    assert_eq!(first_error("error('\\27[2J')").headline(), "game.lua:1: \\x1b[2J");
}

#[test]
fn a_failed_frame_leaves_the_last_picture() {
    let mut console = boot(&cart(
        "function TIC() cls(time()) end function BDR(row) assert(time() == 0 or row < 70) end",
    ));
    play(&mut console, 1);
    let first = console.picture().clone();
    assert!(console.tick(&Input::default()).is_err());
    assert_eq!((console.frame(), console.picture()), (1, &first));
}

#[test]
fn missing_art_and_a_failing_remap_are_each_warned_of_once() {
    let mut console =
        boot(&cart("function TIC() map(0, 0, 2, 2, 0, 0, 0, 1, function() error('oops') end) end"));
    (0..3).for_each(|_| console.tick(&Input::default()).unwrap());
    let [Event::Warning(remap), Event::Warning(art)] = &console.take_events()[..] else {
        panic!("want two warnings")
    };
    assert!(remap.starts_with("game.lua:1: oops") && art.contains("-- tiles: FILE"));
}
