//! A plot on the sample's axes. All that is drawn on it or picked from it goes through one pair of
//! transforms, so that a feature, a click and a rule agree at any angle.

use api::spm::{Frame, Meters, Point};
use egui::epaint::Vertex;
use egui::{
    Align2, Color32, Mesh, Painter, Pos2, Rect, Response, Role, Shape, Stroke, TextureId, Ui, pos2,
    vec2,
};
use egui_plot::{PlotPoint, PlotTransform};

use crate::design::tokens::{Font, INK, INK_SHADOW, RADIUS};
use crate::panels::charts;

const NM_PER_M: f64 = 1e9;
const ZOOM_PER_POINT: f32 = 0.004;

pub struct Canvas {
    pub painter: Painter,
    pub response: Response,
    transform: PlotTransform,
}

/// What a canvas shows until the operator zooms.
pub struct Extent<'a> {
    pub name: &'a str,
    /// Another key forgets the zoom.
    pub key: String,
    pub points: Vec<Point>,
    pub has_grid: bool,
}

impl Canvas {
    /// Fills `ui`.
    pub fn show(ui: &mut Ui, extent: &Extent, pans: bool, refits: bool) -> Self {
        let margin = if extent.has_grid { 0.06 } else { 0.01 };
        let mut plot = charts::plot(ui, &extent.key, 56.0)
            .data_aspect(1.0)
            .set_margin_fraction(vec2(margin, margin))
            .show_grid(extent.has_grid)
            .show_x(false)
            .show_y(false)
            .allow_drag(pans)
            .allow_scroll(false)
            .allow_boxed_zoom(false)
            .allow_axis_zoom_drag(false)
            .x_axis_label(Font::Caption.text("x (nm)"))
            .y_axis_label(Font::Caption.text("y (nm)"));
        for point in &extent.points {
            plot = plot.include_x(point.x.0 * NM_PER_M).include_y(point.y.0 * NM_PER_M);
        }
        let shown = (if refits { plot.reset() } else { plot }).show(ui, |plot| {
            let wheel = plot.ctx().input(|input| input.smooth_scroll_delta.y);
            if wheel != 0.0 && plot.response().hovered() {
                plot.zoom_bounds_around_hovered(egui::Vec2::splat((wheel * ZOOM_PER_POINT).exp()));
            }
        });
        shown.response.widget_info(|| egui::WidgetInfo::labeled(Role::Image, true, extent.name));
        let painter = ui.painter_at(shown.transform.frame().shrink(1.0));
        Self { painter, response: shown.response, transform: shown.transform }
    }

    pub fn screen(&self, point: Point) -> Pos2 {
        self.transform
            .position_from_point(&PlotPoint::new(point.x.0 * NM_PER_M, point.y.0 * NM_PER_M))
    }

    pub fn sample(&self, position: Pos2) -> Point {
        let PlotPoint { x, y } = self.transform.value_from_position(position);
        self.rounded_point(Point { x: Meters(x / NM_PER_M), y: Meters(y / NM_PER_M) })
    }

    /// Without the digits that are finer than the screen.
    pub fn rounded(&self, length: Meters) -> Meters {
        let step = 10_f64.powf(self.transform.dvalue_dpos()[0].abs().log10().floor()) / NM_PER_M;
        Meters((length.0 / step).round() * step)
    }

    pub fn rounded_point(&self, Point { x, y }: Point) -> Point {
        Point { x: self.rounded(x), y: self.rounded(y) }
    }

    pub fn image(&self, frame: Frame, texture: TextureId) {
        let mut mesh = Mesh::with_texture(texture);
        let uvs = [pos2(0.0, 0.0), pos2(1.0, 0.0), pos2(1.0, 1.0), pos2(0.0, 1.0)];
        let corners = frame.corners().into_iter().zip(uvs);
        mesh.vertices.extend(corners.map(|(corner, uv)| Vertex {
            pos: self.screen(corner),
            uv,
            color: INK,
        }));
        mesh.indices.extend([0, 1, 2, 0, 2, 3]);
        self.painter.add(mesh);
    }

    pub fn outline(&self, frame: Frame, stroke: impl Into<Stroke>) {
        self.painter.add(Shape::closed_line(
            frame.corners().map(|it| self.screen(it)).into(),
            stroke.into(),
        ));
    }

    /// Shows on any colour of an image.
    pub fn line(&self, points: &[Point], tone: Color32) {
        let path: Vec<Pos2> = points.iter().map(|point| self.screen(*point)).collect();
        self.painter.line(path.clone(), (3.5, INK_SHADOW));
        self.painter.line(path, (1.5, tone));
    }

    pub fn region(&self, frame: Frame, tone: Color32) {
        let [a, b, c, d] = frame.corners();
        self.line(&[a, b, c, d, a], tone);
    }

    pub fn disc(&self, center: Point, radius: Meters, tone: Color32, label: &str) {
        let radius = (radius.0 * NM_PER_M * self.transform.dpos_dvalue_x()).abs() as f32;
        let center = self.screen(center);
        self.painter.circle_stroke(center, (radius - 1.0).max(0.0), (3.5, INK_SHADOW));
        self.painter.circle(center, radius, tone.gamma_multiply(0.25), (1.5, tone));
        if radius > 24.0 && !label.is_empty() {
            self.tag(center - vec2(0.0, radius), Align2::CENTER_CENTER, label);
        }
    }

    pub fn dot(&self, point: Point, tone: Color32) {
        self.painter.circle(self.screen(point), 4.0, tone, (1.5, INK_SHADOW));
    }

    pub fn cross(&self, point: Point, tone: Color32) {
        let center = self.screen(point);
        for stroke in [Stroke::new(3.5, INK_SHADOW), Stroke::new(1.5, tone)] {
            for arm in [vec2(1.0, 0.0), vec2(-1.0, 0.0), vec2(0.0, 1.0), vec2(0.0, -1.0)] {
                self.painter.line_segment([center + arm * 3.0, center + arm * 9.0], stroke);
            }
        }
    }

    pub fn tag(&self, position: Pos2, anchor: Align2, words: &str) {
        let galley = self.painter.layout_no_wrap(words.replace('-', "−"), Font::Caption.id(), INK);
        let rect: Rect = anchor.anchor_size(position, galley.size() + vec2(12.0, 4.0));
        self.painter.rect_filled(rect, RADIUS - 4.0, INK_SHADOW);
        self.painter.galley(rect.center() - galley.size() / 2.0, galley, INK);
    }
}

/// The inverse of [`Frame::point_at`].
pub fn place_in(frame: Frame, point: Point) -> (f64, f64) {
    let (sin, cos) = frame.angle.0.to_radians().sin_cos();
    let (x, y) = (point.x - frame.center.x, point.y - frame.center.y);
    ((x * cos - y * sin) / frame.width, (x * sin + y * cos) / frame.height)
}
