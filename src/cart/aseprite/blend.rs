//! Laying one colour over another. The modes are those of the W3C's "Compositing and Blending".

use aseprite_loader::binary::blend_mode::BlendMode;

type Rgb = [f64; 3];

/// The product of two fractions of 255, rounded.
pub(super) fn times(a: i32, b: i32) -> i32 {
    (a * b + 127) / 255
}

/// `over` must not be wholly transparent, nor `opacity` 0.
pub(super) fn blend(mode: BlendMode, under: [u8; 4], over: [u8; 4], opacity: u8) -> [u8; 4] {
    let (alpha, below) = (times(over[3].into(), opacity.into()), i32::from(under[3]));
    let total = alpha + below - times(alpha, below);
    let [back, front] = [under, over].map(|rgba| [0, 1, 2].map(|at| f64::from(rgba[at]) / 255.0));
    let mixed = mix(mode, back, front);
    // Aseprite lets the mode count for as much as there is something under it, twice over.
    let weight = f64::from(below + times(255 - below, times(below, alpha))) / 255.0;
    let channel = |at: usize| {
        let colour = (255.0 * (front[at] + (mixed[at] - front[at]) * weight)).round() as i32;
        let under = if below == 0 { colour } else { under[at].into() };
        (under + (colour - under) * alpha / total.max(1)) as u8
    };
    [channel(0), channel(1), channel(2), total as u8]
}

fn mix(mode: BlendMode, back: Rgb, front: Rgb) -> Rgb {
    match mode {
        BlendMode::Hue => with_light(with_saturation(front, back), back),
        BlendMode::Saturation => with_light(with_saturation(back, front), back),
        BlendMode::Color => with_light(front, back),
        BlendMode::Luminosity => with_light(back, front),
        _ => [0, 1, 2].map(|at| mix_channel(mode, back[at], front[at]).clamp(0.0, 1.0)),
    }
}

fn mix_channel(mode: BlendMode, back: f64, front: f64) -> f64 {
    let ratio = |a: f64, b: f64| if a == 0.0 { 0.0 } else { a / b };
    match mode {
        BlendMode::Multiply => back * front,
        BlendMode::Screen => back + front - back * front,
        BlendMode::Overlay => mix_channel(BlendMode::HardLight, front, back),
        BlendMode::Darken => back.min(front),
        BlendMode::Lighten => back.max(front),
        BlendMode::ColorDodge => ratio(back, 1.0 - front),
        BlendMode::ColorBurn => 1.0 - ratio(1.0 - back, front),
        BlendMode::HardLight if front <= 0.5 => 2.0 * back * front,
        BlendMode::HardLight => mix_channel(BlendMode::Screen, back, 2.0 * front - 1.0),
        BlendMode::SoftLight if front <= 0.5 => back - (1.0 - 2.0 * front) * back * (1.0 - back),
        BlendMode::SoftLight => {
            let curve = ((16.0 * back - 12.0) * back + 4.0) * back;
            back + (2.0 * front - 1.0) * (if back <= 0.25 { curve } else { back.sqrt() } - back)
        }
        BlendMode::Difference => (back - front).abs(),
        BlendMode::Exclusion => back + front - 2.0 * back * front,
        BlendMode::Addition => back + front,
        BlendMode::Subtract => back - front,
        BlendMode::Divide => ratio(back, front),
        _ => front,
    }
}

fn light([r, g, b]: Rgb) -> f64 {
    0.3 * r + 0.59 * g + 0.11 * b
}

fn extremes([r, g, b]: Rgb) -> (f64, f64) {
    (r.min(g).min(b), r.max(g).max(b))
}

/// `colour`, made as light as `model`, and greyed as far as it takes to stay in range.
fn with_light(colour: Rgb, model: Rgb) -> Rgb {
    let wanted = light(model);
    let (low, high) = extremes(colour.map(|it| it - light(colour)));
    let room = (wanted / low.abs()).min((1.0 - wanted) / high.abs()).min(1.0);
    colour.map(|it| wanted + (it - light(colour)) * room)
}

fn with_saturation(colour: Rgb, model: Rgb) -> Rgb {
    let ((low, high), (model_low, model_high)) = (extremes(colour), extremes(model));
    colour.map(
        |it| if high > low { (it - low) * (model_high - model_low) / (high - low) } else { 0.0 },
    )
}
