//! Reads any bytes as a random cart and what is done to it, and plays that compiled and not. The fuzz target
//! `compiled` includes this file too.
//!
//! The first byte chooses the grammar and the kind of console, and the second the number of steps. Each step then has
//! bytes of its own, and the rest are the program's choices. So a changed step leaves the program as it was.

use std::fmt;

use cartwheel_machine::Input;
use cartwheel_runtime::watchdog::Services;
use cartwheel_runtime::{Cart, Compilation, Console, Event, Options};
use mlua::{Function, Lua};

const GENERATE: &str = include_str!("../../../crates/runtime/src/lua/oracle/generate.lua");
const RANDOM: &str = include_str!("../../../crates/runtime/src/lua/oracle/random.lua");
const STAGE: &str = include_str!("../../../crates/runtime/src/lua/oracle/stage.lua");
const CART: &str = include_str!("cart.lua");

/// A cart that collects garbage is no longer compiled. Nor is one that sets a hook, as Lua keeps those in a weak table.
const PRELUDE: &str = "local function collectgarbage() end function debug.sethook() end";

const MOST_STEPS: usize = 8;
const STEP_SIZE: usize = 24;

enum Step {
    Frame,
    /// To the state before the step of this number.
    Restore(usize),
    /// To this program.
    Edit(String),
}

pub struct RandomPlay {
    program: String,
    is_reloadable: bool,
    steps: Vec<Step>,
}

/// The generator's dice. Once the bytes have run out it takes every first choice, which is a short one.
fn roll(lua: &Lua, bytes: &[u8]) -> Function {
    let mut bytes = Vec::from(bytes).into_iter();
    let roll = move |_: &Lua, count: usize| {
        let digits = bytes.by_ref().take(if count > 256 { 2 } else { 1 });
        Ok(digits.fold(0, |number, byte| number << 8 | usize::from(byte)) % count + 1)
    };
    lua.create_function_mut(roll).unwrap()
}

/// The program comes first, so that errors name its own lines.
fn cart_of(program: &str) -> Cart {
    let code = format!(
        "{PRELUDE} local function program(_ENV) return function(...) {program}\nend end
         local stage = (function(...) {STAGE} end)((function() {RANDOM} end)())
         ;(function(...) {CART} end)(stage, program)"
    );
    Cart::from_bytes("random.lua", code.as_bytes()).unwrap()
}

impl RandomPlay {
    pub fn new(bytes: &[u8]) -> Self {
        let mut head = [0; 2 + MOST_STEPS * STEP_SIZE];
        let (start, choices) = bytes.split_at(bytes.len().min(head.len()));
        head[..start.len()].copy_from_slice(start);
        let (is_tight, is_reloadable) = (head[0] & 1 == 0, head[0] & 2 != 0);

        let lua = Lua::new();
        let generate: Function = lua.load(GENERATE).set_name("=generate").eval().unwrap();
        let (program, edit): (String, Function) =
            generate.call((roll(&lua, choices), is_tight)).unwrap();

        let mut steps = vec![Step::Frame];
        for step in head[2..].chunks(STEP_SIZE).take(1 + usize::from(head[1]) % MOST_STEPS) {
            match step[0] % 4 {
                1 => steps.push(Step::Restore(usize::from(step[1]) % steps.len())),
                2 | 3 if is_reloadable => {
                    steps.push(Step::Edit(edit.call(roll(&lua, &step[1..])).unwrap()));
                }
                _ => {}
            }
            steps.push(Step::Frame);
        }
        Self { program, is_reloadable, steps }
    }

    /// What each step shows: a frame's traces and error, or an edit's report.
    fn transcript(&self, compilation: Compilation) -> Vec<String> {
        let mut options = Options { reloadable: self.is_reloadable, ..Options::default() };
        options.limits.compilation = compilation;
        let mut console = Console::new(&cart_of(&self.program), options, Services::default());
        let mut snapshots = Vec::new();
        let take_step = |step: &Step| {
            snapshots.push(console.snapshot());
            match step {
                Step::Frame => {
                    let mut seen = format!("frame: {:?}\n", console.tick(&Input::default()));
                    for event in console.take_events() {
                        if let Event::Trace(message) = event {
                            seen += &String::from_utf8_lossy(&message);
                        }
                    }
                    assert!(!console.watches_collector(), "the cart is no longer compiled");
                    seen
                }
                Step::Restore(number) => {
                    console.restore(&snapshots[*number]);
                    format!("restored frame {}", console.frame())
                }
                Step::Edit(program) => match console.reload(&cart_of(program)) {
                    Ok(report) => format!("reloaded: {report} {:?}", report.notes),
                    Err(error) => format!("not reloaded: {error}"),
                },
            }
        };
        self.steps.iter().map(take_step).collect()
    }

    /// Gives the interpreter's transcript, or else where a compiled play departs from it.
    pub fn compare(&self) -> Result<Vec<String>, String> {
        let interpreted = self.transcript(Compilation::Off);
        for compilation in [Compilation::Hot, Compilation::Always] {
            let compiled = self.transcript(compilation);
            let mut pairs = interpreted.iter().zip(&compiled).enumerate();
            if let Some((step, (want, got))) = pairs.find(|(_, (want, got))| want != got) {
                let same = want.lines().zip(got.lines()).take_while(|(a, b)| a == b).count();
                let [want, got] = [want, got].map(|text| {
                    Vec::from_iter(text.lines().skip(same.saturating_sub(3)).take(6)).join("\n")
                });
                return Err(format!(
                    "step {step} differs after {same} lines\nOff:\n{want}\n{compilation:?}:\n{got}"
                ));
            }
        }
        Ok(interpreted)
    }
}

impl fmt::Debug for RandomPlay {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        writeln!(out, "{}\n-- reloadable: {}", self.program, self.is_reloadable)?;
        let mut last = &self.program;
        for (number, step) in self.steps.iter().enumerate() {
            write!(out, "-- step {number}: ")?;
            match step {
                Step::Frame => writeln!(out, "a frame")?,
                Step::Restore(to) => writeln!(out, "back to before step {to}")?,
                Step::Edit(program) => {
                    let is_same = |(old, new): &(&str, &str)| old == new;
                    let start = last.lines().zip(program.lines()).take_while(is_same).count();
                    let [old, new] =
                        [last, program].map(|it| Vec::from_iter(it.lines().skip(start)));
                    let ends = old.iter().copied().rev().zip(new.iter().copied().rev());
                    let end = ends.take_while(is_same).count();
                    let (count, lines) = (old.len() - end, new[..new.len() - end].join("\n"));
                    writeln!(out, "an edit of {count} lines from line {} to\n{lines}", start + 1)?;
                    last = program;
                }
            }
        }
        Ok(())
    }
}
