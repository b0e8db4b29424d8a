//! Puts a canvas on the window through the GPU.

use std::error::Error;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Weak};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use pixels::{Pixels, PixelsBuilder, SurfaceTexture, wgpu};
use winit::dpi::PhysicalSize;
use winit::window::Window;

use super::canvas::{Canvas, Colour};
use super::x11;

pub struct Gpu {
    pixels: Pixels<'static>,
    size: PhysicalSize<u32>,
    has_failed: Arc<AtomicBool>,
    is_overtaken: Arc<AtomicBool>,
    /// Told the size as drawing begins, and `None` as it ends. See [`guard`].
    guard: Option<(mpsc::Sender<Option<PhysicalSize<u32>>>, JoinHandle<()>)>,
}

impl Gpu {
    pub fn new(window: &Arc<Window>) -> Result<Self, pixels::Error> {
        let size = window.inner_size();
        let texture = SurfaceTexture::new(size.width.max(1), size.height.max(1), window.clone());
        // Mailbox shows the newest frame without tearing or a queue. Vsync stands in for it.
        let pixels =
            PixelsBuilder::new(1, 1, texture).present_mode(wgpu::PresentMode::Mailbox).build()?;
        let (has_failed, is_overtaken) = <(Arc<AtomicBool>, Arc<AtomicBool>)>::default();
        let failed = has_failed.clone();
        pixels.device().on_uncaptured_error(Arc::new(move |_| failed.store(true, SeqCst)));
        let guard = x11::id(window).map(|_| {
            let (sender, drawing) = mpsc::channel();
            let (window, device) = (Arc::downgrade(window), pixels.device().clone());
            let is_overtaken = is_overtaken.clone();
            (sender, thread::spawn(move || guard(&drawing, &window, &device, &is_overtaken)))
        });
        Ok(Self { pixels, size, has_failed, is_overtaken, guard })
    }

    pub fn is_emulated(&self) -> bool {
        self.pixels.adapter().get_info().device_type == wgpu::DeviceType::Cpu
    }

    /// Whether it failed only because the window was resized in mid-frame. A new one will work.
    pub fn is_overtaken(&self) -> bool {
        self.is_overtaken.load(SeqCst)
    }

    pub fn show(
        &mut self,
        canvas: &Canvas,
        surround: Colour,
        size: PhysicalSize<u32>,
    ) -> Result<(), Box<dyn Error>> {
        let bytes = canvas.pixels.as_flattened();
        if self.pixels.frame().len() != bytes.len() {
            self.pixels.resize_buffer(canvas.width() as u32, canvas.height() as u32)?;
        }
        self.pixels.frame_mut().copy_from_slice(bytes);
        if std::mem::replace(&mut self.size, size) != size {
            self.pixels.resize_surface(size.width, size.height)?;
        }
        let [r, g, b, a] = surround.map(linear);
        self.pixels.clear_color(wgpu::Color { r, g, b, a });
        let tell = |news| self.guard.as_ref().map(|(guard, _)| guard.send(news));
        tell(Some(size));
        let drawn = self.pixels.render();
        tell(None);
        drawn?;
        if self.has_failed.load(SeqCst) { Err("the GPU driver failed".into()) } else { Ok(()) }
    }
}

impl Drop for Gpu {
    /// The guard holds the device, whose driver must not be unloaded while the process ends.
    fn drop(&mut self) {
        if let Some((sender, thread)) = self.guard.take() {
            drop(sender);
            let _ = thread.join();
        }
    }
}

/// On X11 a window can be resized while a frame is being drawn, and `Pixels::render` then retries
/// the old size for ever. Taking its device away is the one thing that makes it return.
fn guard(
    drawing: &mpsc::Receiver<Option<PhysicalSize<u32>>>,
    window: &Weak<Window>,
    device: &wgpu::Device,
    is_overtaken: &AtomicBool,
) {
    while let Ok(Some(size)) = drawing.recv() {
        while drawing.recv_timeout(Duration::from_millis(100)) == Err(RecvTimeoutError::Timeout) {
            if window.upgrade().is_some_and(|window| window.inner_size() != size) {
                is_overtaken.store(true, SeqCst);
                device.destroy();
            }
        }
    }
}

/// From sRGB, which the GPU turns it back into.
fn linear(channel: u8) -> f64 {
    let value = f64::from(channel) / 255.0;
    if value <= 0.04045 { value / 12.92 } else { ((value + 0.055) / 1.055).powf(2.4) }
}
