//! Puts a canvas on the window, enlarged by a whole number: on the GPU, or else in software.
//! Both show the same pixels.

use std::num::NonZeroU32;
use std::sync::Arc;

use pixels::{Pixels, PixelsBuilder, SurfaceTexture, wgpu};
use winit::dpi::PhysicalSize;
use winit::window::Window;

use super::canvas::{Canvas, Colour};
use super::placement;
use crate::window::args::Renderer;

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

pub enum Surface {
    /// With the size that it is set up for.
    Gpu(Box<Pixels<'static>>, PhysicalSize<u32>),
    Software(softbuffer::Surface<Arc<Window>, Arc<Window>>),
}

impl Surface {
    pub fn new(window: &Arc<Window>, renderer: Renderer) -> Outcome<Self> {
        if renderer != Renderer::Software {
            let size = window.inner_size();
            let texture =
                SurfaceTexture::new(size.width.max(1), size.height.max(1), window.clone());
            // Mailbox shows the newest frame without tearing or a queue. Vsync stands in for it.
            let builder =
                PixelsBuilder::new(1, 1, texture).present_mode(wgpu::PresentMode::Mailbox);
            match builder.build() {
                // An emulated GPU costs several times what plain software does.
                Ok(gpu) if renderer == Renderer::Auto && is_emulated(&gpu) => {}
                Ok(gpu) => return Ok(Self::Gpu(Box::new(gpu), size)),
                Err(cause) if renderer == Renderer::Gpu => {
                    return Err(
                        format!("no GPU driver works; try --renderer software ({cause})").into()
                    );
                }
                Err(_) => {}
            }
        }
        let context = softbuffer::Context::new(window.clone())?;
        Ok(Self::Software(softbuffer::Surface::new(&context, window.clone())?))
    }

    pub fn show(&mut self, canvas: &Canvas, size: PhysicalSize<u32>) -> Outcome {
        let (Some(width), Some(height)) =
            (NonZeroU32::new(size.width), NonZeroU32::new(size.height))
        else {
            return Ok(());
        };
        match self {
            Self::Gpu(gpu, set_up_for) => {
                if std::mem::replace(set_up_for, size) != size {
                    gpu.resize_surface(size.width, size.height)?;
                }
                let bytes = canvas.pixels.as_flattened();
                if gpu.frame().len() != bytes.len() {
                    gpu.resize_buffer(canvas.width() as u32, canvas.height() as u32)?;
                }
                gpu.frame_mut().copy_from_slice(bytes);
                let [r, g, b, a] = surround(canvas).map(linear);
                gpu.clear_color(wgpu::Color { r, g, b, a });
                gpu.render()?;
            }
            Self::Software(surface) => {
                surface.resize(width, height)?;
                let mut buffer = surface.buffer_mut()?;
                enlarge(canvas, &mut buffer, size);
                buffer.present()?;
            }
        }
        Ok(())
    }
}

fn is_emulated(gpu: &Pixels) -> bool {
    gpu.adapter().get_info().device_type == wgpu::DeviceType::Cpu
}

/// What fills the window around the canvas: more of a plain border, or else black.
fn surround(canvas: &Canvas) -> Colour {
    let left_edge = canvas.pixels.iter().step_by(canvas.width() as usize);
    let mut colours = left_edge.copied();
    let first = colours.next().filter(|first| colours.all(|colour| colour == *first));
    first.unwrap_or([0, 0, 0, 255])
}

/// From sRGB, which the GPU turns it back into.
fn linear(channel: u8) -> f64 {
    let value = f64::from(channel) / 255.0;
    if value <= 0.04045 { value / 12.92 } else { ((value + 0.055) / 1.055).powf(2.4) }
}

fn enlarge(canvas: &Canvas, buffer: &mut [u32], size: PhysicalSize<u32>) {
    let packed = |[red, green, blue, _]: Colour| u32::from_be_bytes([0, red, green, blue]);
    let (left, top, scale) = placement(size);
    let (left, zoom) = (left as usize, (scale / canvas.detail).max(1) as usize);
    let (width, fill) = (size.width as usize, packed(surround(canvas)));
    let (above, rest) = buffer.split_at_mut(top as usize * width);
    above.fill(fill);
    let mut bands = rest.chunks_mut(width * zoom);
    for (row, band) in canvas.pixels.chunks(canvas.width() as usize).zip(&mut bands) {
        let (line, copies) = band.split_at_mut(width);
        line.fill(fill);
        line[left..].chunks_mut(zoom).zip(row).for_each(|(run, &pixel)| run.fill(packed(pixel)));
        copies.chunks_mut(width).for_each(|copy| copy.copy_from_slice(line));
    }
    bands.for_each(|below| below.fill(fill));
}

#[cfg(test)]
mod tests {
    use cartwheel::Picture;

    use super::*;

    #[test]
    fn the_picture_is_centred_in_its_border_at_any_size() {
        let (mut picture, mut canvas) = (Picture::default(), Canvas::default());
        picture.pixels_mut().fill([0, 0, 1, 255]);
        picture.pixels_mut()[Picture::WIDTH + 1] = [0, 0, 2, 255];
        canvas.load(&picture, 1, 255);
        let marked = |width: u32, height: u32| {
            let mut buffer = vec![0; (width * height) as usize];
            enlarge(&canvas, &mut buffer, PhysicalSize::new(width, height));
            assert!(!buffer.contains(&0));
            let found = (0..).zip(buffer).filter(|&(_, pixel)| pixel == 2);
            found.map(|(at, _): (u32, _)| (at % width, at / width)).collect::<Vec<_>>()
        };
        assert_eq!(marked(601, 301), [(46, 8), (47, 8), (46, 9), (47, 9)]);
        assert_eq!(marked(256, 144), [(1, 1)]);
        assert_eq!(marked(9, 3), [(1, 1)]);
    }
}
