//! Puts a composite on the window, enlarged by a whole number: on the GPU, or else in software.
//! Both show the same pixels.

use std::error::Error;
use std::num::NonZeroU32;
use std::sync::Arc;

use winit::dpi::PhysicalSize;
use winit::window::Window;

use super::composite::{Colour, Composite};
use super::gpu::Gpu;
use super::placement;
use crate::window::args::Renderer;

pub enum Surface {
    Gpu(Box<Gpu>),
    Software(softbuffer::Surface<Arc<Window>, Arc<Window>>),
}

impl Surface {
    pub fn new(window: &Arc<Window>, renderer: Renderer) -> Result<Self, Box<dyn Error>> {
        if renderer != Renderer::Software {
            match Gpu::new(window) {
                // An emulated GPU costs several times what plain software does.
                Ok(gpu) if renderer == Renderer::Auto && gpu.is_emulated() => {}
                Ok(gpu) => return Ok(Self::Gpu(Box::new(gpu))),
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

    /// False if it is to be tried again.
    pub fn show(
        &mut self,
        composite: &Composite,
        size: PhysicalSize<u32>,
    ) -> Result<bool, Box<dyn Error>> {
        let (Some(width), Some(height)) =
            (NonZeroU32::new(size.width), NonZeroU32::new(size.height))
        else {
            return Ok(true);
        };
        match self {
            Self::Gpu(gpu) => gpu.show(composite, surround(composite), size),
            Self::Software(surface) => {
                surface.resize(width, height)?;
                let mut buffer = surface.buffer_mut()?;
                enlarge(composite, &mut buffer, size);
                buffer.present()?;
                Ok(true)
            }
        }
    }
}

/// What fills the window around the composite: more of a plain border, or else black.
fn surround(composite: &Composite) -> Colour {
    let left_edge = composite.pixels.iter().step_by(composite.width() as usize);
    let mut colours = left_edge.copied();
    let first = colours.next().filter(|first| colours.all(|colour| colour == *first));
    first.unwrap_or([0, 0, 0, 255])
}

fn enlarge(composite: &Composite, buffer: &mut [u32], size: PhysicalSize<u32>) {
    let packed = |[red, green, blue, _]: Colour| u32::from_be_bytes([0, red, green, blue]);
    let (left, top, scale) = placement(size);
    let (left, zoom) = (left as usize, (scale / composite.detail).max(1) as usize);
    let (width, fill) = (size.width as usize, packed(surround(composite)));
    let (above, rest) = buffer.split_at_mut(top as usize * width);
    above.fill(fill);
    let mut bands = rest.chunks_mut(width * zoom);
    for (row, band) in composite.pixels.chunks(composite.width() as usize).zip(&mut bands) {
        let (line, copies) = band.split_at_mut(width);
        line.fill(fill);
        line[left..].chunks_mut(zoom).zip(row).for_each(|(run, &pixel)| run.fill(packed(pixel)));
        copies.chunks_mut(width).for_each(|copy| copy.copy_from_slice(line));
    }
    bands.for_each(|below| below.fill(fill));
}

#[cfg(test)]
mod tests {
    use cartwheel_machine::Picture;

    use super::*;

    #[test]
    fn the_picture_is_centred_in_its_border_at_any_size() {
        let (mut picture, mut composite) = (Picture::default(), Composite::default());
        picture.pixels_mut().fill([0, 0, 1, 255]);
        picture.pixels_mut()[Picture::WIDTH + 1] = [0, 0, 2, 255];
        composite.load(&picture, 1, 255);
        let marked = |width: u32, height: u32| {
            let mut buffer = vec![0; (width * height) as usize];
            enlarge(&composite, &mut buffer, PhysicalSize::new(width, height));
            assert!(!buffer.contains(&0));
            let found = (0..).zip(buffer).filter(|&(_, pixel)| pixel == 2);
            found.map(|(at, _): (u32, _)| (at % width, at / width)).collect::<Vec<_>>()
        };
        assert_eq!(marked(601, 301), [(46, 8), (47, 8), (46, 9), (47, 9)]);
        assert_eq!(marked(256, 144), [(1, 1)]);
        assert_eq!(marked(9, 3), [(1, 1)]);
    }
}
