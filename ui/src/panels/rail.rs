//! The rail at the window's side, which chooses the panel.

use egui::accesskit::Role;
use egui::{Align2, Key, KeyboardShortcut, Modifiers, Response, ScrollArea, Sense, Ui, vec2};

use super::{Link, Page, View};
use crate::design::tokens::{Font, Palette, RADIUS};

const KEYS: [Key; 10] = {
    use Key::{Num0, Num1, Num2, Num3, Num4, Num5, Num6, Num7, Num8, Num9};
    [Num1, Num2, Num3, Num4, Num5, Num6, Num7, Num8, Num9, Num0]
};
const BUTTON: egui::Vec2 = vec2(60.0, 50.0);

pub fn rail_ui(ui: &mut Ui, pages: &[Page], shown: &str, view: &mut View) {
    ui.spacing_mut().item_spacing.y = 2.0;
    ScrollArea::vertical().show(ui, |ui| {
        for (index, page) in pages.iter().enumerate() {
            let mut button =
                button_ui(ui, page, page.name == shown, page.panel.waiting(view.state));
            let keys = KEYS.get(index).map(|key| KeyboardShortcut::new(Modifiers::COMMAND, *key));
            if let Some(keys) = &keys {
                button = button.on_hover_text(ui.ctx().format_shortcut(keys));
            }
            let is_called = keys.is_some_and(|keys| ui.input_mut(|it| it.consume_shortcut(&keys)));
            if button.clicked() || is_called {
                view.links.push(Link::Page(page.name));
            }
        }
    });
}

fn button_ui(ui: &mut Ui, page: &Page, is_shown: bool, waiting: usize) -> Response {
    let palette = Palette::of(ui);
    let (rect, response) = ui.allocate_exact_size(BUTTON, Sense::click());
    response.widget_info(|| egui::WidgetInfo::selected(Role::Tab, true, is_shown, page.name));
    let (painter, is_lit) = (ui.painter(), response.hovered() || response.has_focus());
    if is_shown || is_lit {
        let fill = if is_shown { palette.accent.gamma_multiply(0.14) } else { palette.control };
        painter.rect_filled(rect, RADIUS, fill);
    }
    let color = if is_shown { palette.accent } else { palette.muted };
    let write = |offset, text: &str, font: Font, color| {
        painter.text(rect.center() + offset, Align2::CENTER_CENTER, text, font.id(), color);
    };
    write(vec2(0.0, -9.0), page.symbol, Font::Icon, color);
    write(vec2(0.0, 13.0), page.name, Font::Caption, color);
    if waiting > 0 {
        let corner = vec2(15.0, -15.0);
        painter.circle_filled(rect.center() + corner, 8.0, palette.caution);
        write(corner, &waiting.min(99).to_string(), Font::Label, palette.on_fill);
    }
    response.on_hover_cursor(egui::CursorIcon::PointingHand)
}
