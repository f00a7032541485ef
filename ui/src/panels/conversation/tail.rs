//! Keeps the end of the transcript in view, unless the operator has scrolled back to read.
//! Egui's own sticking cannot be taken up again for a new message or question.

use egui::scroll_area::ScrollAreaOutput;
use egui::{ScrollArea, Ui};

#[derive(Default)]
pub struct Tail {
    is_reading_back: bool,
    offset: f32,
    /// The offset that the next pass starts from.
    jump: Option<f32>,
}

impl Tail {
    pub fn follow(&mut self) {
        self.is_reading_back = false;
    }

    pub fn scroll_area(&mut self) -> ScrollArea {
        let area = ScrollArea::vertical().auto_shrink(false);
        match self.jump.take() {
            Some(offset) => area.vertical_scroll_offset(offset),
            None => area,
        }
    }

    pub fn keep_up(&mut self, ui: &Ui, shown: &ScrollAreaOutput<()>) {
        let end = shown.content_size.y - shown.inner_rect.height();
        let before = std::mem::replace(&mut self.offset, shown.state.clamped_offset().y);
        if self.offset >= end - 1.0 {
            self.is_reading_back = false;
        } else if self.offset < before {
            self.is_reading_back = true;
        } else if !self.is_reading_back {
            self.jump = Some(end);
            ui.ctx().request_repaint();
        }
    }
}
