//! A script taken at its word: the writes it names, in order, with nothing checked or added.

use script::{Script, Setting, Step};
use spm::{Action, Amps, Meters, Seconds, Settings, Sweep, Volts, ZSweep};

pub fn writes(script: &Script, start: Settings) -> Vec<Action> {
    let mut reader = Reader { now: start, writes: Vec::new() };
    reader.follow(script);
    reader.writes
}

struct Reader {
    now: Settings,
    writes: Vec<Action>,
}

impl Reader {
    fn follow(&mut self, script: &Script) {
        for step in &script.0 {
            match *step {
                Step::Set(setting, change) => {
                    self.set(setting, change.applied_to(self.get(setting)));
                }
                Step::Frame(change) => {
                    let (scan, size_m) = (self.now.scan, self.now.scan.frame.width.0);
                    let size = Meters(change.size.map_or(size_m, |it| it.applied_to(size_m)));
                    let pixels = change.pixels.unwrap_or(scan.pixels);
                    let now = &mut self.now.scan;
                    (now.frame.width, now.frame.height) = (size, size);
                    now.frame.center = change.center.unwrap_or(scan.frame.center);
                    now.frame.angle = change.angle.unwrap_or(scan.frame.angle);
                    (now.pixels, now.lines) = (pixels, pixels);
                    now.speed = change.speed.unwrap_or(scan.speed);
                    self.writes.push(Action::Frame(*now));
                }
                Step::Spectrum { from, to, points, placing, acquisition } => {
                    self.writes.extend(placing.at.map(Action::Move));
                    let stabilised = placing
                        .stabilize
                        .map(|(bias, amps)| [Action::Bias(bias), Action::Setpoint(amps)]);
                    let back = stabilised.and(Some([
                        Action::Bias(self.now.bias),
                        Action::Setpoint(self.now.setpoint),
                    ]));
                    self.writes.extend(stabilised.into_iter().flatten());
                    let points = points.unwrap_or(256);
                    self.writes.push(Action::Spectrum(Sweep { from, to, points, acquisition }));
                    self.writes.extend(back.into_iter().flatten());
                }
                Step::ZSpectrum { from, to, points } => {
                    let points = points.unwrap_or(256);
                    self.writes.push(Action::ZSpectrum(ZSweep { from, to, points }));
                }
                Step::WithLockIn { change, ref body } => {
                    self.writes.push(Action::LockIn(change));
                    self.follow(body);
                }
                Step::WithHeight { lift, ref body, .. } => {
                    self.writes.extend([Action::FeedbackOff, Action::Height(lift)]);
                    self.follow(body);
                    self.writes.push(Action::FeedbackOn);
                }
                Step::Pulse { bias, width } => {
                    self.writes.push(Action::Pulse { bias, width: width.unwrap_or(Seconds(0.05)) });
                }
                Step::Do(action) => self.writes.push(action),
                Step::For { setting, ref series, ref body } => {
                    for value in series.values() {
                        self.set(setting, value);
                        self.follow(body);
                    }
                }
                Step::With { setting, value, ref body } => {
                    let earlier = self.get(setting);
                    self.set(setting, value.value);
                    self.follow(body);
                    self.set(setting, earlier);
                }
                _ => {}
            }
        }
    }

    fn get(&self, setting: Setting) -> f64 {
        match setting {
            Setting::Bias => self.now.bias.0,
            Setting::Setpoint => self.now.setpoint.0,
        }
    }

    fn set(&mut self, setting: Setting, value: f64) {
        self.writes.push(match setting {
            Setting::Bias => {
                self.now.bias = Volts(value);
                Action::Bias(self.now.bias)
            }
            Setting::Setpoint => {
                self.now.setpoint = Amps(value);
                Action::Setpoint(self.now.setpoint)
            }
        });
    }
}
