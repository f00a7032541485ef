//! Comma-separated values in SI units, under one row of titles.

use crate::{DataFile, Region, Shape, Signal};

/// A value that was not measured is an empty cell.
pub fn write(file: &DataFile, only: Option<&Signal>, region: Region) -> Vec<u8> {
    let is_sweep = matches!(file.shape, Shape::Sweep { .. });
    let (width, (columns, rows)) = match file.shape {
        Shape::Image { pixels, lines } => (pixels, region.window(pixels, lines)),
        Shape::Sweep { points } => (1, (0..1, 0..points)),
    };
    let signals: Vec<_> = match only {
        Some(only) => {
            file.channels.first().filter(|_| is_sweep).into_iter().chain([only]).collect()
        }
        None => file.channels.iter().collect(),
    };
    let place_titles = match file.header.frame {
        _ if is_sweep => &[][..],
        Some(_) => &["Column", "Row", "Scanner X (m)", "Scanner Y (m)"],
        None => &["Column", "Row"],
    };

    let mut table = String::new();
    let mut push_row = |cells: Vec<String>, mark: &str| {
        table.extend([
            cells.join(",").as_str(),
            if file.header.simulated { mark } else { "" },
            "\r\n",
        ]);
    };
    let titles = place_titles.iter().map(|title| text(title));
    push_row(
        titles.chain(signals.iter().map(|signal| text(&signal.title()))).collect(),
        ",Simulated",
    );
    for (x, y) in rows.flat_map(|y| columns.clone().map(move |x| (x, y))) {
        let mut cells = if is_sweep { Vec::new() } else { vec![x.to_string(), y.to_string()] };
        cells.extend(
            file.point_at(x, y)
                .into_iter()
                .flat_map(|p| [p.x, p.y])
                .map(|m| format!("{:.8e}", m.0)),
        );
        let value =
            |signal: &&Signal| signal.values.get(y * width + x).copied().filter(|v| v.is_finite());
        cells.extend(
            signals
                .iter()
                .map(|signal| value(signal).map(|v| format!("{v:e}")).unwrap_or_default()),
        );
        push_row(cells, ",TRUE");
    }
    table.into_bytes()
}

/// A spreadsheet takes a cell that starts with a sign or a digit for a formula, a number or a date,
/// even within quotes. An apostrophe keeps it text.
fn text(text: &str) -> String {
    let guard = if text.starts_with(char::is_alphabetic) { "" } else { "'" };
    format!("\"{guard}{}\"", text.replace('"', "\"\""))
}
