//! Bindings for sprites, the map and sprite flags.

use cartwheel_machine::gfx::{self, MapView, Orientation, Sheet, Sprite};
use cartwheel_machine::machine::Effect;
use mlua::ffi;

use crate::lua::call::{Call, Returns, boolean, expect, integer, to_int};
use crate::lua::host::Host;
use crate::lua::layout::{TValue, peek, push, tag};
use crate::lua::report;
use crate::{Event, Shortcuts};

const REMAP: usize = 8;

pub fn spr(call: &mut Call) -> Returns {
    let sprite = Sprite {
        id: call.int(0),
        position: call.pair_or(1, [0, 0]),
        key: call.key(3),
        scale: call.int_or(4, 1),
        orientation: Orientation::new(call.int(5), call.int(6)),
        size: call.pair_or(7, [1, 1]),
    };
    call.host().drew_tiles = true;
    call.draw(move |canvas| canvas.spr(&sprite));
    Ok(0)
}

pub fn map(call: &mut Call) -> Returns {
    let view = MapView {
        first_cell: call.pair_or(0, [0, 0]),
        size: call.pair_or(2, [30, 17]),
        position: call.pair_or(4, [0, 0]),
        key: call.key(6),
        scale: call.int_or(7, 1),
        sheet: Sheet::current(&call.machine().ram),
    };
    call.host().drew_tiles = true;
    if call.basic_type(REMAP) != ffi::LUA_TFUNCTION {
        call.draw(move |canvas| canvas.map(&view));
    } else if view.size[0] > 0 && call.host().shortcuts < Shortcuts::Remapping {
        // A callback that fails leaves TIC-80 reading whatever lies on its stack.
        let mut leftovers = [0, call.int(6), call.int(7)];
        for j in 0..i64::from(view.size[1]) {
            for i in 0..i64::from(view.size[0]) {
                leftovers = remap(call, view.cell(i, j), leftovers);
                let [tile, flip, rotate] = leftovers;
                let view = &view;
                call.draw(
                    #[inline(always)]
                    move |canvas| {
                        canvas.map_cell(view, [i, j], tile as u8, Orientation::new(flip, rotate))
                    },
                );
            }
        }
    }
    Ok(0)
}

/// The tile, flip and rotation for a cell.
#[inline(always)]
fn remap(call: &mut Call, [x, y]: [i32; 2], leftovers: [i32; 3]) -> [i32; 3] {
    let tile = gfx::mget(&call.machine().ram, x, y);
    // SAFETY: a C function has spare slots, and the stack is left as it was found.
    call.with_state(|lua| unsafe {
        ffi::lua_pushvalue(lua, REMAP as i32 + 1);
        for argument in [tile.into(), x, y] {
            push(lua, TValue::integer(argument.into()));
        }
        let int_at = |index: i32| match peek(lua, (-1 - index) as usize) {
            TValue { tag: tag::NIL, .. } => 0,
            TValue { tag: tag::INTEGER, payload } => {
                i32::try_from(payload.integer).unwrap_or(i32::MIN)
            }
            _ => to_int(ffi::lua_tonumber(lua, index)),
        };
        if ffi::lua_pcall(lua, 3, 3, 0) == ffi::LUA_OK {
            let results = [int_at(-3), int_at(-2), int_at(-1)];
            ffi::lua_pop(lua, 3);
            return results;
        }
        report::stop_if_told(lua);
        if !std::mem::replace(&mut Host::of(lua).warned_of_remap, true) {
            let error = report::describe(lua).headline();
            let warning =
                format!("{error}\n    in a `map` remap callback, where TIC-80 ignores errors");
            Host::of(lua).events.push(Event::Warning(warning));
        }
        let error = int_at(-1);
        ffi::lua_pop(lua, 1);
        [leftovers[1], leftovers[2], error]
    })
}

pub fn mget(call: &mut Call) -> Returns {
    expect(call.count == 2, c"invalid params, mget(x,y)\n")?;
    let [x, y] = call.ints();
    let tile = gfx::mget(&call.machine().ram, x, y);
    call.give([integer(tile)])
}

pub fn mset(call: &mut Call) -> Returns {
    // TIC-80 names the wrong function.
    expect(call.count == 3, c"invalid params, mget(x,y)\n")?;
    let [x, y, tile] = call.ints();
    call.apply(Effect::Other, move |machine| gfx::mset(&mut machine.ram, x, y, tile as u8));
    Ok(0)
}

fn flag_and_id(call: &Call) -> (u8, i32) {
    (1u8.checked_shl(call.byte(1).into()).unwrap_or(0), call.int(0))
}

pub fn fget(call: &mut Call) -> Returns {
    expect(call.count >= 2, c"invalid params, fget(sprite,flag)\n")?;
    let (flag, id) = flag_and_id(call);
    let is_set = *call.machine().sprite_flags(id) & flag != 0;
    call.give([boolean(is_set)])
}

pub fn fset(call: &mut Call) -> Returns {
    expect(call.count >= 3, c"invalid params, fset(sprite,flag,value)\n")?;
    let ((flag, id), on) = (flag_and_id(call), call.truth(2));
    call.apply(Effect::Other, move |machine| {
        let flags = machine.sprite_flags(id);
        *flags = if on { *flags | flag } else { *flags & !flag };
    });
    Ok(0)
}
