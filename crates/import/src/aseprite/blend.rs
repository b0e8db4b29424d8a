//! Laying one colour over another. The modes are those of the W3C's "Compositing and Blending".

#[derive(Clone, Copy)]
pub(super) enum BlendMode {
    Normal,
    Multiply,
    Screen,
    Overlay,
    Darken,
    Lighten,
    ColorDodge,
    ColorBurn,
    HardLight,
    SoftLight,
    Difference,
    Exclusion,
    Hue,
    Saturation,
    Color,
    Luminosity,
    Addition,
    Subtract,
    Divide,
}

impl BlendMode {
    pub(super) fn from_number(number: u16) -> Option<Self> {
        Some(match number {
            0 => Self::Normal,
            1 => Self::Multiply,
            2 => Self::Screen,
            3 => Self::Overlay,
            4 => Self::Darken,
            5 => Self::Lighten,
            6 => Self::ColorDodge,
            7 => Self::ColorBurn,
            8 => Self::HardLight,
            9 => Self::SoftLight,
            10 => Self::Difference,
            11 => Self::Exclusion,
            12 => Self::Hue,
            13 => Self::Saturation,
            14 => Self::Color,
            15 => Self::Luminosity,
            16 => Self::Addition,
            17 => Self::Subtract,
            18 => Self::Divide,
            _ => return None,
        })
    }
}

type Rgb = [f64; 3];

/// The product of two fractions of 255, rounded as Aseprite does it.
pub(super) fn times(a: i32, b: i32) -> i32 {
    let product = a * b + 128;
    (product + (product >> 8)) >> 8
}

/// `over` must not be wholly transparent, nor `opacity` 0.
pub(super) fn blend(mode: BlendMode, under: [u8; 4], over: [u8; 4], opacity: u8) -> [u8; 4] {
    let (alpha, below) = (times(over[3].into(), opacity.into()), i32::from(under[3]));
    let total = alpha + below - times(alpha, below);
    let [back, front] = [under, over].map(|rgba| [0, 1, 2].map(|at| f64::from(rgba[at]) / 255.0));
    let mixed = mix(mode, back, front);
    let channel = |at: usize| {
        let under = i32::from(if below == 0 { over[at] } else { under[at] });
        let laid = |colour: i32| under + (colour - under) * alpha / total.max(1);
        let (plain, blended) = (laid(over[at].into()), laid(mixed[at] as i32));
        // Aseprite lets the mode count for as much as there is something under it, twice over.
        let towards_blended = |from: i32, share: i32| from + times(blended - from, share);
        towards_blended(towards_blended(plain, below), times(below, alpha)) as u8
    };
    [channel(0), channel(1), channel(2), total as u8]
}

/// Gives levels up to 255. Aseprite rounds those of the modes that take a channel at a time, and cuts the others.
fn mix(mode: BlendMode, back: Rgb, front: Rgb) -> Rgb {
    let level =
        |at: usize| (255.0 * mix_channel(mode, back[at], front[at]).clamp(0.0, 1.0)).round();
    let whole = match mode {
        BlendMode::Hue => with_light(with_saturation(front, back), back),
        BlendMode::Saturation => with_light(with_saturation(back, front), back),
        BlendMode::Color => with_light(front, back),
        BlendMode::Luminosity => with_light(back, front),
        _ => return [0, 1, 2].map(level),
    };
    whole.map(|it| 255.0 * it)
}

fn mix_channel(mode: BlendMode, back: f64, front: f64) -> f64 {
    // In whole levels, so that a half rounds up.
    let ratio = |a: f64, b: f64| match [a, b].map(|it| (255.0 * it).round()) {
        [0.0, _] => 0.0,
        [a, b] => (255.0 * a / b).round() / 255.0,
    };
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
        BlendMode::Exclusion => back + front - 2.0 * (255.0 * back * front).round() / 255.0,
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
    let moved = colour.map(|it| it + (light(model) - light(colour)));
    let (middle, (low, high)) = (light(moved), extremes(moved));
    moved.map(|it| match it - middle {
        away if low < 0.0 => middle + away * middle / (middle - low),
        away if high > 1.0 => middle + away * (1.0 - middle) / (high - middle),
        _ => it,
    })
}

fn with_saturation(colour: Rgb, model: Rgb) -> Rgb {
    let ((low, high), (model_low, model_high)) = (extremes(colour), extremes(model));
    colour.map(
        |it| if high > low { (it - low) * (model_high - model_low) / (high - low) } else { 0.0 },
    )
}
