//! Bindings for RAM, persistent memory and the cart's banks.

use cartwheel_machine::machine::Effect;
use cartwheel_machine::ram;

use crate::lua::call::{Call, Returns, expect, integer};

#[inline(always)]
fn read(call: &mut Call, bits: i32) -> Returns {
    let cell = call.int(0);
    let value = call.host().peek(cell, bits);
    call.give([integer(value)])
}

#[inline(always)]
fn write(call: &mut Call, bits: i32) -> Returns {
    let [cell, value] = call.ints();
    call.apply(Effect::Poke { cell, bits }, move |machine| {
        machine.ram.poke(cell, value as u8, bits)
    });
    Ok(0)
}

pub fn peek(call: &mut Call) -> Returns {
    expect(call.count >= 1, c"invalid parameters, peek(addr,bits)\n")?;
    if call.count == 2 { read(call, call.int(1)) } else { read(call, 8) }
}

pub fn poke(call: &mut Call) -> Returns {
    expect(call.count >= 2, c"invalid parameters, poke(addr,val,bits)\n")?;
    if call.count == 3 { write(call, call.int(2)) } else { write(call, 8) }
}

pub fn peek_bits<const BITS: i32>(call: &mut Call) -> Returns {
    let usage = match BITS {
        1 => c"invalid parameters, peek1(addr)\n",
        2 => c"invalid parameters, peek2(addr)\n",
        _ => c"invalid parameters, peek4(addr)\n",
    };
    expect(call.count == 1, usage)?;
    read(call, BITS)
}

pub fn poke_bits<const BITS: i32>(call: &mut Call) -> Returns {
    let usage = match BITS {
        1 => c"invalid parameters, poke1(addr,val)\n",
        2 => c"invalid parameters, poke2(addr,val)\n",
        _ => c"invalid parameters, poke4(addr,val)\n",
    };
    expect(call.count == 2, usage)?;
    write(call, BITS)
}

pub fn memcpy(call: &mut Call) -> Returns {
    expect(call.count == 3, c"invalid params, memcpy(dest,src,size)\n")?;
    let [to, from, size] = call.ints();
    let screen = 0..ram::SCREEN_SIZE as i32;
    call.host().has_read_screen |= screen.contains(&from) && to.saturating_add(size) > screen.end;
    call.apply(Effect::Copy { to, from, size }, move |machine| machine.ram.memcpy(to, from, size));
    Ok(0)
}

pub fn memset(call: &mut Call) -> Returns {
    expect(call.count == 3, c"invalid params, memset(dest,val,size)\n")?;
    let [to, value, size] = call.ints();
    call.apply(Effect::Copy { to, from: to, size }, move |machine| {
        machine.ram.memset(to, value as u8, size)
    });
    Ok(0)
}

pub fn pmem(call: &mut Call) -> Returns {
    expect(call.count >= 1, c"invalid params, pmem(index [val]) -> val\n")?;
    let slot = u8::try_from(call.int(0)).map_err(|_| c"invalid persistent tic index\n")?;
    let address = ram::PERSISTENT + 4 * usize::from(slot);
    let before = call.machine().ram.word(address);
    if call.count >= 2 {
        let value = call.exact_integer(1) as u32;
        call.apply(Effect::Other, move |machine| machine.ram.set_word(address, value));
    }
    call.give([integer(before)])
}

pub fn sync(call: &mut Call) -> Returns {
    let ([mask, bank], to_cart) = (call.ints(), call.truth(2));
    expect((0..8).contains(&bank), c"sync() error, invalid bank")?;
    let mask = if mask == 0 { u8::MAX } else { mask as u8 };
    // The highest bit is for the screen.
    let effect = if mask >= 128 && !to_cart { Effect::Draw } else { Effect::Other };
    call.host().has_read_screen |= mask >= 128 && to_cart;
    call.apply(effect, move |machine| machine.sync(mask, bank as usize, to_cart));
    Ok(0)
}
