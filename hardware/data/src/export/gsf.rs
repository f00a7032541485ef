//! Gwyddion's simple field format.

use crate::field::Field;
use crate::header::{GSF_SIGNATURE, SIMULATED_KEY, cell};
use crate::stats::mean;
use crate::{Header, Signal};

/// The format has no NaN, so pixels that were not measured get the mean, and a field counts them.
pub fn write(header: &Header, signal: &Signal, field: &Field) -> Vec<u8> {
    let unmeasured = field.values.len() - field.measured().count();
    let frame = field.frame;
    let entries = [
        ("XRes", Some(field.width.to_string())),
        ("YRes", Some(field.height.to_string())),
        ("XReal", frame.map(|f| format!("{:e}", f.width.0))),
        ("YReal", frame.map(|f| format!("{:e}", f.height.0))),
        ("XOffset", frame.map(|f| format!("{:e}", (f.center.x - f.width * 0.5).0))),
        ("YOffset", frame.map(|f| format!("{:e}", (f.center.y - f.height * 0.5).0))),
        ("XYUnits", frame.map(|_| "m".to_owned())),
        ("ZUnits", Some(signal.unit.clone())),
        // Gwyddion shows the title on the image, and the custom fields only on request.
        ("Title", Some(signal.label() + if header.simulated { " [simulated]" } else { "" })),
        ("Angle", frame.map(|f| f.angle.0.to_string())),
        ("Bias", header.bias.map(|bias| format!("{:e} V", bias.0))),
        ("Setpoint", header.setpoint.as_ref().map(|s| format!("{:e} {}", s.value, s.unit))),
        ("Date", header.time.map(|time| time.to_string())),
        // Some readers split a line at every equals sign.
        ("Comment", header.comment.as_ref().map(|comment| comment.replace('=', "＝"))),
        (SIMULATED_KEY, header.simulated.then(|| "TRUE".to_owned())),
        ("PixelsFilledWithMean", (unmeasured > 0).then(|| unmeasured.to_string())),
    ];
    let lines =
        entries.into_iter().filter_map(|(key, value)| Some(format!("{key} = {}\n", cell(&value?))));
    let mut file = format!("{GSF_SIGNATURE}\n{}", String::from_iter(lines)).into_bytes();
    file.resize((file.len() + 1).next_multiple_of(4), 0);
    let filler = mean(field.measured().map(f64::from)) as f32;
    let filled = field.values.iter().map(|&value| if value.is_finite() { value } else { filler });
    file.extend(filled.flat_map(f32::to_le_bytes));
    file
}
