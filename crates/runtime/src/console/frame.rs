//! The order of one frame.

use std::sync::Arc;
use std::time::Duration;

use cartwheel_machine::gfx::{self, compose};
use cartwheel_machine::{Input, Picture, ram};

use super::Console;
use crate::lua::{Callback, Host, Vm};
use crate::reload::Origin;
use crate::{CartError, ErrorKind, Event, Shortcuts};

const NO_ART: &str = "this cart draws tiles but has no art. Name a PNG sheet with a \
                      `-- tiles: FILE` line at the top of the cart";

impl Console {
    pub(super) fn run_frame(&mut self, input: &Input) -> Result<(), CartError> {
        let host = self.vm.host_mut();
        host.drawing = host.drawing.and(Some(Duration::ZERO));
        let started =
            (host.drawing.is_some() || host.probes.sampler.is_some()).then(|| host.services.now());
        // Sound lags a frame behind the registers.
        let audible = host.machine.latch.clone();
        host.machine.begin_frame(input, &host.options.setup);

        let (picture, draft) = (&mut self.finished.picture, &mut self.draft);
        self.vm.limited(|vm| {
            start_if_due(vm, &mut self.origin)?;
            update(vm, input)?;
            make_picture(vm, picture, draft)
        })?;

        let host = self.vm.host_mut();
        host.machine.end_frame();
        self.finished.saved = *host.machine.ram.array(ram::PERSISTENT);
        if let Some(synth) = &mut self.finished.synth {
            synth.play_frame(&audible);
        }
        if host.drew_tiles
            && !std::mem::replace(&mut self.looked_for_art, true)
            && host.machine.has_no_art()
        {
            host.events.push(Event::Warning(format!("{NO_ART}{}", host.options.advice.no_art)));
        }
        self.frame_time = started.map_or(Duration::ZERO, |started| host.services.now() - started);
        Ok(())
    }
}

/// The first half of a frame that nobody sees or hears: all that comes before `TIC`. A reload goes between the halves.
pub(crate) fn begin_unseen(
    vm: &mut Vm,
    input: &Input,
    origin: &mut Option<Arc<Origin>>,
) -> Result<(), CartError> {
    let host = vm.host_mut();
    host.machine.begin_frame(input, &host.options.setup);
    vm.limited(|vm| start_if_due(vm, origin))
}

/// The second half, which must run under the limits of a frame.
pub(crate) fn finish_unseen(vm: &mut Vm, input: &Input) -> Result<(), CartError> {
    update(vm, input)?;
    if has_row_callbacks(vm) {
        for row in 0..Picture::HEIGHT {
            call_row_callbacks(vm, row)?;
        }
    }
    vm.host_mut().machine.end_frame();
    Ok(())
}

fn start_if_due(vm: &mut Vm, origin: &mut Option<Arc<Origin>>) -> Result<(), CartError> {
    if !vm.host().machine.running {
        if super::CAN_RELOAD && vm.host().options.reloadable {
            *origin = Some(Arc::new(Origin::of_start(vm)?));
        } else {
            vm.open()?;
            vm.set_up()?;
        }
        vm.host_mut().machine.running = true;
        vm.tell_of_set_up();
    }
    Ok(())
}

fn update(vm: &mut Vm, input: &Input) -> Result<(), CartError> {
    vm.begin_frame();
    vm.collect_if_due()?;
    if let Some(entry) = input.menu {
        vm.call(Callback::Menu, Some(entry.into()), |_| ())?;
    }
    if !vm.call(Callback::Tic, None, |_| ())? {
        let message =
            format!("{}: 'function TIC()...' isn't found :(", vm.host().program.cart.name());
        return Err(CartError::new(ErrorKind::Runtime, message));
    }
    let left_selected = vm.host().machine.ram.overlay_selected;
    let clear_overlay = |vm: &mut Vm| {
        vm.host_mut().machine.select_for_overlay(true);
        vm.draw(|machine| machine.canvas().cls(0));
    };
    if vm.call(Callback::Overlay, None, clear_overlay)? {
        vm.host_mut().machine.select_for_overlay(left_selected);
    }
    vm.host_mut().machine.end_update();
    Ok(())
}

fn make_picture(
    vm: &mut Vm,
    picture: &mut Picture,
    draft: &mut Option<Picture>,
) -> Result<(), CartError> {
    if vm.host().shortcuts == Shortcuts::Rows {
        return Ok(());
    }
    if !has_row_callbacks(vm) {
        compose_rows(vm.host_mut(), 0..Picture::HEIGHT, picture);
        return Ok(());
    }
    let draft = draft.get_or_insert_default();
    for row in 0..Picture::HEIGHT {
        call_row_callbacks(vm, row)?;
        compose_rows(vm.host_mut(), row..row + 1, draft);
    }
    std::mem::swap(picture, draft);
    Ok(())
}

/// With no callback no code runs, so none can appear further down.
fn has_row_callbacks(vm: &Vm) -> bool {
    [Callback::Border, Callback::Scan, Callback::Scanline]
        .into_iter()
        .any(|callback| vm.may_define(callback))
}

#[inline]
fn call_row_callbacks(vm: &mut Vm, row: usize) -> Result<(), CartError> {
    // The screen's first row is announced at the top of the border.
    let line = match row.checked_sub(Picture::BORDER_Y) {
        Some(line @ 1..gfx::HEIGHT) => Some(line),
        _ => (row == 0).then_some(0),
    };
    if vm.host().machine.running {
        vm.call(Callback::Border, Some(row as i64), |_| ())?;
    }
    // These two are one step, which a `reset()` in the first does not cut short.
    if let Some(line) = line.filter(|_| vm.host().machine.running) {
        vm.call(Callback::Scan, Some(line as i64), |_| ())?;
        vm.call(Callback::Scanline, Some(line as i64), |_| ())?;
    }
    Ok(())
}

fn compose_rows(host: &mut Host, rows: std::ops::Range<usize>, picture: &mut Picture) {
    if host.shortcuts != Shortcuts::None {
        return;
    }
    if let Some(observer) = &mut host.probes.observer {
        observer.at_rows(&host.machine.ram, rows.clone());
    }
    let started = host.drawing.map(|before| (before, host.services.now()));
    compose(&host.machine.ram, rows, picture);
    host.drawing = started.map(|(before, started)| before + host.services.now() - started);
}
