//! An image on the sample's axes, with its colour bar and the choice of how it is shown.

use api::spm::{Frame, ScanDirection};
use data::{ColorRange, DataFile, Selection, Shape, Signal, Value};
use egui::{Align2, Mesh, Rect, TextureHandle, Ui, UiBuilder, pos2, vec2};

use super::canvas::{Canvas, Extent};
use super::picture::{ColorMap, Levelling, Look, Picture};
use super::probe::Surface;
use super::tools::{Ground, Tools};
use crate::design::tokens::{CONTROL_HEIGHT, Font, Palette, space};
use crate::design::{icon, widgets};
use crate::panels::View;

const BAR_WIDTH: f32 = 62.0;
const LEVELLINGS: [(Levelling, &str); 3] =
    [(Levelling::Plane, "Plane"), (Levelling::Lines, "Lines"), (Levelling::Raw, "Raw")];
const RANGES: [(ColorRange, &str); 3] = [
    (ColorRange::Full, "All values"),
    (ColorRange::Automatic, "Automatic"),
    (ColorRange::Middle, "Middle 90%"),
];

pub struct Subject<'a> {
    pub data: &'a DataFile,
    /// `None` while it is being scanned.
    pub file: Option<&'a str>,
    /// Changes whenever `data` does.
    pub revision: u64,
    /// Its coordinates are those of the ground under the tip now.
    pub is_present: bool,
}

#[derive(Default)]
pub struct Viewer {
    /// The label of the one that the operator chose, in either direction.
    channel: Option<String>,
    /// `None` levels heights and nothing else.
    levelling: Option<Levelling>,
    map: ColorMap,
    range: ColorRange,
    hides_marks: bool,
    painted: Option<Painted>,
    pub tools: Tools,
}

struct Painted {
    of: (bool, u64, String, Look),
    picture: Picture,
    texture: TextureHandle,
}

impl Viewer {
    pub fn signal<'a>(&self, data: &'a DataFile) -> Option<&'a Signal> {
        let chosen = self.channel.as_ref().and_then(|label| data.channel(label));
        chosen.or_else(|| data.select(&Selection::default()).ok())
    }

    /// Fills the rest of `ui`. `overlay` draws on top of the image.
    pub fn ui(
        &mut self,
        ui: &mut Ui,
        subject: &Subject,
        view: &mut View,
        overlay: impl FnOnce(&Canvas, &mut View),
    ) {
        let data = subject.data;
        let frame = data.header.frame.filter(can_be_drawn);
        let (Some(frame), Shape::Image { pixels: pixels @ 1.., lines: lines @ 1.. }, Some(signal)) =
            (frame, data.shape, self.signal(data))
        else {
            return widgets::error(ui, "This image does not say how large it is.");
        };
        let usual = if data.is_height(signal) { Levelling::Plane } else { Levelling::Raw };
        let levelling = self.levelling.unwrap_or(usual);
        let look = Look { map: self.map, levelling, range: self.range };
        let of = (subject.file.is_some(), subject.revision, signal.label(), look);
        self.painted.take_if(|painted| painted.of != of);
        let Painted { picture, texture, .. } = &*self.painted.get_or_insert_with(|| {
            let picture = Picture::new(&signal.values, (pixels, lines), look);
            let texture = ui.ctx().load_texture("scan", picture.image(), Default::default());
            Painted { of, picture, texture }
        });

        let whole = ui.available_rect_before_wrap();
        let (room, footer) = whole.split_top_bottom_at_y(whole.bottom() - CONTROL_HEIGHT);
        let key = format!("{:.4} {:.4} {:.4}", frame.center, frame.size(), frame.angle);
        let ground = Ground {
            extent: Extent {
                name: "Scan image",
                key,
                points: frame.corners().into(),
                has_grid: false,
            },
            angle: frame.angle,
            surface: Some(Surface {
                frame,
                picture,
                signal,
                size: (pixels, lines),
                file: subject.file,
            }),
            is_present: subject.is_present,
        };
        let border = Palette::of(ui).border;
        let room = (room.with_max_y(room.bottom() - space::S), BAR_WIDTH);
        let canvas = self.tools.stage_ui(ui, room, &ground, view, |canvas, view| {
            canvas.outline(frame, (1.0, border));
            canvas.image(frame, texture.id());
            if !self.hides_marks {
                overlay(canvas, view);
            }
        });
        let plot = canvas.response.rect;
        color_bar_ui(
            ui,
            Rect::from_min_size(plot.right_top(), vec2(BAR_WIDTH, plot.height())),
            picture,
            signal,
        );
        let footer = &mut ui.new_child(UiBuilder::new().id_salt("look").max_rect(footer));
        widgets::controls(footer, |ui| self.choices_ui(ui, data, signal, levelling));
    }

    fn choices_ui(&mut self, ui: &mut Ui, data: &DataFile, signal: &Signal, shown: Levelling) {
        let alike = |a: &Signal, b: &Signal| (&a.name, &a.tags) == (&b.name, &b.tags);
        let twin = |of: &Signal| {
            data.channels.iter().find(|it| alike(it, of) && it.direction != of.direction)
        };
        widgets::menu(ui, &signal.name, |ui| {
            let listed = |it: &&Signal| it.direction == signal.direction || twin(it).is_none();
            for other in data.channels.iter().filter(listed) {
                if ui.selectable_label(alike(other, signal), other.title()).clicked() {
                    (self.channel, self.levelling) = (Some(other.label()), None);
                }
            }
        });
        ui.add_enabled_ui(twin(signal).is_some(), |ui| {
            let mut direction = signal.direction;
            let choices = [(ScanDirection::Forward, "Fwd"), (ScanDirection::Backward, "Bwd")];
            widgets::segmented(ui, &mut direction, &choices);
            if direction != signal.direction {
                self.channel = twin(signal).map(Signal::label);
            }
        });
        let mut levelling = shown;
        widgets::segmented(ui, &mut levelling, &LEVELLINGS);
        if levelling != shown {
            self.levelling = Some(levelling);
        }
        widgets::menu(ui, icon::PALETTE, |ui| {
            for (map, name) in ColorMap::NAMED {
                ui.selectable_value(&mut self.map, map, name);
            }
            ui.separator();
            for (range, name) in RANGES {
                ui.selectable_value(&mut self.range, range, name);
            }
            ui.separator();
            widgets::checkbox(ui, &mut self.hides_marks, Font::Body.text("Hide the marks"));
        });
    }
}

/// From a picometre to a metre across, and within a metre of the origin.
fn can_be_drawn(frame: &Frame) -> bool {
    [frame.width, frame.height].iter().all(|side| (1e-12..=1.0).contains(&side.0))
        && frame.corners().iter().all(|corner| corner.x.0.abs() + corner.y.0.abs() <= 2.0)
}

fn color_bar_ui(ui: &mut Ui, room: Rect, picture: &Picture, signal: &Signal) {
    let bar = Rect::from_center_size(room.center(), vec2(12.0, room.height() - 44.0));
    let mut mesh = Mesh::default();
    for step in (0..=255).step_by(5) {
        let y = egui::lerp(bar.bottom()..=bar.top(), step as f32 / 255.0);
        mesh.colored_vertex(pos2(bar.left(), y), picture.colors[step]);
        mesh.colored_vertex(pos2(bar.right(), y), picture.colors[step]);
    }
    for corner in 0..mesh.vertices.len() as u32 - 2 {
        mesh.add_triangle(corner, corner + 1, corner + 2);
    }
    ui.painter().add(mesh);
    let (low, high) = picture.ends;
    for (value, anchor) in [(high, Align2::CENTER_TOP), (low, Align2::CENTER_BOTTOM)] {
        let value = Value { value: value.into(), unit: signal.unit.clone() };
        let digits = if low == 0.0 { 3 } else { 4 };
        let words = if value.value == 0.0 { "0".into() } else { format!("{value:.digits$}") };
        let words = Font::Caption.text(words.replace('-', "−"));
        let place = anchor.align_size_within_rect(vec2(room.width(), 16.0), room);
        ui.place(place, egui::Label::new(words.color(Palette::of(ui).muted)).extend());
    }
}
