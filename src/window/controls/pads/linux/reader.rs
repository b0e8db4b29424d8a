//! Turns one device's events into the state of a pad.

use std::time::{Duration, Instant};

use evdev::{AbsInfo, EventSummary, InputEvent};

use super::device::Device;
use super::layout::{Input, Layout};
use super::mapping::Travel;
use crate::window::controls::pads::{PadControl, PadState, RELEASED_BELOW};

/// How long an axis that began as pressed must stay released before it is believed. A pedal or a
/// trigger that was taken for a stick passes the middle in less.
const SETTLING: Duration = Duration::from_millis(250);

pub struct Reader {
    parts: Vec<Part>,
    state: PadState,
}

/// One way to press a control.
struct Part {
    control: PadControl,
    input: Input,
    /// Of the input, if it is an axis.
    info: Option<AbsInfo>,
    /// From 0 for released to 1 for fully pressed. Below 0, an axis is moved the other way.
    reach: f32,
    trust: Trust,
}

/// An axis that is pressed when the device is opened may simply rest there, and would then hold its
/// direction for ever.
#[derive(Clone, Copy, PartialEq)]
enum Trust {
    Doubted,
    ReleasedSince(Instant),
    Believed,
}

impl Reader {
    pub fn new(device: &Device, layout: &Layout) -> Self {
        let parts = layout.controls.iter().map(|&(control, input)| {
            let mut part = Part { control, input, info: None, reach: 0.0, trust: Trust::Believed };
            if let Input::Axis(axis, travel) = input {
                part.info = device.axis_info(axis);
                if part.info.is_some_and(|it| reach(it, travel, it.value()) > RELEASED_BELOW) {
                    part.trust = Trust::Doubted;
                }
            }
            part
        });
        Self { parts: parts.collect(), state: PadState::default() }
    }

    /// Gives the new state, if the event has changed it.
    pub fn apply(&mut self, event: InputEvent, now: Instant) -> Option<PadState> {
        for part in &mut self.parts {
            match (event.destructure(), part.input, part.info) {
                (EventSummary::Key(_, code, value), Input::Key(key), _) if code == key => {
                    part.reach = f32::from(value != 0);
                }
                (
                    EventSummary::AbsoluteAxis(_, code, value),
                    Input::Axis(axis, travel),
                    Some(info),
                ) if code == axis => {
                    part.move_to(reach(info, travel, value), now);
                }
                _ => {}
            }
        }
        let before = self.state;
        for (control, _) in PadControl::NAMED {
            let parts = self.parts.iter().filter(|part| part.control == control);
            self.state.press(control, parts.map(|part| part.reach).fold(0.0, f32::max));
        }
        (self.state != before).then_some(self.state)
    }
}

impl Part {
    fn move_to(&mut self, reach: f32, now: Instant) {
        self.trust = match self.trust {
            Trust::Believed => Trust::Believed,
            Trust::ReleasedSince(since) if now - since >= SETTLING => Trust::Believed,
            _ if reach.abs() > RELEASED_BELOW => Trust::Doubted,
            Trust::Doubted => Trust::ReleasedSince(now),
            waiting @ Trust::ReleasedSince(_) => waiting,
        };
        if self.trust == Trust::Believed {
            self.reach = reach;
        }
    }
}

/// How far along `travel` a value of the axis is.
fn reach(info: AbsInfo, travel: Travel, value: i32) -> f32 {
    let (min, max) = (info.minimum() as f32, info.maximum() as f32);
    if min >= max {
        return 0.0;
    }
    let position = (2.0 * (value as f32 - min) / (max - min) - 1.0).clamp(-1.0, 1.0);
    let reach = (position - travel.from) / (travel.to - travel.from);
    // A travel that ends in the middle has nothing to do with the other half.
    if reach > 1.0 { 0.0 } else { reach }
}
