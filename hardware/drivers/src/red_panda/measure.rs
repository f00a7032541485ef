//! Moves, scans and spectra.

use std::sync::atomic::Ordering::SeqCst;

use spm::{
    Channel, Image, Instrument, InstrumentError, Plane, Point, Rows, ScanDirection, ScanSettings,
    Seconds, Spectrum, State, Sweep, Trace, Volts,
};

use super::calibration::{Spot, Z_FARTHEST, Z_NEAREST, z_channel};
use super::job::{Job, Raised};
use super::link::Command;
use crate::outcome::{Early, Outcome, refuse, unless_cancelled};

/// The longest that the board is left deaf, and so that a stop or a withdrawal waits.
const LONGEST_PIECE: Seconds = Seconds(0.5);
/// The firmware's sums overflow not far above this.
const MOST_SAMPLES: f64 = 4000.0;
/// A move is made in hops of this long, since the firmware's own has one speed and turns a corner.
const HOP: Seconds = Seconds(0.005);
const PAUSE_POLL: Seconds = Seconds(0.02);
const STRIP_ATTEMPTS: u32 = 3;
/// The firmware's own sweep has no settling time and cannot be stopped, so it is not used.
const SETTLE: Seconds = Seconds(0.002);
const INTEGRATE: Seconds = Seconds(0.002);
/// About what one exchange takes.
const READING: Seconds = Seconds(0.0005);
const OUT_OF_RANGE: &str = "Z is at an end of its range, so the loop no longer follows the \
    surface. Withdraw, and approach again";

impl Job<'_> {
    pub async fn glide(&mut self, to: Point) -> Outcome {
        let State { readings, scan, .. } = self.state().await?;
        let from = readings.tip;
        let finest = self.calibration.x_per_count.min(self.calibration.y_per_count);
        let (distance, time) = (from.distance_to(to), from.distance_to(to) / scan.speed);
        let hops = (time / HOP).min(distance / finest).ceil().max(1.0);
        for hop in 1..=hops as u32 {
            let left = 1.0 - f64::from(hop) / hops;
            let point = to + (from - to) * left;
            self.dwell(self.calibration.spot(point), time * hops.recip()).await?;
        }
        self.notes.lock().tip = to;
        Ok(())
    }

    /// Forward heights alone: the firmware reports no way back, and its other row holds the loop's
    /// error in place of the current.
    pub async fn scan(&mut self) -> Outcome<Image> {
        let (settings, started) = (self.state().await?.settings(), self.driver.clock.now());
        let orders = &self.driver.orders;
        orders.paused.store(false, SeqCst);
        let scanning = Raised::new(&orders.scanning);
        let mut values = Vec::new();
        let outcome = self.raster(settings.scan, &mut values).await;
        drop(scanning);
        orders.paused.store(false, SeqCst);
        unless_cancelled(outcome)?;
        values.resize(settings.scan.pixels as usize * settings.scan.lines as usize, f32::NAN);
        let planes =
            vec![Plane { channel: z_channel(), direction: ScanDirection::Forward, values }];
        Ok(Image {
            settings,
            started,
            simulated: self.driver.identity().simulated,
            planes,
            header: Vec::new(),
        })
    }

    /// A line that is quick enough is one piece. A slower one is taken pixel by pixel.
    async fn raster(&mut self, scan: ScanSettings, values: &mut Vec<f32>) -> Outcome {
        let (calibration, one_way) = (self.calibration, scan.frame.width / scan.speed);
        let share = |index: u32, count: u32| (f64::from(index) + 0.5) / f64::from(count) - 0.5;
        let per_pixel = one_way * f64::from(scan.pixels).recip();
        let is_quick =
            one_way.max(calibration.sample_time * f64::from(scan.pixels)) * 2.0 <= LONGEST_PIECE;
        for line in 0..scan.lines {
            let at = |rightward| scan.frame.point_at(rightward, -share(line, scan.lines));
            self.glide(at(-0.5)).await?;
            let mut codes = Vec::new();
            if is_quick {
                let (from, to) = (calibration.spot(at(-0.5)), calibration.spot(at(0.5)));
                codes = self.strip(from, to.y, scan.pixels, one_way * 2.0).await?;
            }
            for pixel in codes.len() as u32..scan.pixels {
                let spot = calibration.spot(at(share(pixel, scan.pixels)));
                codes.push(self.dwell(spot, per_pixel).await?);
            }
            let heights_m: Vec<f32> = codes.iter().map(|&z| calibration.z(z).0 as f32).collect();
            values.extend(&heights_m);
            self.observer.rows(Rows { first: line, heights_m });
        }
        Ok(())
    }

    /// Stays at a spot, and returns Z's last code there.
    async fn dwell(&mut self, spot: Spot, time: Seconds) -> Outcome<i32> {
        let longest = LONGEST_PIECE.min(self.calibration.sample_time * (2.0 * MOST_SAMPLES));
        let pieces = (time / longest).ceil().max(1.0);
        let mut z = 0;
        for _ in 0..pieces as u32 {
            z = self.strip(spot, spot.y, 1, time * pieces.recip()).await?[0];
        }
        Ok(z)
    }

    /// Z's code at each of `pixels`. `time` is for the way to `from`, along the strip and back.
    /// Measuring a strip again changes nothing, so one lost reply does not cost the image.
    async fn strip(
        &mut self,
        from: Spot,
        to_y: i32,
        pixels: u32,
        time: Seconds,
    ) -> Outcome<Vec<i32>> {
        let for_one_sample = self.calibration.sample_time * (2.0 * f64::from(pixels));
        let counts = self.spot.map_or(0, |at| (at.x - from.x).abs() + (at.y - from.y).abs());
        let travel = self.calibration.sample_time * f64::from(counts);
        let samples = ((time - travel) / for_one_sample - 1e-6).ceil().clamp(1.0, MOST_SAMPLES);
        let strip = Command::Strip { from, to_y, pixels, samples: samples as u32 };
        let mut trouble = InstrumentError::Unanswered("the board's scan lines are garbled".into());
        for _ in 0..STRIP_ATTEMPTS {
            while self.driver.orders.paused.load(SeqCst) && self.go_on().is_ok() {
                self.driver.clock.sleep(PAUSE_POLL).await;
            }
            self.go_on()?;
            let reply = match self.work(&[strip], travel + for_one_sample * samples).await {
                Err(Early::Failed(error)) => {
                    trouble = error;
                    // The board may have been reset meanwhile, and then nothing is as it was.
                    self.state().await?;
                    continue;
                }
                reply => reply?,
            };
            let codes = reply.lines.iter().find_map(|line| line.strip_prefix("Z,0,"));
            let codes: Option<Vec<i32>> =
                codes.and_then(|codes| codes.split(',').map(|code| code.parse().ok()).collect());
            if let Some(codes) = codes.filter(|codes| codes.len() == pixels as usize) {
                let is_at_an_end = |&z: &i32| z <= Z_FARTHEST || z >= Z_NEAREST;
                let ran_out = codes.iter().any(is_at_an_end) || !reply.status.z_has_room();
                return if ran_out && reply.status.regulating {
                    refuse(OUT_OF_RANGE)
                } else {
                    Ok(codes)
                };
            }
        }
        Err(self.blame(&trouble))
    }

    pub async fn spectrum(&mut self, sweep: Sweep) -> Outcome<Spectrum> {
        let (state, started) = (self.state().await?, self.driver.clock.now());
        let resting = self.calibration.bias_code(state.readings.bias);
        let step = (sweep.to - sweep.from) * f64::from(sweep.points.max(2) - 1).recip();
        let code = |point| self.calibration.bias_code(sweep.from + step * f64::from(point));
        let codes: Vec<i32> = (0..sweep.points).map(code).collect();

        self.open_loop().await?;
        let mut currents = vec![Vec::new(); codes.len()];
        let swept = self.sweep(sweep, &codes, &mut currents).await;
        self.insist(Command::Bias(resting)).await?;
        unless_cancelled(swept)?;
        if state.readings.feedback == spm::Feedback::On {
            unless_cancelled(self.close_loop().await)?;
        }

        let measured = currents.iter().take_while(|counts| !counts.is_empty());
        let mean = |counts: &Vec<i32>| {
            let sum: f64 = counts.iter().map(|&it| self.calibration.current(it).0).sum();
            (sum / counts.len() as f64) as f32
        };
        let values: Vec<f32> = measured.map(mean).collect();
        let biases = codes[..values.len()].iter().map(|&code| self.calibration.bias(code));
        let channel = Channel { name: "Current".into(), unit: "A".into() };
        Ok(Spectrum {
            settings: state.settings(),
            position: state.readings.tip,
            started,
            simulated: self.driver.identity().simulated,
            bias_v: biases.map(|Volts(bias)| bias as f32).collect(),
            traces: vec![Trace { channel, values }],
            z_offsets_m: Vec::new(),
            header: Vec::new(),
        })
    }

    async fn sweep(&mut self, sweep: Sweep, codes: &[i32], currents: &mut [Vec<i32>]) -> Outcome {
        let readings = (sweep.acquisition.integrate.unwrap_or(INTEGRATE) / READING).ceil().max(1.0);
        for _ in 0..sweep.sweeps() {
            for (&code, counts) in codes.iter().zip(&mut *currents) {
                self.go_on()?;
                self.send(&[Command::Bias(code)]).await?;
                let mut left = sweep.acquisition.settle.unwrap_or(SETTLE);
                while left.0 > 0.0 {
                    self.go_on()?;
                    self.driver.clock.sleep(left.min(PAUSE_POLL)).await;
                    left = left - PAUSE_POLL;
                }
                for _ in 0..readings as u32 {
                    self.go_on()?;
                    counts.push(self.status().await?.current);
                }
            }
        }
        Ok(())
    }

    async fn state(&mut self) -> Outcome<State> {
        let status = self.status().await?;
        self.driver.state_of(status).map_err(|error| self.blame(&error))
    }
}
