//! The `[red_panda]` table of `settings.toml`. No key has a default, since each depends on how the
//! microscope was built.

use drivers::red_panda::Calibration;
use serde::Deserialize;
use spm::{Action, Amps, Meters, Quantity, Seconds, Unit, Volts};

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(try_from = "Written")]
pub struct RedPandaSettings(pub Calibration);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    x_per_count: String,
    y_per_count: String,
    z_per_count: String,
    current_per_count: String,
    bias_range: String,
    sample_time: String,
    gains: [f64; 2],
    setpoint: String,
    approach_steps: i16,
}

impl TryFrom<Written> for RedPandaSettings {
    type Error = String;

    fn try_from(written: Written) -> Result<Self, String> {
        // The bounds are wide, and there to catch a wrong prefix.
        let length = |key, text| between(key, text, Unit::Meters, 1e-14, 1e-9).map(Meters);
        let current = |key, text, most| between(key, text, Unit::Amps, 1e-16, most).map(Amps);
        let Written { gains: [p, i], approach_steps, .. } = written;
        if !((0.0..=1e3).contains(&p) && (1e-9..=1e3).contains(&i)) {
            return Err("`gains` is [P, I], with P from 0 and I from 1e-9, both to 1000".into());
        }
        if !(1..=200).contains(&approach_steps.unsigned_abs()) {
            return Err("`approach_steps` is 1 to 200, of either sign".into());
        }
        let calibration = Calibration {
            x_per_count: length("x_per_count", &written.x_per_count)?,
            y_per_count: length("y_per_count", &written.y_per_count)?,
            z_per_count: length("z_per_count", &written.z_per_count)?,
            current_per_count: current("current_per_count", &written.current_per_count, 1e-9)?,
            bias_range: Volts(between("bias_range", &written.bias_range, Unit::Volts, 0.01, 20.0)?),
            sample_time: Seconds(between(
                "sample_time",
                &written.sample_time,
                Unit::Seconds,
                1e-6,
                1e-2,
            )?),
            gains: [p, i],
            setpoint: current("setpoint", &written.setpoint, 1e-6)?,
            approach_steps,
        };
        let regulated = calibration.envelope().admit(Action::Setpoint(calibration.setpoint));
        regulated.map(|()| Self(calibration)).map_err(|fact| format!("`setpoint`: {fact}"))
    }
}

fn between(key: &str, text: &str, unit: Unit, least: f64, most: f64) -> Result<f64, String> {
    match script::prose::quantities(text)[..] {
        [given] if given.unit == unit && (least..=most).contains(&given.value) => Ok(given.value),
        _ => {
            let [least, most] = [least, most].map(|value| Quantity { value, unit });
            Err(format!("`{key}` is {text:?}: expected {least} to {most}, with its unit"))
        }
    }
}
