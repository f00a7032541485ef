//! The scan, on the sample's own axes, with its colour scale.

use api::spm::{Meters, Point};
use egui::{Align2, Mesh, Rect, Sense, TextureHandle, TextureOptions, Ui, Vec2, pos2, vec2};
use egui_plot::{HoverPosition, Line, MarkerShape, PlotImage, PlotPoint, Points};

use super::charts;
use super::picture::{self, ColorMap, Look};
use crate::design::tokens::{CONTROL_HEIGHT, Font, Palette, space};
use crate::design::{icon, text, widgets};
use crate::state::{Scan, State};

const NM_PER_M: f64 = 1e9;
const SCALE_WIDTH: f32 = 52.0;
/// About what the labels take beside and below the square of the image.
const AXES: Vec2 = vec2(46.0, 32.0);
const MAPS: [(ColorMap, &str); 3] =
    [(ColorMap::Inferno, "Inferno"), (ColorMap::Viridis, "Viridis"), (ColorMap::Grey, "Grey")];

#[derive(Default)]
pub struct ScanView {
    look: Look,
    painted: Option<Painted>,
}

struct Painted {
    revision: u64,
    look: Look,
    texture: TextureHandle,
    span: Meters,
}

impl ScanView {
    pub fn ui(&mut self, ui: &mut Ui, state: &State) {
        let Some(scan) = &state.bench.scan else {
            text::strong(ui, "Topography");
            let message = "The next scan will grow here, line by line.";
            return widgets::empty(ui, ui.available_height(), icon::BENCH, message);
        };
        ui.horizontal(|ui| {
            let settings = scan.settings;
            text::strong(ui, "Topography");
            widgets::simulated_chip(ui, scan.simulated);
            let (size, done, lines) = (settings.frame.size(), scan.lines_done(), settings.lines);
            text::caption(ui, format!("{size} · {done} of {lines} lines · {:.3}", settings.speed));
        });

        let look = self.look;
        let painted = self.painted(ui, scan, state.bench.scan_revision);
        let height = ui.available_height() - CONTROL_HEIGHT - space::S;
        let room = vec2(ui.available_width() - SCALE_WIDTH - space::S, height);
        let size = AXES + Vec2::splat((room - AXES).min_elem());
        let margin = (room - size) / 2.0;
        ui.add_space(margin.y);
        ui.horizontal_top(|ui| {
            ui.add_space(margin.x);
            let frame = plot_ui(ui, size, scan, &painted.texture, state);
            scale_ui(ui, frame, look.map, painted.span);
        });
        ui.add_space(margin.y);
        widgets::controls(ui, |ui| {
            widgets::segmented(ui, &mut self.look.map, &MAPS);
            widgets::segmented(ui, &mut self.look.is_raw, &[(false, "Levelled"), (true, "Raw")]);
            widgets::segmented(ui, &mut self.look.is_full_range, &[(false, "99%"), (true, "Full")]);
        });
    }

    fn painted(&mut self, ui: &Ui, scan: &Scan, revision: u64) -> &Painted {
        let look = self.look;
        self.painted.take_if(|painted| (painted.revision, painted.look) != (revision, look));
        self.painted.get_or_insert_with(|| {
            let picture = picture::paint(scan, look);
            let texture = ui.ctx().load_texture("scan", picture.image, TextureOptions::LINEAR);
            Painted { revision, look, texture, span: Meters(picture.span_m.into()) }
        })
    }
}

fn nm(point: Point) -> [f64; 2] {
    [point.x.0 * NM_PER_M, point.y.0 * NM_PER_M]
}

/// Returns where the axes' frame lies on the screen.
fn plot_ui(ui: &mut Ui, size: Vec2, scan: &Scan, texture: &TextureHandle, state: &State) -> Rect {
    let palette = Palette::of(ui);
    let frame = scan.settings.frame;
    let corners = frame.corners().map(nm);
    let extent = vec2((frame.width.0 * NM_PER_M) as f32, (frame.height.0 * NM_PER_M) as f32);
    let image = PlotImage::new("", texture, PlotPoint::from(nm(frame.center)), extent)
        .rotate(-frame.angle.0.to_radians());
    let outline: Vec<[f64; 2]> = corners.iter().cycle().take(5).copied().collect();
    let tip = state.bench.readings().filter(|_| state.readings_are_fresh()).map(|now| now.tip);
    // One far outside would pull the axes away from the image.
    let tip = tip.filter(|tip| frame.distance_to(*tip) < frame.size() * 0.01);

    // A frame of its own forgets the zoom of the last.
    let plot = charts::plot(ui, corners.map(|corner| corner.map(f64::to_bits)), 56.0)
        .width(size.x)
        .height(size.y)
        .data_aspect(1.0)
        .set_margin_fraction(vec2(0.01, 0.01))
        .show_grid(false)
        .x_axis_label(Font::Caption.text("x (nm)"))
        .y_axis_label(Font::Caption.text("y (nm)"))
        .label_formatter(|hover| {
            let (HoverPosition::NearDataPoint { position, .. }
            | HoverPosition::Elsewhere { position }) = hover;
            Some(format!("{:.2} nm, {:.2} nm", position.x, position.y))
        });
    let shown = plot.show(ui, |plot| {
        plot.image(image);
        plot.line(Line::new("", outline).color(palette.border).allow_hover(false));
        if let Some(tip) = tip {
            let marker = Points::new("", vec![nm(tip)]).shape(MarkerShape::Circle).filled(false);
            plot.points(marker.radius(5.0).color(palette.accent));
        }
    });
    *shown.transform.frame()
}

fn scale_ui(ui: &mut Ui, plot: Rect, map: ColorMap, span: Meters) {
    const STEPS: u32 = 32;
    let (room, _) = ui.allocate_exact_size(vec2(SCALE_WIDTH, plot.height()), Sense::hover());
    let bar = Rect::from_center_size(room.center(), vec2(12.0, room.height() - 44.0));
    let mut mesh = Mesh::default();
    for step in 0..=STEPS {
        let level = step as f32 / STEPS as f32;
        let y = egui::lerp(bar.bottom()..=bar.top(), level);
        mesh.colored_vertex(pos2(bar.left(), y), map.color(level));
        mesh.colored_vertex(pos2(bar.right(), y), map.color(level));
    }
    for corner in 0..2 * STEPS {
        mesh.add_triangle(corner, corner + 1, corner + 2);
    }
    let (painter, color) = (ui.painter(), Palette::of(ui).muted);
    painter.add(mesh);
    painter.text(
        room.center_top(),
        Align2::CENTER_TOP,
        format!("{span:.3}"),
        Font::Caption.id(),
        color,
    );
    painter.text(room.center_bottom(), Align2::CENTER_BOTTOM, "0", Font::Caption.id(), color);
}
