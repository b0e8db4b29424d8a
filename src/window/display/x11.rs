//! The little that is asked of X11 directly.

use winit::raw_window_handle::{HasWindowHandle, RawWindowHandle};
use winit::window::Window;
use x11rb::connection::Connection;
use x11rb::protocol::xproto::{ConnectionExt, InputFocus};

/// With no window manager, as in a kiosk or under `xvfb-run`, nothing would give the window the
/// keyboard, so it takes it.
pub fn take_unowned_focus(window: &Window) -> Option<()> {
    let RawWindowHandle::Xlib(handle) = window.window_handle().ok()?.as_raw() else { return None };
    let id = handle.window as u32;
    let (server, screen) = x11rb::connect(None).ok()?;
    let owner = server.get_input_focus().ok()?.reply().ok()?.focus;
    let root = server.setup().roots.get(screen)?.root;
    [x11rb::NONE, InputFocus::POINTER_ROOT.into(), root].contains(&owner).then_some(())?;
    server.set_input_focus(InputFocus::POINTER_ROOT, id, x11rb::CURRENT_TIME).ok()?.check().ok()
}
