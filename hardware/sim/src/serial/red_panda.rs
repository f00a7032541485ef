//! A Red Panda board on the simulated junction, with the habits of its firmware that can do harm:
//! any four bytes are a command, nothing is read during a scan, the gains start at zero, and
//! closing the loop throws Z to the middle of its range. Its own approach and sweep are left out.

use std::time::Instant;

use drivers::SIMULATOR_NAME;
use drivers::red_panda::{Calibration, MIDDLE, WHO_ARE_YOU, Z_FARTHEST, Z_NEAREST};
use spm::{Direction, Meters, Seconds};

use super::{Firmware, Step};
use crate::physics::{Junction, NM_PER_M};
use crate::{Config, Speed};

const SCALE: Calibration = Calibration::SIMULATOR;
const COMMAND_BYTES: usize = 4;
/// The firmware waits this long for another digit.
const NUMBER_TIMEOUT: Seconds = Seconds(1.0);
const MOTOR_STEP: Seconds = Seconds(0.015);
/// Where the loop holds Z at the start.
const FIRST_Z: i32 = 42_000;
const MOST_PIXELS: i32 = 2048;
/// Of one command, so that none keeps the simulator busy for good.
const MOST_SAMPLES: i64 = 10_000_000;
const MOST_MOTOR_STEPS: u32 = 10_000;

pub struct RedPanda {
    /// Whether it names itself when asked. The real board does not.
    pub owns_up: bool,
    junction: Junction,
    speed: Speed,
    /// The junction's Z at the middle code.
    z_zero_nm: f64,
    /// The codes of the bias, X and Y; 0 for one that was never written.
    outputs: [i32; 3],
    z_written: bool,
    motor_steps: i64,
    started: Instant,
    updated: Instant,
}

impl RedPanda {
    /// Tunnelling at 1 V and 100 pA.
    pub fn new(config: Config) -> Self {
        let mut junction = Junction::new(config);
        let bias = MIDDLE + (junction.bias_v() / SCALE.bias(MIDDLE + 1).0).round() as i32;
        junction.set_bias(SCALE.bias(bias).0);
        Self {
            owns_up: true,
            z_zero_nm: junction.z_nm() - SCALE.z(FIRST_Z).0 * NM_PER_M,
            junction,
            speed: config.speed,
            outputs: [bias, MIDDLE, MIDDLE],
            z_written: true,
            motor_steps: 0,
            started: Instant::now(),
            updated: Instant::now(),
        }
    }

    pub fn crashes(&self) -> u32 {
        self.junction.crashes
    }

    pub fn gap_nm(&self) -> f64 {
        self.junction.gap_nm()
    }

    /// As if the sample had drifted this many of Z's counts towards the tip, and the loop with it.
    pub fn drift_nearer(&mut self, counts: i32) {
        self.z_zero_nm -= f64::from(counts) * SCALE.z_per_count.0 * NM_PER_M;
    }

    /// As after its power was cut.
    pub fn reset(&mut self) {
        self.junction.withdraw();
        self.junction.held = true;
        (self.outputs, self.z_written, self.motor_steps) = ([0; 3], false, 0);
    }

    fn code_of_z(&self, z_nm: f64) -> i32 {
        SCALE.z_code(Meters((z_nm - self.z_zero_nm) / NM_PER_M))
    }

    fn z_nm_of(&self, code: i32) -> f64 {
        self.z_zero_nm + SCALE.z(code).0 * NM_PER_M
    }

    fn set_z(&mut self, code: i32) {
        self.z_written = true;
        self.junction.set_z(self.z_nm_of(code));
    }

    fn keep_z_in_range(&mut self) {
        let z_nm = self.junction.z_nm().clamp(self.z_nm_of(Z_NEAREST), self.z_nm_of(Z_FARTHEST));
        if self.junction.regulating() && z_nm != self.junction.z_nm() {
            self.junction.set_z(z_nm);
        }
    }

    /// One sample's time, on the way to these codes.
    fn travel(&mut self, x: i32, y: i32) {
        self.outputs[1..].copy_from_slice(&[x, y]);
        self.junction.travel(SCALE.point(x, y).into(), SCALE.sample_time.0);
        self.keep_z_in_range();
    }

    fn counts(current_a: f64) -> i16 {
        (current_a / SCALE.current_per_count.0).round() as i16
    }

    fn status(&mut self) -> String {
        let (reading, [bias, x, y]) = (self.junction.watch(), self.outputs);
        let z = if self.z_written { self.code_of_z(reading.z_nm) } else { 0 };
        let (current, closed) =
            (Self::counts(reading.current_a), u8::from(self.junction.feedback_on));
        let (steps, ms) = (self.motor_steps, self.started.elapsed().as_millis());
        format!("{bias},{z},{x},{y},{current},{steps},0,{closed},0,{ms}")
    }

    /// The lines, and how many samples they took. What would overrun the real board does nothing.
    fn scan(&mut self, [x0, x1, lines, y0, y1, pixels, samples]: [i32; 7]) -> (Vec<String>, i64) {
        let per_line = i64::from(pixels) * i64::from(samples);
        let in_range = [x0, x1, y0, y1].iter().all(|&code| u16::try_from(code).is_ok());
        let sane = in_range && (1..=MOST_PIXELS).contains(&pixels) && lines > 0 && samples > 0;
        if !sane || per_line.saturating_mul(lines.into()) > MOST_SAMPLES {
            return (Vec::new(), 0);
        }
        let [_, mut x, mut y] = self.outputs;
        let mut taken = i64::from((x0 - x).abs() + (y0 - y).abs());
        while (x, y) != (x0, y0) {
            (x, y) = if x != x0 { (x + (x0 - x).signum(), y) } else { (x, y + (y0 - y).signum()) };
            self.travel(x, y);
        }
        let y_at = |sample: i64| y0 + (i64::from(y1 - y0) * sample / per_line) as i32;
        let mut replies = Vec::new();
        for line in 0..lines {
            let x = x0 + (i64::from(x1 - x0) * i64::from(line) / i64::from(lines)) as i32;
            let measure = |sample| {
                self.travel(x, y_at(sample));
                let reading = self.junction.record();
                let error = (self.junction.setpoint_a() / reading.current_a.abs()).ln() * 1e3;
                [i64::from(error as i16), self.code_of_z(reading.z_nm).into()]
            };
            let measured: Vec<[i64; 2]> = (0..per_line).map(measure).collect();
            for (column, name) in ["A", "Z"].into_iter().enumerate() {
                let mean = |pixel: &[[i64; 2]]| {
                    (pixel.iter().map(|it| it[column]).sum::<i64>() / i64::from(samples))
                        .to_string()
                };
                let row: Vec<String> = measured.chunks(samples as usize).map(mean).collect();
                replies.push(format!("{name},{line},{}", row.join(",")));
            }
            (0..per_line).rev().for_each(|sample| self.travel(x, y_at(sample)));
            taken += 2 * per_line;
        }
        replies.push("D".to_owned());
        (replies, taken)
    }

    fn obey(&mut self, verb: &str, numbers: &[f64]) -> (Vec<String>, Seconds) {
        let whole: Vec<i32> = numbers.iter().map(|&number| number as i32).collect();
        let wrapped = |code: i32| i32::from(code as u16);
        let [_, x, y] = self.outputs;
        let mut lines = Vec::new();
        let mut takes = Seconds(0.0);
        match (verb, &whole[..]) {
            ("GSTS", _) => lines.push(self.status()),
            ("ADCR", _) => lines.push(Self::counts(self.junction.watch().current_a).to_string()),
            (WHO_ARE_YOU, _) if self.owns_up => lines.push(SIMULATOR_NAME.to_owned()),
            ("RSET", _) => self.reset(),
            ("CCOF" | "STOP", _) => self.junction.feedback_on = false,
            ("BIAS", &[code]) => {
                self.outputs[0] = code;
                self.junction.set_bias(SCALE.bias(wrapped(code)).0);
            }
            ("DACX", &[code]) => self.travel(wrapped(code), y),
            ("DACY", &[code]) => self.travel(x, wrapped(code)),
            ("DACZ", &[code]) => self.set_z(wrapped(code)),
            ("PIDS", _) => self.junction.held = numbers[1] <= 0.0,
            ("CCON", &[target]) => {
                self.junction.set_setpoint(SCALE.current(target).0.abs());
                self.junction.feedback_on = true;
                self.set_z(MIDDLE);
            }
            ("MTMV", &[steps]) => {
                let direction = if steps > 0 { Direction::ZMinus } else { Direction::ZPlus };
                let count = steps.unsigned_abs().min(MOST_MOTOR_STEPS);
                (0..count).for_each(|_| self.junction.coarse_step(direction));
                self.motor_steps += i64::from(steps);
                takes = MOTOR_STEP * f64::from(count);
            }
            ("SCST", &[x0, x1, nx, y0, y1, ny, samples]) => {
                let taken;
                (lines, taken) = self.scan([x0, x1, nx, y0, y1, ny, samples]);
                takes = SCALE.sample_time * taken as f64;
            }
            _ => {}
        }
        (lines, takes)
    }
}

impl Firmware for RedPanda {
    fn step(&mut self, input: &mut Vec<u8>, silence: Seconds) -> Option<Step> {
        let mut used = input.len().min(COMMAND_BYTES);
        let verb = String::from_utf8_lossy(input.get(..used).filter(|_| used > 0)?).into_owned();
        let count = match verb.as_str() {
            "BIAS" | "DACX" | "DACY" | "DACZ" | "MTMV" | "CCON" => 1,
            "PIDS" => 3,
            "SCST" => 7,
            _ => 0,
        };
        let is_numeral = |byte: &&u8| byte.is_ascii_digit() || b"-.".contains(byte);
        let mut numbers = Vec::new();
        for _ in 0..count {
            let start = used + input[used..].iter().take_while(|byte| !is_numeral(byte)).count();
            used = start + input[start..].iter().take_while(is_numeral).count();
            if used == input.len() && silence < NUMBER_TIMEOUT {
                return None;
            }
            numbers.push(String::from_utf8_lossy(&input[start..used]).parse().unwrap_or(0.0));
        }
        let command = String::from_utf8_lossy(input.drain(..used).as_slice()).into_owned();

        let now = Instant::now();
        self.junction.wait(now.saturating_duration_since(self.updated).as_secs_f64());
        self.keep_z_in_range();
        let (lines, takes) = self.obey(&verb, &numbers);
        let takes = takes * self.speed.factor().recip();
        self.updated = now.max(self.updated) + takes.duration();
        let reply = lines.into_iter().map(|line| line + "\r\n").collect();
        Some(Step { command, reply, takes })
    }
}
