//! The little that is asked of X11 directly.

use winit::raw_window_handle::{HasWindowHandle, RawWindowHandle};
use winit::window::Window;

/// The window's id, if it is on X11.
pub fn id(window: &Window) -> Option<u32> {
    match window.window_handle().ok()?.as_raw() {
        RawWindowHandle::Xlib(handle) => Some(handle.window as u32),
        _ => None,
    }
}

/// With no window manager, as in a kiosk or under `xvfb-run`, nothing would give the window the
/// keyboard, so it takes it.
#[cfg(target_os = "linux")]
pub fn take_unowned_focus(window: &Window) -> Option<()> {
    use x11rb::protocol::xproto::{ConnectionExt, InputFocus};

    let id = id(window)?;
    let (server, _) = x11rb::connect(None).ok()?;
    let owner = server.get_input_focus().ok()?.reply().ok()?.focus;
    (owner <= InputFocus::POINTER_ROOT.into()).then_some(())?;
    server.set_input_focus(InputFocus::POINTER_ROOT, id, x11rb::CURRENT_TIME).ok()?.check().ok()
}
