//! A picture for a slide or a notebook: the image, and its scales in a strip underneath.

use std::convert::Infallible;

use embedded_graphics::mono_font::MonoTextStyle;
use embedded_graphics::mono_font::iso_8859_1::FONT_9X18;
use embedded_graphics::pixelcolor::Rgb888;
use embedded_graphics::prelude::*;
use embedded_graphics::primitives::Rectangle;
use embedded_graphics::text::{Alignment, Text};
use spm::Meters;

use crate::field::Field;
use crate::{ColorRange, DataFile, Error, Signal, level, round_down};

const LEAST_SIDE_DOTS: usize = 512;
const MOST_SIDE_DOTS: usize = 4096;
const STRIP_DOTS: u32 = 80;
const MARGIN_DOTS: i32 = 12;
const BAR_THICKNESS_DOTS: u32 = 8;
const COLOR_BAR_DOTS: u32 = 128;
/// A grey that the colour map lacks.
const UNMEASURED: Rgb888 = Rgb888::new(128, 128, 128);

pub fn write(file: &DataFile, signal: &Signal, mut field: Field) -> Result<Vec<u8>, Error> {
    // A tilt is an artefact of heights alone.
    if file.is_height(signal) {
        level(&mut field.values, field.width);
    }
    let (low, high) = ColorRange::default().ends(&field.values);
    let shown = shown_size(&field);
    let mut canvas =
        Canvas::new(Size::new(shown.width.max(LEAST_SIDE_DOTS as u32), shown.height + STRIP_DOTS));
    let source = |place: i32, shown: u32, size: usize| {
        ((f64::from(place) + 0.5) / f64::from(shown) * size as f64) as isize
    };
    canvas.paint(Rectangle::new(Point::zero(), shown), |at| {
        let value = field
            .at(source(at.x, shown.width, field.width), source(at.y, shown.height, field.height));
        let share = if high > low { (value - low) / (high - low) } else { 0.5 };
        if value.is_finite() { color(share) } else { UNMEASURED }
    });

    let (top, right) = (shown.height as i32 + MARGIN_DOTS, canvas.size.width as i32 - MARGIN_DOTS);
    let bar =
        |left, length| Rectangle::new(Point::new(left, top), Size::new(length, BAR_THICKNESS_DOTS));
    if let Some(frame) = field.frame {
        let length = Meters(round_down(frame.width.0 * 0.3));
        let pixels = (length / frame.width * f64::from(shown.width)).round() as u32;
        canvas.paint(bar(MARGIN_DOTS, pixels.min(shown.width)), |_| Rgb888::WHITE);
        canvas.label(&length.to_string(), Point::new(MARGIN_DOTS, top + 28), Alignment::Left);
    }
    canvas.paint(bar(right - COLOR_BAR_DOTS as i32, COLOR_BAR_DOTS), |at| {
        color(at.x as f32 / (COLOR_BAR_DOTS - 1) as f32)
    });
    let scale = if file.is_height(signal) {
        format!("{:.3}", signal.value(high - low))
    } else {
        format!("{:.3} to {:.3}", signal.value(low), signal.value(high))
    };
    canvas.label(&scale, Point::new(right, top + 28), Alignment::Right);
    let name: String = signal.label().chars().take(36).collect();
    canvas.label(&name, Point::new(right, top + 54), Alignment::Right);
    if file.header.simulated {
        canvas.label("SIMULATED DATA", Point::new(MARGIN_DOTS, top + 54), Alignment::Left);
    }
    canvas.encode(file.headline()).map_err(|cause| Error::Unsuitable(cause.to_string()))
}

/// In the frame's true proportions, with a whole number of dots for each pixel where that can be.
fn shown_size(field: &Field) -> Size {
    let pixels = field.width.max(field.height);
    let longer = (pixels * LEAST_SIDE_DOTS.div_ceil(pixels)).min(MOST_SIDE_DOTS) as f64;
    let aspect =
        field.frame.map_or(field.width as f64 / field.height as f64, |f| f.width / f.height);
    let dots = |share: f64| ((longer * share.min(1.0)).round() as u32).max(1);
    Size::new(dots(aspect), dots(1.0 / aspect))
}

/// Inferno, the window's default: its lightness rises evenly, in colour or printed in grey.
fn color(share: f32) -> Rgb888 {
    let color = colorous::INFERNO.eval_continuous(share.clamp(0.0, 1.0).into());
    Rgb888::new(color.r, color.g, color.b)
}

struct Canvas {
    size: Size,
    dots: Vec<[u8; 3]>,
}

impl Canvas {
    fn new(size: Size) -> Self {
        Self { size, dots: vec![[24; 3]; (size.width * size.height) as usize] }
    }

    /// `color` is given places within the area.
    fn paint(&mut self, area: Rectangle, color: impl Fn(Point) -> Rgb888) {
        let Ok(()) = self.draw_iter(area.points().map(|at| Pixel(at, color(at - area.top_left))));
    }

    fn label(&mut self, text: &str, at: Point, alignment: Alignment) {
        let style = MonoTextStyle::new(&FONT_9X18, Rgb888::WHITE);
        let Ok(_) = Text::with_alignment(text, at, style, alignment).draw(self);
    }

    fn encode(&self, description: String) -> Result<Vec<u8>, png::EncodingError> {
        let mut file = Vec::new();
        let mut encoder = png::Encoder::new(&mut file, self.size.width, self.size.height);
        encoder.set_color(png::ColorType::Rgb);
        encoder.add_itxt_chunk("Description".to_owned(), description)?;
        let mut writer = encoder.write_header()?;
        writer.write_image_data(self.dots.as_flattened())?;
        writer.finish()?;
        Ok(file)
    }
}

impl OriginDimensions for Canvas {
    fn size(&self) -> Size {
        self.size
    }
}

impl DrawTarget for Canvas {
    type Color = Rgb888;
    type Error = Infallible;

    fn draw_iter<I: IntoIterator<Item = Pixel<Rgb888>>>(
        &mut self,
        pixels: I,
    ) -> Result<(), Infallible> {
        let bounds = self.bounding_box();
        for Pixel(at, color) in pixels.into_iter().filter(|pixel| bounds.contains(pixel.0)) {
            self.dots[(at.y * self.size.width as i32 + at.x) as usize] =
                [color.r(), color.g(), color.b()];
        }
        Ok(())
    }
}
