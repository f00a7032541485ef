//! A saved measurement at a glance.

use api::{Body, Entry, Thumbnail};
use egui::{Align2, Color32, ColorImage, Rect, Response, Role, Sense, TextureId, Ui, Vec2, pos2};

use super::bench::ColorMap;
use super::{Link, View};
use crate::design::icon;
use crate::design::tokens::{Font, Palette, RADIUS, space};
use crate::state::Preview;

/// `None` for a curve.
pub fn texture(ctx: &egui::Context, preview: &Preview) -> Option<TextureId> {
    let Thumbnail::Image { width, levels } = &preview.thumbnail else { return None };
    let height = levels.len().checked_div(*width)?;
    let load = || {
        let mut colors = ColorMap::default().table();
        colors[0] = Color32::TRANSPARENT;
        let pixels = levels.iter().map(|level| colors[usize::from(*level)]).collect();
        ctx.load_texture("thumbnail", ColorImage::new([*width, height], pixels), Default::default())
    };
    Some(preview.texture.get_or_init(load).id())
}

pub fn thumbnail_ui(ui: &mut Ui, file: &str, side: f32, sense: Sense, view: &mut View) -> Response {
    let palette = Palette::of(ui);
    let (rect, response) = ui.allocate_exact_size(Vec2::splat(side), sense);
    if !ui.is_rect_visible(rect) {
        return response;
    }
    let (painter, radius) = (ui.painter(), RADIUS - 3.0);
    painter.rect_filled(rect, radius, palette.well);
    let preview = view.state.gallery.preview(file, view.calls);
    response.widget_info(|| {
        egui::WidgetInfo::labeled(Role::Image, true, if preview.is_some() { file } else { "" })
    });
    if let Some(texture) = preview.and_then(|preview| texture(ui.ctx(), preview)) {
        egui::Image::new((texture, rect.size())).corner_radius(radius).paint_at(ui, rect);
    } else if let Some(Preview { thumbnail: Thumbnail::Curve(levels), .. }) = preview {
        painter.line(curve(levels, rect.shrink(side / 8.0)), (1.5, palette.series[0]));
    } else {
        painter.text(
            rect.center(),
            Align2::CENTER_CENTER,
            icon::FILE,
            Font::Icon.id(),
            palette.faint,
        );
    }
    let outline =
        if sense.senses_click() && response.hovered() { palette.accent } else { palette.border };
    painter.rect_stroke(rect, radius, (1.0, outline), egui::StrokeKind::Inside);
    response
}

fn curve(levels: &[u8], rect: Rect) -> Vec<egui::Pos2> {
    let last = levels.len().max(2) - 1;
    let point = |(index, level): (usize, &u8)| {
        let (across, up) = (index as f32 / last as f32, f32::from(*level) / 255.0);
        pos2(rect.left() + across * rect.width(), rect.bottom() - up * rect.height())
    };
    levels.iter().enumerate().filter(|(_, level)| **level > 0).map(point).collect()
}

pub fn saved_file(entry: &Entry) -> Option<&str> {
    match &entry.body {
        Body::Outcome { file, .. } => file.as_deref(),
        _ => None,
    }
}

/// What these entries saved, each a click away from its plot.
pub fn files_ui<'a>(
    ui: &mut Ui,
    entries: impl Iterator<Item = &'a Entry>,
    side: f32,
    view: &mut View,
) {
    ui.horizontal_wrapped(|ui| {
        ui.spacing_mut().item_spacing = Vec2::splat(space::S - 2.0);
        for (entry, file) in entries.filter_map(|entry| Some((entry, saved_file(entry)?))) {
            let shown = thumbnail_ui(ui, file, side, Sense::click(), view);
            if shown.on_hover_ui(|ui| drop(ui.label(entry.body.to_string()))).clicked() {
                view.links.push(Link::File(file.into()));
            }
        }
    });
}
