//! A Pfeiffer TPG 262 with a gauge on the chamber, and none on its second channel.

use drivers::SIMULATOR_NAME;
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64Mcg;
use spm::Seconds;

use super::{Firmware, Step, take_line};

const ENQ: u8 = 5;
const ACK: &str = "\u{6}";
const NAK: &str = "\u{15}";
/// A plausible number comes with the status of no sensor.
const NO_SENSOR: &str = "5,2.0000E-02";
const SYNTAX_ERROR: &str = "0001";
const NOISE: f64 = 0.02;
/// One millibar in each unit, by its number.
const PER_MBAR: [f64; 3] = [1.0, 760.0 / 1013.25, 100.0];

pub struct Tpg {
    pub pressure_mbar: f64,
    /// Of the first gauge; 0 is good.
    pub status: u8,
    /// 0 is mbar, 1 Torr and 2 Pa.
    pub unit: usize,
    /// What an enquiry is answered for.
    asked: String,
    noise: Pcg64Mcg,
}

impl Tpg {
    pub fn new(seed: u64) -> Self {
        let noise = Pcg64Mcg::seed_from_u64(seed);
        Self { pressure_mbar: 2e-10, status: 0, unit: 0, asked: String::new(), noise }
    }

    fn answer(&mut self) -> Option<String> {
        let jitter = 1.0 + self.noise.random_range(-NOISE..NOISE);
        let pressure = self.pressure_mbar * PER_MBAR.get(self.unit)? * jitter;
        let first = format!("{},{pressure:.4E}", self.status);
        Some(match self.asked.as_str() {
            "PNR" => format!("302-510-A {SIMULATOR_NAME}"),
            "TID" => "IKR11,noSEn".to_owned(),
            "UNI" => self.unit.to_string(),
            "PR1" => first,
            "PR2" => NO_SENSOR.to_owned(),
            "PRX" => format!("{first},{NO_SENSOR}"),
            _ => return None,
        })
    }
}

impl Firmware for Tpg {
    fn step(&mut self, input: &mut Vec<u8>, _: Seconds) -> Option<Step> {
        if input.first() == Some(&ENQ) {
            input.remove(0);
            let answer = self.answer().unwrap_or_else(|| SYNTAX_ERROR.to_owned());
            return Some(Step::at_once(format!("ENQ {}", self.asked), Some(answer)));
        }
        self.asked = take_line(input)?;
        let receipt = if self.answer().is_some() { ACK } else { NAK };
        Some(Step::at_once(self.asked.clone(), Some(receipt.to_owned())))
    }
}
