//! A Lake Shore 336 on a helium cryostat: the stage on input A, with heater 1, and a shield on B.

use std::time::Instant;

use drivers::SIMULATOR_NAME;
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64Mcg;
use spm::Seconds;

use super::{Firmware, Step, take_line};

const BATH_K: f64 = 4.2;
const SHIELD_K: f64 = 77.4;
const NOISE_K: f64 = 0.002;
const RELAXATION_S: f64 = 20.0;
/// How far above the bath each heater range can hold the stage.
const REACH_K: [f64; 4] = [0.0, 3.0, 30.0, 300.0];
const POWER_ON: u8 = 128;
const COMMAND_ERROR: u8 = 32;
const EXECUTION_ERROR: u8 = 16;
const INVALID_READING: u8 = 1;

pub struct LakeShore {
    pub identity: String,
    pub bath_k: f64,
    pub stage_k: f64,
    /// What `RDGST?` says of input A.
    pub status_of_a: u8,
    /// 1 is kelvin, 2 is Celsius.
    pub preferred_unit: u8,
    /// A higher setpoint is cut down to this, with no word of it.
    pub setpoint_limit_k: f64,
    pub setpoints: [f64; 4],
    pub ranges: [usize; 4],
    event_status: u8,
    updated: Instant,
    noise: Pcg64Mcg,
}

impl LakeShore {
    pub fn new(seed: u64) -> Self {
        Self {
            identity: format!("LSCI,MODEL336,{SIMULATOR_NAME}/0,1.0"),
            bath_k: BATH_K,
            stage_k: BATH_K,
            status_of_a: 0,
            preferred_unit: 1,
            setpoint_limit_k: f64::INFINITY,
            setpoints: [0.0; 4],
            ranges: [0; 4],
            event_status: POWER_ON,
            updated: Instant::now(),
            noise: Pcg64Mcg::seed_from_u64(seed),
        }
    }

    /// How far above the bath the heater is taking the stage.
    fn heating_k(&self) -> f64 {
        (self.setpoints[0] - self.bath_k).clamp(0.0, REACH_K[self.ranges[0]])
    }

    fn relax(&mut self) {
        let passed = std::mem::replace(&mut self.updated, Instant::now()).elapsed();
        let goal_k = self.bath_k + self.heating_k();
        self.stage_k =
            goal_k + (self.stage_k - goal_k) * (-passed.as_secs_f64() / RELAXATION_S).exp();
    }

    fn kelvin(&mut self, input: &str) -> Result<String, u8> {
        let noise_k = self.noise.random_range(-NOISE_K..NOISE_K);
        let kelvin = match input {
            "A" => self.stage_k + noise_k,
            "B" => SHIELD_K + noise_k,
            "C" | "D" => 0.0,
            _ => return Err(EXECUTION_ERROR),
        };
        Ok(format!("{kelvin:+08.3}"))
    }

    /// The reply if there is one, or the bit of the error.
    fn obey(&mut self, command: &str) -> Result<Option<String>, u8> {
        let (verb, rest) = command.split_once(' ').unwrap_or((command, ""));
        let arguments: Vec<&str> = rest.split(',').map(str::trim).collect();
        let output = |text: &str| {
            (0..4).find(|index| (index + 1).to_string() == text).ok_or(EXECUTION_ERROR)
        };
        let reply = match (verb, &arguments[..]) {
            ("*IDN?", _) => self.identity.clone(),
            ("*ESR?", _) => format!("{:03}", std::mem::take(&mut self.event_status)),
            ("*OPC?", _) => "1".to_owned(),
            ("KRDG?", ["0"]) => {
                let all: Result<Vec<_>, _> =
                    ["A", "B", "C", "D"].into_iter().map(|input| self.kelvin(input)).collect();
                all?.join(",")
            }
            ("KRDG?", [input]) => self.kelvin(input)?,
            ("RDGST?", ["A"]) => format!("{:03}", self.status_of_a),
            ("RDGST?", ["B"]) => "000".to_owned(),
            ("RDGST?", ["C" | "D"]) => format!("{INVALID_READING:03}"),
            ("INTYPE?", ["A" | "B" | "C" | "D"]) => format!("1,0,0,0,{}", self.preferred_unit),
            ("OUTMODE?", [number]) => format!("1,{},0", output(number)? + 1),
            ("SETP?", [number]) => format!("{:+08.3}", self.setpoints[output(number)?]),
            ("RANGE?", [number]) => self.ranges[output(number)?].to_string(),
            ("HTR?", ["1"]) => {
                format!("{:+06.1}", 100.0 * self.heating_k() / REACH_K[self.ranges[0].max(1)])
            }
            ("HTR?", ["2"]) => "+000.0".to_owned(),
            ("SETP", [number, value]) => {
                let value = value.parse().ok().filter(|value: &f64| value.is_finite());
                self.setpoints[output(number)?] =
                    value.ok_or(EXECUTION_ERROR)?.min(self.setpoint_limit_k);
                return Ok(None);
            }
            ("RANGE", [number, range]) => {
                let range = range.parse().ok().filter(|range| *range < REACH_K.len());
                self.ranges[output(number)?] = range.ok_or(EXECUTION_ERROR)?;
                return Ok(None);
            }
            _ => return Err(COMMAND_ERROR),
        };
        Ok(Some(reply))
    }
}

impl Firmware for LakeShore {
    fn step(&mut self, input: &mut Vec<u8>, _: Seconds) -> Option<Step> {
        let line = take_line(input)?;
        self.relax();
        let mut replies = Vec::new();
        let commands = line.split(';').map(|command| command.trim().trim_start_matches(':'));
        for command in commands.filter(|command| !command.is_empty()) {
            match self.obey(&command.to_uppercase()) {
                Ok(reply) => replies.extend(reply),
                Err(bit) => self.event_status |= bit,
            }
        }
        Some(Step::at_once(line, (!replies.is_empty()).then(|| replies.join(";"))))
    }
}
