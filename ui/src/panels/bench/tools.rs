//! What the pointer does on the scan and the map. A gesture only marks a place: a button under the
//! plot then sends the script or the rules, which go through the gate like any other.

use api::spm::{ActionKind, Degrees, Frame, Meters, Point};
use api::{Request, Scope};
use egui::{Align2, CursorIcon, Key, Rect, Ui, UiBuilder, vec2};
use script::{Region, Rule};

use super::canvas::{Canvas, Extent, place_in};
use super::controls::{run_button_ui, value_field};
use super::probe::Surface;
use crate::design::tokens::{CONTROL_HEIGHT, Font, INK, Palette, space};
use crate::design::{icon, text, widgets};
use crate::panels::View;
use crate::state::Fetched;

const BAR_HEIGHT: f32 = CONTROL_HEIGHT + space::S;

#[derive(Clone, Copy, Default, PartialEq)]
enum Tool {
    #[default]
    Pan,
    Profile,
    Inspect,
    Frame,
    Spectrum,
    Forbid,
}

const TOOLS: [(Tool, &str, &str, &str); 6] = [
    (Tool::Pan, icon::HAND, "Pan and zoom", "Drag to pan, scroll to zoom."),
    (Tool::Profile, icon::PROFILE, "Line profile", "Drag a line across the image."),
    (Tool::Inspect, icon::INSPECT, "Inspect a region", "Drag over the region to measure."),
    (Tool::Frame, icon::FRAME, "Set the next frame", "Drag from corner to corner."),
    (Tool::Spectrum, icon::CROSSHAIR, "Take a spectrum", "Click where it is to be taken."),
    (Tool::Forbid, icon::REFUSED, "Forbid a region", "Drag from its centre to its edge."),
];

/// What the tools work on.
pub struct Ground<'a> {
    pub extent: Extent<'a>,
    /// That of a frame drawn here.
    pub angle: Degrees,
    pub surface: Option<Surface<'a>>,
    /// Its coordinates are those of the ground under the tip now.
    pub is_present: bool,
}

pub struct Tools {
    tool: Tool,
    /// Where the gesture began and ended.
    mark: Option<(Point, Point)>,
    /// The extent on which it was made.
    marked_on: String,
    sweep: [String; 2],
    bars_the_tip: bool,
    pub measured: Fetched,
}

impl Default for Tools {
    fn default() -> Self {
        Self {
            tool: Tool::Pan,
            mark: None,
            marked_on: String::new(),
            sweep: ["-1 V", "1 V"].map(Into::into),
            bars_the_tip: false,
            measured: Fetched::default(),
        }
    }
}

impl Tool {
    /// Its name, and how it is used.
    fn words(self) -> (&'static str, &'static str) {
        let listed = TOOLS.into_iter().find(|(tool, ..)| *tool == self);
        listed.map(|(_, _, name, help)| (name, help)).unwrap_or_default()
    }

    fn fits(self, ground: &Ground) -> bool {
        match self {
            Self::Pan => true,
            Self::Profile | Self::Inspect => ground.surface.is_some(),
            Self::Frame | Self::Spectrum | Self::Forbid => ground.is_present,
        }
    }

    /// Fixed, so that the plot keeps still during a gesture.
    fn drawer_height(self) -> f32 {
        match self {
            Self::Pan => 0.0,
            Self::Profile | Self::Inspect => 160.0,
            Self::Frame | Self::Spectrum | Self::Forbid => 84.0,
        }
    }
}

impl Tools {
    pub fn is_panning(&self) -> bool {
        self.tool == Tool::Pan
    }

    /// Fills `room` with the tool bar, the canvas that `paint` draws on, `gutter` points left free
    /// beside it, and the tool's drawer.
    pub fn stage_ui(
        &mut self,
        ui: &mut Ui,
        (room, gutter): (Rect, f32),
        ground: &Ground,
        view: &mut View,
        paint: impl FnOnce(&Canvas, &mut View),
    ) -> Canvas {
        if self.marked_on != ground.extent.key || ui.input(|input| input.key_pressed(Key::Escape)) {
            (self.mark, self.marked_on) = (None, ground.extent.key.clone());
        }
        if !self.tool.fits(ground) {
            (self.tool, self.mark) = (Tool::Pan, None);
        }
        let (above, drawer) = room.split_top_bottom_at_y(room.bottom() - self.tool.drawer_height());
        let (bar, plot) = above.split_top_bottom_at_y(above.top() + BAR_HEIGHT);
        let mut part =
            |name: &str, rect| ui.new_child(UiBuilder::new().id_salt(name).max_rect(rect));
        let (mut bar, mut drawer) = (part("tools", bar), part("drawer", drawer));
        let mut plot = part("plot", plot.with_max_x(plot.right() - gutter));

        let tool = self.tool;
        let refits = widgets::controls(&mut bar, |ui| self.bar_ui(ui, ground));
        let canvas = Canvas::show(&mut plot, &ground.extent, tool == Tool::Pan, refits);
        paint(&canvas, view);
        if tool != Tool::Pan && tool == self.tool {
            self.track(ui, &canvas);
            drawer.add_space(space::XS);
            text::well(&mut drawer, |ui| {
                ui.set_height(ui.available_height());
                self.drawer_ui(ui, &canvas, ground, view);
            });
        }
        if let Some(point) = canvas.response.hover_pos().map(|pointer| canvas.sample(pointer)) {
            let value = ground.surface.as_ref().and_then(|surface| surface.reading(point));
            let words =
                format!("{point:.5}{}", value.map(|it| format!(" · {it:.4}")).unwrap_or_default());
            let corner = canvas.response.rect.left_bottom() + vec2(6.0, -6.0);
            canvas.tag(corner, Align2::LEFT_BOTTOM, &words);
        }
        canvas
    }

    /// Returns whether to show everything again.
    fn bar_ui(&mut self, ui: &mut Ui, ground: &Ground) -> bool {
        ui.spacing_mut().item_spacing.x = 2.0;
        for (tool, symbol, name, _) in TOOLS.into_iter().filter(|(tool, ..)| tool.fits(ground)) {
            if widgets::icon_button(ui, symbol, name, tool == self.tool).clicked() {
                (self.tool, self.mark) = (tool, None);
                ui.ctx().request_repaint();
            }
        }
        ui.add_space(space::S);
        let refits = widgets::icon_button(ui, icon::FIT, "Show everything", false).clicked();
        if self.is_panning() {
            ui.add_space(space::S);
            let help = Font::Caption.text(self.tool.words().1).color(Palette::of(ui).faint);
            ui.add(egui::Label::new(help).truncate().selectable(false));
        }
        refits
    }

    fn track(&mut self, ui: &Ui, canvas: &Canvas) {
        let response = canvas.response.clone().on_hover_cursor(CursorIcon::Crosshair);
        let Some(to) = response.interact_pointer_pos().map(|it| canvas.sample(it)) else { return };
        if self.tool == Tool::Spectrum {
            self.mark = Some((to, to));
        } else if response.drag_started() {
            let origin = ui.input(|input| input.pointer.press_origin());
            self.mark = origin.map(|origin| (canvas.sample(origin), to));
        } else if let Some(mark) =
            self.mark.as_mut().filter(|_| response.dragged() || response.drag_stopped())
        {
            mark.1 = to;
        }
    }

    fn drawer_ui(&mut self, ui: &mut Ui, canvas: &Canvas, ground: &Ground, view: &mut View) {
        let mark = self.mark.filter(|(from, to)| from != to || self.tool == Tool::Spectrum);
        let Some((from, to)) = mark else {
            let (name, help) = self.tool.words();
            text::strong(ui, name);
            return drop(text::muted(ui, help));
        };
        let (palette, is_settled) = (Palette::of(ui), !canvas.response.dragged());
        let is_sent = match (self.tool, &ground.surface) {
            (Tool::Frame, _) => frame_ui(ui, canvas, square(from, to, ground.angle), view),
            (Tool::Spectrum, _) => {
                canvas.cross(to, palette.caution);
                self.spectrum_ui(ui, to, view)
            }
            (Tool::Forbid, _) => {
                let region = Region { radius: canvas.rounded(from.distance_to(to)), center: from };
                canvas.disc(from, region.radius, palette.danger, "");
                self.forbid_ui(ui, region, view)
            }
            (Tool::Profile, Some(surface)) => {
                canvas.line(&[from, to], INK);
                canvas.dot(from, INK);
                return surface.profile_ui(ui, from, to);
            }
            (Tool::Inspect, Some(surface)) => {
                canvas.region(surface.between(from, to), INK);
                return surface.inspect_ui(
                    ui,
                    is_settled.then_some((from, to)),
                    &mut self.measured,
                    view,
                );
            }
            _ => false,
        };
        if is_sent {
            self.mark = None;
        }
    }

    fn spectrum_ui(&mut self, ui: &mut Ui, place: Point, view: &mut View) -> bool {
        script_ui(ui, &format!("move to {place}"));
        widgets::controls(ui, |ui| {
            let ends = self.sweep.iter_mut().zip(["From", "to"]);
            let volts: Vec<_> = ends
                .filter_map(|(typed, name)| value_field(ui, name, typed, "bias", "").1)
                .collect();
            let script = match volts.as_slice() {
                [from, to] => Some(format!("move to {place}; spectrum {from} to {to}")),
                _ => None,
            };
            run_button_ui(ui, widgets::primary_button(ui, "Take spectrum"), script, view)
        })
    }

    fn forbid_ui(&mut self, ui: &mut Ui, region: Region, view: &mut View) -> bool {
        use ActionKind::{Move, Poke, Pulse, Spectrum};
        let kinds: &[_] =
            if self.bars_the_tip { &[Pulse, Poke, Spectrum, Move] } else { &[Pulse, Poke] };
        script_ui(ui, &format!("within {region}"));
        widgets::controls(ui, |ui| {
            let choices = [(false, "Pulses and pokes"), (true, "The tip altogether")];
            widgets::segmented(ui, &mut self.bars_the_tip, &choices);
            let forbids =
                ui.add(widgets::filled_button(ui, Palette::of(ui).danger, "Forbid")).clicked();
            for &kind in kinds.iter().filter(|_| forbids) {
                let rule = Rule::Forbid { kind, region: Some(region) }.to_string();
                view.calls.send_once(Request::AddRule { rule, scope: Scope::Sample });
            }
            forbids
        })
    }
}

fn script_ui(ui: &mut Ui, script: &str) {
    ui.add(egui::Label::new(Font::Code.text(script)).truncate());
}

fn frame_ui(ui: &mut Ui, canvas: &Canvas, drawn: Frame, view: &mut View) -> bool {
    let (size, center) = (canvas.rounded(drawn.width), canvas.rounded_point(drawn.center));
    canvas.region(Frame { center, width: size, height: size, ..drawn }, INK);
    let script = format!("frame size {size} center {center} angle {}", drawn.angle);
    script_ui(ui, &script);
    widgets::controls(ui, |ui| {
        let scan = widgets::primary_button(ui, widgets::labelled(icon::PLAY, "Scan it"));
        run_button_ui(ui, scan, Some(format!("{script}; scan")), view)
            | run_button_ui(ui, widgets::button("Only set the frame"), Some(script), view)
    })
}

/// The square at `angle` that has a corner at `from` and reaches `to`.
fn square(from: Point, to: Point, angle: Degrees) -> Frame {
    let unit = Frame { center: from, width: Meters(1.0), height: Meters(1.0), angle };
    let (right, up) = place_in(unit, to);
    let side = right.abs().max(up.abs());
    let center = unit.point_at(side.copysign(right) / 2.0, side.copysign(up) / 2.0);
    Frame { center, width: Meters(side), height: Meters(side), angle }
}
