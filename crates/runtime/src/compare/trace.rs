//! What one version does in one frame: its lines, its console calls, and its uses of some variables.

use std::ops::Range;

use cartwheel_machine::Picture;
use cartwheel_machine::gfx::{self, HEIGHT, WIDTH};
use cartwheel_machine::machine::{Effect, Machine};
use cartwheel_machine::ram::Ram;
use rustc_hash::FxHashMap;

use super::state::Slot;
use super::{Drawing, Run};
use crate::Inspector;
use crate::abi::FIRST_CONSTANT;
use crate::debug::{ConsoleCall, Stack};
use crate::inspect::{Key, serial};
use crate::lua::Place;
use crate::lua::instruction::Opcode;
use crate::lua::layout::{LuaClosure, Serial, TValue, tag, upvalues};
use crate::lua::probe::{Mark, Observer, Traps};
use crate::lua::show::Style;
use crate::lua::stack::{Call, calls_in};

/// Past so many, a frame's lines, calls and writes are no longer kept.
const MOST_LINES: usize = 1_000_000;
const MOST_CALLS: usize = 200_000;
const MOST_WRITES: usize = 100_000;
/// The functions of Lua's library that change the table which is their first argument.
const MUTATORS: [&str; 5] = ["insert", "remove", "move", "sort", "rawset"];

/// Something that happened, and how many instructions into the frame.
pub struct At<T> {
    pub position: u64,
    pub what: T,
}

pub struct Write {
    /// The value, or the name of the library's function that may have changed it.
    pub value: String,
    pub stack: Stack,
    pub is_by_top_level: bool,
}

#[derive(Default)]
pub struct Trace {
    follows_code: bool,
    position: u64,
    /// For each container and key, which of the followed variables it is.
    followed: FxHashMap<Serial, FxHashMap<Option<Key>, usize>>,
    pub lines: Vec<At<Place>>,
    /// Each with the followed variable that it reads.
    pub reads: Vec<At<(usize, Place)>>,
    /// For each followed variable.
    pub writes: Vec<Vec<At<Write>>>,
    write_count: usize,
    pub calls: Vec<At<(Effect, ConsoleCall)>>,
    /// For each pixel of each bank, the last call that wrote it.
    writers: [Vec<Option<u32>>; 2],
    /// For each pixel of the screen, the call that shows in it.
    pub shown: Vec<Option<u32>>,
}

impl Trace {
    /// A trace of the console calls alone.
    pub fn of_drawing() -> Self {
        let no_writers = vec![None; WIDTH * HEIGHT];
        Self {
            writers: [no_writers.clone(), no_writers.clone()],
            shown: no_writers,
            ..Self::default()
        }
    }

    pub fn of_everything<'a>(variables: impl Iterator<Item = &'a Slot>) -> Self {
        let mut trace = Self { follows_code: true, ..Self::of_drawing() };
        for (index, Slot { container, key }) in variables.enumerate() {
            trace.followed.entry(*container).or_default().insert(key.clone(), index);
            trace.writes.push(Vec::new());
        }
        trace
    }

    /// Plays the run's next frame.
    pub fn follow(self, run: &mut Run) -> Self {
        let traps = if self.follows_code {
            Traps::on_every(Mark::Instruction)
        } else {
            Traps::on_every_line()
        };
        run.play_observed(self, Some(traps))
    }

    pub fn drawing(&self, picture: &Picture) -> Drawing {
        let mut pixels = vec![Vec::new(); self.calls.len()];
        for (pixel, call) in self.shown.iter().enumerate() {
            if let Some(call) = call {
                pixels[*call as usize].push(pixel);
            }
        }
        let calls = self.calls.iter().zip(pixels).filter(|(_, pixels)| !pixels.is_empty());
        Drawing {
            picture: picture.clone(),
            calls: calls.map(|(call, pixels)| (call.what.1.clone(), pixels)).collect(),
        }
    }

    fn followed_field(&self, table: TValue, key: impl FnOnce() -> TValue) -> Option<usize> {
        self.followed.get(&serial(&table)?)?.get(&Some(Key::of(&key()))).copied()
    }

    fn note_read(&mut self, game: Inspector, call: &Call, variable: Option<usize>) {
        if let Some(variable) = variable
            && self.reads.len() < MOST_LINES
            && let Some(place) = game.place_of(call)
        {
            self.reads.push(At { position: self.position, what: (variable, place) });
        }
    }

    fn note_write(&mut self, game: Inspector, variable: usize, value: String) {
        self.write_count += 1;
        if self.write_count <= MOST_WRITES {
            let is_by_top_level =
                game.calls().any(|call| call.code().is_some_and(|code| code.first_line == 0));
            let what = Write { value, stack: Stack::of(game), is_by_top_level };
            self.writes[variable].push(At { position: self.position, what });
        }
    }

    /// Notes what the instruction that is about to run does with the followed variables.
    ///
    /// # Safety
    /// `call` is of a Lua function, and at a trap.
    unsafe fn follow_instruction(&mut self, game: Inspector, call: &Call) {
        let Some(code) = call.code() else { return };
        let (opcode, [a, b, c]) = code.instructions()[call.pc()].fields();
        // SAFETY: each operand is read as its opcode says.
        unsafe {
            let operand = |n: usize| match n.checked_sub(FIRST_CONSTANT) {
                Some(constant) => *code.constants.add(constant),
                None => call.register(n),
            };
            let cell = |n: usize| &*upvalues(call.function().pointer::<LuaClosure>())[n];
            let followed_upvalue = |n| self.followed.get(&cell(n).serial)?.get(&None).copied();
            let (read, written) = match opcode {
                Opcode::GetUpvalue => (followed_upvalue(b), None),
                Opcode::GetFromUpvalue => {
                    (self.followed_field(*cell(b).value, || operand(c)), None)
                }
                Opcode::Get | Opcode::GetMethod => {
                    (self.followed_field(operand(b), || operand(c)), None)
                }
                Opcode::SetUpvalue => (None, followed_upvalue(b).map(|it| (it, operand(a)))),
                Opcode::SetInUpvalue => (
                    None,
                    self.followed_field(*cell(a).value, || operand(b)).map(|it| (it, operand(c))),
                ),
                Opcode::Set => (
                    None,
                    self.followed_field(operand(a), || operand(b)).map(|it| (it, operand(c))),
                ),
                Opcode::SetList => return self.follow_list(game, call, [a, b, c]),
                _ => return,
            };
            self.note_read(game, call, read);
            if let Some((variable, value)) = written {
                self.note_write(
                    game,
                    variable,
                    game.glimpse(&value, Style { depth: 0, ..Style::GLANCE }),
                );
            }
        }
    }

    /// A constructor stores `count` items, from the registers after that of its table. With 0, a call gives them.
    unsafe fn follow_list(
        &mut self,
        game: Inspector,
        call: &Call,
        [table, count, batch]: [usize; 3],
    ) {
        // SAFETY: those are registers of the call.
        unsafe {
            let first = batch.saturating_sub(1) * crate::abi::LIST_BATCH;
            for n in 1..=count {
                let key = || TValue::integer((first + n) as i64);
                if let Some(variable) = self.followed_field(call.register(table), key) {
                    let value = game
                        .glimpse(&call.register(table + n), Style { depth: 0, ..Style::GLANCE });
                    self.note_write(game, variable, value);
                }
            }
        }
    }

    /// `table.insert` and its kin count as writing every followed entry of their table, and `ipairs` as reading them.
    unsafe fn follow_library_call(&mut self, game: Inspector, call: &Call) {
        let Some(code) = call.code() else { return };
        let (opcode, [a, arguments, _]) = code.instructions()[call.pc()].fields();
        if !matches!(opcode, Opcode::Call | Opcode::TailCall) || arguments <= 1 {
            return;
        }
        // SAFETY: the function and its arguments are in these registers. An operand over 1 says that there are some.
        let (function, table) = unsafe { (call.register(a), call.register(a + 1)) };
        let followed = serial(&table)
            .filter(|_| function.tag == tag::BUILTIN)
            .and_then(|it| self.followed.get(&it));
        let Some(variables) = followed.map(|keys| Vec::from_iter(keys.values().copied())) else {
            return;
        };
        match MUTATORS.into_iter().find(|name| game.is_library_function(&function, name)) {
            Some(name) => {
                for variable in variables {
                    self.note_write(game, variable, name.into());
                }
            }
            None => self.note_read(game, call, variables.into_iter().min()),
        }
    }
}

impl Observer for Trace {
    fn at_trap(&mut self, game: Inspector, mark: Mark) -> bool {
        // SAFETY: the state stands still.
        let call = unsafe { calls_in(game.lua) }.next().filter(|_| self.follows_code);
        let Some(call) = call else { return false };
        self.position += 1;
        if mark >= Mark::Line
            && self.lines.len() < MOST_LINES
            && let Some(place) = game.place_of(&call)
        {
            self.lines.push(At { position: self.position, what: place });
        }
        if !self.followed.is_empty() {
            // SAFETY: only a Lua function has traps.
            unsafe {
                self.follow_instruction(game, &call);
                self.follow_library_call(game, &call);
            }
        }
        false
    }

    fn at_effect(
        &mut self,
        game: Inspector,
        effect: Effect,
        arguments: &[TValue],
        work: &mut dyn FnMut(&mut Machine),
    ) {
        let machine = &mut game.host().machine;
        let bank = usize::from(machine.ram.overlay_selected);
        let index = (self.calls.len() < MOST_CALLS).then_some(self.calls.len() as u32);
        for pixel in machine.pixels_written_by(effect, work) {
            self.writers[bank][pixel] = index;
        }
        if index.is_some() {
            self.calls.push(At {
                position: self.position,
                what: (effect, ConsoleCall::of(game, arguments)),
            });
        }
    }

    fn at_rows(&mut self, ram: &Ram, rows: Range<usize>) {
        for y in rows.filter_map(|row| row.checked_sub(Picture::BORDER_Y)).filter(|&y| y < HEIGHT) {
            for x in 0..WIDTH {
                let origin = gfx::origin(ram, x, y);
                let bank = usize::from(origin.is_overlay);
                self.shown[y * WIDTH + x] = self.writers[bank][origin.pixels[bank]];
            }
        }
    }
}
