//! `map` with a callback, which chooses the tile, flip and rotation of each cell.
//!
//! TIC-80 ignores a callback's errors. Catching them costs as much as a short callback, so one protected call covers all
//! the cells, and another takes over after each error.

use std::cell::Cell;
use std::ffi::c_void;

use cartwheel_machine::gfx::{self, MapView};
use mlua::ffi::{self, lua_State};

use crate::Event;
use crate::lua::call::{Call, value_to_int};
use crate::lua::host::Host;
use crate::lua::layout::{State, TValue, cw_call_slot, cw_protect, peek, push};
use crate::lua::report;

/// Which argument of `map` the callback is.
pub const REMAP: usize = 8;

struct Remapping<'a, 'b> {
    call: &'a mut Call<'b>,
    view: &'a MapView,
    progress: &'a Progress,
}

/// An error jumps out of the loop over the cells, and the next loop goes on from this. Behind a `&mut` it could be kept in
/// registers until the loop ends, and the jump would lose it.
struct Progress {
    /// The cell of the view that is being asked about.
    column: Cell<i32>,
    row: Cell<i32>,
    /// The last tile, flip and rotation. A callback that fails leaves TIC-80 reading whatever lies on its stack.
    answer: Cell<[i32; 3]>,
}

/// The view has at least one column.
pub fn draw_remapped(call: &mut Call, view: &MapView) {
    unsafe extern "C-unwind" fn go_on(_: *mut lua_State, remapping: *mut c_void) {
        // SAFETY: this is the pointer that is given below.
        unsafe { &mut *remapping.cast::<Remapping>() }.draw_rest();
    }
    let (answer, lua) = ([0, call.int(6), call.int(7)], call.with_state(|lua| lua));
    let progress = &Progress { column: 0.into(), row: 0.into(), answer: answer.into() };
    let mut remapping = Remapping { call, view, progress };
    // SAFETY: the state is running `map`, and an error leaves nothing to drop.
    while unsafe { cw_protect(lua, go_on, (&raw mut remapping).cast()) } != ffi::LUA_OK {
        // SAFETY: the error is on top of the stack.
        let error = remapping.call.with_state(|lua| unsafe { take_error(lua) });
        let [_, flip, rotate] = progress.answer.get();
        remapping.draw([flip, rotate, error]);
    }
}

impl Remapping<'_, '_> {
    fn draw_rest(&mut self) {
        let [width, height] = self.view.size;
        let Progress { column, row, .. } = self.progress;
        while row.get() < height {
            let [mut x, y] = self.view.cell(column.get().into(), row.get().into());
            while column.get() < width {
                let answer = self.ask(x, y);
                self.draw(answer);
                x = MapView::column_after(x);
            }
            column.set(0);
            row.set(row.get() + 1);
        }
    }

    #[inline(always)]
    fn ask(&mut self, x: i32, y: i32) -> [i32; 3] {
        let tile = gfx::mget(&self.call.machine().ram, x, y);
        // SAFETY: a C function has spare slots, and the stack is left as it was found.
        self.call.with_state(
            #[inline(always)]
            |lua| unsafe {
                let state = lua.cast::<State>();
                let callee = (*state).top;
                push(lua, *(*(*state).frame).function.add(1 + REMAP));
                push(lua, TValue::integer(tile.into()));
                push(lua, TValue::integer(x.into()));
                push(lua, TValue::integer(y.into()));
                cw_call_slot(lua, callee, 3);
                (*state).top = (*state).top.sub(3);
                let [tile, flip, rotate] = &*(*state).top.cast::<[TValue; 3]>();
                [value_to_int(tile), value_to_int(flip), value_to_int(rotate)]
            },
        )
    }

    /// Draws the cell that was asked about, and moves on to the next.
    #[inline(always)]
    fn draw(&mut self, answer: [i32; 3]) {
        let (view, progress, [tile, flip, rotate]) = (self.view, self.progress, answer);
        let (column, row) = (progress.column.get(), progress.row.get());
        progress.answer.set(answer);
        progress.column.set(column + 1);
        self.call.draw(
            #[inline(always)]
            move |canvas| canvas.map_cell(view, column, row, tile as u8, flip, rotate),
        );
    }
}

/// Pops a callback's error, and gives it as an int. The first is also reported.
///
/// # Safety
/// `lua` is running `map`, with the error on top of its stack.
#[cold]
unsafe fn take_error(lua: *mut lua_State) -> i32 {
    // SAFETY: the caller says so.
    unsafe {
        report::stop_if_told(lua);
        if !std::mem::replace(&mut Host::of(lua).warned_of_remap, true) {
            let error = report::describe(lua).headline();
            let warning =
                format!("{error}\n    in a `map` remap callback, where TIC-80 ignores errors");
            Host::of(lua).events.push(Event::Warning(warning));
        }
        let error = value_to_int(&peek(lua, 0));
        ffi::lua_pop(lua, 1);
        error
    }
}
