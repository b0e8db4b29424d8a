//! Bindings for sprites, the map and sprite flags.

use cartwheel_machine::gfx::{self, MapView, Orientation, Sheet, Sprite};
use cartwheel_machine::machine::Effect;
use mlua::ffi;

use super::remap::{REMAP, draw_remapped};
use crate::Shortcuts;
use crate::lua::call::{Call, Returns, boolean, expect, integer};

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
        draw_remapped(call, &view);
    }
    Ok(0)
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

#[inline(always)]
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
