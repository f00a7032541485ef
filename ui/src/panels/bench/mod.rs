//! The bench: the scan as it grows, strip charts of current and Z, and the latest spectrum.

mod charts;
mod picture;
mod scan;

use egui::{Rect, Ui, UiBuilder, vec2};

use crate::design::tokens::space;
use crate::design::widgets;
use crate::panels::{Panel, View};

#[derive(Default)]
pub struct Bench {
    scan: scan::ScanView,
}

impl Panel for Bench {
    fn ui(&mut self, ui: &mut Ui, view: &mut View) {
        let state = view.state;
        let whole = ui.available_rect_before_wrap().shrink(space::M);
        // The image is square, and the charts get the width that it cannot use.
        let side_width = (whole.width() - whole.height() - 2.0 * space::L).clamp(250.0, 520.0);
        let (image, side) = whole.split_left_right_at_x(whole.right() - side_width);
        tile_ui(ui, image.with_max_x(image.right() - space::M), |ui| self.scan.ui(ui, state));

        let charts = [charts::current_ui, charts::z_ui, charts::spectrum_ui];
        let mut corner = side.min;
        for (chart_ui, share) in charts.into_iter().zip([0.3, 0.3, 0.4]) {
            let height = ((side.height() - 2.0 * space::M) * share).round();
            let rect = Rect::from_min_size(corner, vec2(side_width, height));
            tile_ui(ui, rect, |ui| chart_ui(ui, state));
            corner.y += height + space::M;
        }
    }
}

fn tile_ui(ui: &mut Ui, rect: Rect, contents: impl FnOnce(&mut Ui)) {
    let frame = widgets::card_frame(ui);
    let inner = rect - frame.total_margin();
    ui.painter().add(frame.paint(inner));
    contents(&mut ui.new_child(UiBuilder::new().max_rect(inner)));
}
