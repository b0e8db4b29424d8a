//! Bindings for shapes and text.

use cartwheel_machine::gfx::{Clip, Layout, Source, Vertex};
use cartwheel_machine::machine::Effect;

use crate::lua::call::{Call, Returns, expect, integer};
use crate::lua::layout::tag;

pub fn cls(call: &mut Call) -> Returns {
    let colour = if call.count == 1 { call.int(0) } else { 0 };
    call.draw(move |canvas| canvas.cls(colour));
    Ok(0)
}

pub fn clip(call: &mut Call) -> Returns {
    expect(matches!(call.count, 0 | 4), c"invalid parameters, use clip(x,y,w,h) or clip()\n")?;
    let [x, y, width, height] = call.ints();
    let clip = if call.count == 0 { Clip::default() } else { Clip::new(x, y, width, height) };
    call.apply(Effect::Other, move |machine| machine.gfx.clip = clip);
    Ok(0)
}

#[inline(always)]
pub fn pix(call: &mut Call) -> Returns {
    if call.count > 2 {
        let [x, y, colour] = call.ints();
        call.apply(Effect::Plot { x, y }, move |machine| machine.canvas().pix(x, y, colour));
        return Ok(0);
    }
    expect(call.count == 2, c"invalid parameters, pix(x y [color])\n")?;
    let [x, y] = call.ints();
    let colour = call.host().read_pixel(x, y);
    call.give([integer(colour)])
}

pub fn line(call: &mut Call) -> Returns {
    expect(call.count == 5, c"invalid parameters, line(x0,y0,x1,y1,color)\n")?;
    let ([x0, y0, x1, y1], colour) = (call.floats(0), call.int(4));
    call.draw(move |canvas| canvas.line([x0, y0], [x1, y1], colour));
    Ok(0)
}

pub fn rect(call: &mut Call) -> Returns {
    expect(call.count == 5, c"invalid parameters, rect(x,y,w,h,color)\n")?;
    let [x, y, width, height, colour] = call.ints();
    call.draw(move |canvas| canvas.rect(x, y, width, height, colour));
    Ok(0)
}

pub fn rectb(call: &mut Call) -> Returns {
    expect(call.count == 5, c"invalid parameters, rectb(x,y,w,h,color)\n")?;
    let [x, y, width, height, colour] = call.ints();
    call.draw(move |canvas| canvas.rectb(x, y, width, height, colour));
    Ok(0)
}

pub fn circ(call: &mut Call) -> Returns {
    expect(call.count == 4, c"invalid parameters, circ(x,y,radius,color)\n")?;
    let [x, y, radius, colour] = call.ints();
    call.draw(move |canvas| canvas.elli([x, y], [radius; 2], colour));
    Ok(0)
}

pub fn circb(call: &mut Call) -> Returns {
    expect(call.count == 4, c"invalid parameters, circb(x,y,radius,color)\n")?;
    let [x, y, radius, colour] = call.ints();
    call.draw(move |canvas| canvas.ellib([x, y], [radius; 2], colour));
    Ok(0)
}

pub fn elli(call: &mut Call) -> Returns {
    expect(call.count == 5, c"invalid parameters, elli(x,y,a,b,color)\n")?;
    let [x, y, a, b, colour] = call.ints();
    call.draw(move |canvas| canvas.elli([x, y], [a, b], colour));
    Ok(0)
}

pub fn ellib(call: &mut Call) -> Returns {
    expect(call.count == 5, c"invalid parameters, ellib(x,y,a,b,color)\n")?;
    let [x, y, a, b, colour] = call.ints();
    call.draw(move |canvas| canvas.ellib([x, y], [a, b], colour));
    Ok(0)
}

#[inline(always)]
fn corners(call: &Call) -> [[f32; 2]; 3] {
    let [x1, y1, x2, y2, x3, y3] = call.floats(0);
    [[x1, y1], [x2, y2], [x3, y3]]
}

#[inline(always)]
fn vertices(call: &Call) -> [Vertex; 3] {
    let ([a, b, c], [u1, v1, u2, v2, u3, v3]) = (corners(call), call.floats(6));
    [
        Vertex { position: a, texel: [u1, v1] },
        Vertex { position: b, texel: [u2, v2] },
        Vertex { position: c, texel: [u3, v3] },
    ]
}

pub fn tri(call: &mut Call) -> Returns {
    expect(call.count == 7, c"invalid parameters, tri(x1,y1,x2,y2,x3,y3,color)\n")?;
    let (corners, colour) = (corners(call), call.int(6));
    call.draw(move |canvas| canvas.tri(corners, colour));
    Ok(0)
}

pub fn trib(call: &mut Call) -> Returns {
    expect(call.count == 7, c"invalid parameters, trib(x1,y1,x2,y2,x3,y3,color)\n")?;
    let (corners, colour) = (corners(call), call.int(6));
    call.draw(move |canvas| canvas.trib(corners, colour));
    Ok(0)
}

pub fn ttri(call: &mut Call) -> Returns {
    expect(
        call.count >= 12,
        c"invalid parameters, ttri(x1,y1,x2,y2,x3,y3,u1,v1,u2,v2,u3,v3,[src=0],[chroma=off],[z1=0],[z2=0],[z3=0])\n",
    )?;
    let source = if call.tag(12) == tag::BOOLEAN {
        call.truth(12).into()
    } else {
        call.exact_integer(12) as u32
    };
    if let Some(&source) = [Source::Sheet, Source::Map, Source::OtherBank].get(source as usize) {
        let depths = if call.count == 17 { Some(call.floats(14)) } else { None };
        let (vertices, key) = (vertices(call), call.key(13));
        call.draw(move |canvas| canvas.ttri(vertices, source, key, depths));
    }
    Ok(0)
}

pub fn textri(call: &mut Call) -> Returns {
    if call.count >= 12 {
        let (vertices, from_map, key) = (vertices(call), call.truth(12), call.key(13));
        call.draw(move |canvas| canvas.textri(vertices, from_map, key));
    }
    Ok(0)
}

pub fn paint(call: &mut Call) -> Returns {
    expect(matches!(call.count, 3 | 4), c"invalid parameters, paint(x y color [bordercolor])\n")?;
    let ([x, y, colour], wall) = (call.ints(), call.int_or(3, -1) as u8);
    call.apply(Effect::Flood, move |machine| machine.canvas().paint(x, y, colour, wall));
    Ok(0)
}

/// `fixed`, `scale` and `alt` are arguments `index` onwards.
#[inline(always)]
fn layout(call: &Call, index: usize) -> Layout {
    Layout {
        position: call.pair_or(1, [0, 0]),
        fixed: call.truth(index),
        scale: call.int_or(index + 1, 1),
        alt: call.truth(index + 2),
    }
}

pub fn print(call: &mut Call) -> Returns {
    if call.count == 0 {
        return Ok(0);
    }
    let (text, layout, colour) = (call.text(), layout(call, 4), call.int_or(3, 15));
    let width = call.draw_text(move |canvas| canvas.print(text, layout, colour));
    call.give([integer(width)])
}

pub fn font(call: &mut Call) -> Returns {
    if call.count == 0 {
        return Ok(0);
    }
    let (text, layout, key, cell) =
        (call.text(), layout(call, 6), call.byte(3), call.pair_or(4, [8, 8]));
    let width = call.draw_text(move |canvas| canvas.font(text, layout, key, cell));
    call.give([integer(width)])
}

pub fn vbank(call: &mut Call) -> Returns {
    let wanted = if call.count == 1 { call.int(0) } else { -1 };
    let before = call.machine().ram.overlay_selected;
    if let 0 | 1 = wanted {
        call.apply(Effect::Other, move |machine| machine.ram.overlay_selected = wanted == 1);
    }
    call.give([integer(before)])
}
