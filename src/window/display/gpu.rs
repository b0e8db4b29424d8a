//! Puts a composite on the window through the GPU.

use parking_lot::Mutex;
use std::error::Error;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use pixels::{Pixels, PixelsBuilder, SurfaceTexture, wgpu};
use winit::dpi::PhysicalSize;
use winit::window::Window;

use super::composite::{Colour, Composite};

pub struct Gpu {
    pixels: Pixels<'static>,
    size: PhysicalSize<u32>,
    has_failed: Arc<AtomicBool>,
    escape: Arc<Escape>,
}

impl Gpu {
    pub fn new(window: &Arc<Window>) -> Result<Self, pixels::Error> {
        let size = window.inner_size();
        let texture = SurfaceTexture::new(size.width.max(1), size.height.max(1), window.clone());
        // Mailbox shows the newest frame without tearing or a queue. Vsync stands in for it.
        let pixels =
            PixelsBuilder::new(1, 1, texture).present_mode(wgpu::PresentMode::Mailbox).build()?;
        let has_failed = Arc::new(AtomicBool::new(false));
        let failed = has_failed.clone();
        pixels.device().on_uncaptured_error(Arc::new(move |_| failed.store(true, SeqCst)));
        let escape = Arc::new(Escape { queue: pixels.queue().clone(), tries: Mutex::new(None) });
        escape.arm();
        Ok(Self { pixels, size, has_failed, escape })
    }

    pub fn is_emulated(&self) -> bool {
        self.pixels.adapter().get_info().device_type == wgpu::DeviceType::Cpu
    }

    /// False if the window is no longer of this size, so that nothing could be shown.
    pub fn show(
        &mut self,
        composite: &Composite,
        surround: Colour,
        size: PhysicalSize<u32>,
    ) -> Result<bool, Box<dyn Error>> {
        let bytes = composite.pixels.as_flattened();
        if self.pixels.frame().len() != bytes.len() {
            self.pixels.resize_buffer(composite.width() as u32, composite.height() as u32)?;
        }
        self.pixels.frame_mut().copy_from_slice(bytes);
        if std::mem::replace(&mut self.size, size) != size {
            self.pixels.resize_surface(size.width, size.height)?;
        }
        let [r, g, b, a] = surround.map(linear);
        self.pixels.clear_color(wgpu::Color { r, g, b, a });
        *self.escape.tries.lock() = Some(0);
        let drawn = panic::catch_unwind(AssertUnwindSafe(|| {
            self.pixels.render_with(|encoder, target, context| {
                *self.escape.tries.lock() = None;
                context.scaling_renderer.render(encoder, target);
                Ok(())
            })
        }));
        *self.escape.tries.lock() = None;
        match drawn {
            Ok(Ok(())) if !self.has_failed.load(SeqCst) => Ok(true),
            Err(cause) if cause.is::<Overtaken>() => Ok(false),
            _ => Err("the GPU driver failed".into()),
        }
    }
}

/// The way out of an endless loop in `pixels`.
///
/// On X11 a window can be resized just as a frame is drawn. `render_with` then sets the surface up for
/// the old size again and again, and never returns. The only code of ours that runs meanwhile is a
/// callback of the GPU's queue. So that callback counts the attempts, and after a few it unwinds to
/// [`Gpu::show`]. This is safe, as no lock or texture is held while it runs.
struct Escape {
    queue: wgpu::Queue,
    /// While `pixels` is trying to get a texture, how often it has started over.
    tries: Mutex<Option<u32>>,
}

struct Overtaken;

impl Escape {
    fn arm(self: &Arc<Self>) {
        let escape = Arc::downgrade(self);
        self.queue.on_submitted_work_done(move || {
            let Some(escape) = escape.upgrade() else { return };
            escape.arm();
            let tries =
                escape.tries.lock().as_mut().map(|tries| std::mem::replace(tries, *tries + 1));
            if tries >= Some(2) {
                panic::resume_unwind(Box::new(Overtaken));
            }
        });
    }
}

/// From sRGB, which the GPU turns it back into.
fn linear(channel: u8) -> f64 {
    let value = f64::from(channel) / 255.0;
    if value <= 0.04045 { value / 12.92 } else { ((value + 0.055) / 1.055).powf(2.4) }
}
