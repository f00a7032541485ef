//! The gate's picture of the microscope, and what each action does to it.

use script::{Condition, Signal};
use spm::{
    Action, ActionKind, Amps, Feedback, Frame, Meters, Ohms, Point, PointTiming, SafeTip,
    ScanSettings, Settings, State, Stored, Tuning, Volts,
};

/// Below this a current is noise and offset: it can be neither regulated nor trusted.
pub const CURRENT_FLOOR: Amps = Amps(1e-12);
/// The closest junction that the loop may regulate to.
pub const LEAST_RESISTANCE: Ohms = Ohms(1e6);
/// Below this the current says nothing about the gap.
const BIAS_FLOOR: Volts = Volts(1e-3);
/// The current changes tenfold in about 106 pm. Either way, these err towards the closer tip.
const DECADE_INWARD: Meters = Meters(100e-12);
const DECADE_OUTWARD: Meters = Meters(120e-12);

/// Whether the preamplifier is at the top of its range, where its reading clips.
pub fn saturated(current: Amps, preamp_range: Amps) -> bool {
    current.abs() >= preamp_range * 0.98
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bench {
    pub bias: Volts,
    pub setpoint: Amps,
    pub gap: Gap,
    pub scan: ScanSettings,
    pub tip: Whereabouts,
    pub tuning: Tuning,
    pub safe_tip: Option<SafeTip>,
    /// Read only for drawing up a plan, and otherwise empty.
    pub stored: Stored,
    /// Z is held at a height that a script chose, and may be scanned at.
    pub at_constant_height: bool,
    /// How the held tip came to be where it is, if that was our doing.
    held_from: Option<Stabilisation>,
    /// Why the readings cannot be acted on, if they cannot.
    pub doubt: Option<&'static str>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Gap {
    Regulated,
    /// `resistance` is that of the point at which the loop was opened.
    Held {
        resistance: Ohms,
        travelled: Meters,
    },
    Withdrawn,
}

/// The junction that the loop last regulated to, and how far Z has been moved from it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stabilisation {
    pub bias: Volts,
    pub setpoint: Amps,
    pub height: Meters,
}

/// After a scan the controller leaves the tip somewhere in the frame.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Whereabouts {
    At(Point),
    Within(Frame),
}

impl Whereabouts {
    /// The nearest that the tip may be to `spot`.
    pub fn distance_to(self, spot: Point) -> Meters {
        match self {
            Self::At(point) => point.distance_to(spot),
            Self::Within(frame) => frame.distance_to(spot),
        }
    }

    /// The nearest that the tip may come to `spot` on its way to `target`.
    pub fn passing_distance(self, target: Point, spot: Point) -> Meters {
        let (start, slack) = self.circle();
        spot.distance_to_path(start, target) - slack
    }

    /// The longest that the way to `target` may be.
    pub fn travel_to(self, target: Point) -> Meters {
        let (start, slack) = self.circle();
        start.distance_to(target) + slack
    }

    pub fn is_inside(self, frame: Frame) -> bool {
        let inside = |point| frame.distance_to(point) < Meters(50e-12);
        match self {
            Self::At(point) => inside(point),
            Self::Within(scanned) => scanned.corners().into_iter().all(inside),
        }
    }

    fn circle(self) -> (Point, Meters) {
        match self {
            Self::At(point) => (point, Meters(0.0)),
            Self::Within(frame) => (frame.center, frame.center.distance_to(frame.corners()[0])),
        }
    }
}

impl Bench {
    /// Reads the bench. What `earlier` knew of a held gap is kept, unless the current shows
    /// that the tip has since come much closer.
    pub fn read(state: &State, earlier: Option<&Self>) -> Self {
        let spm::Readings { bias, setpoint, current, z, feedback, tip, safe_tip, .. } =
            state.readings;
        let measured =
            (bias.abs() >= BIAS_FLOOR).then(|| bias.abs() / current.abs().max(CURRENT_FLOOR));
        let gap = match (feedback, earlier.map(|bench| bench.gap)) {
            (Feedback::On, _) => Gap::Regulated,
            (Feedback::Withdrawn, _) => Gap::Withdrawn,
            (Feedback::Off, Some(Gap::Held { resistance, travelled })) => {
                let audible = current.abs() > CURRENT_FLOOR * 10.0;
                let closer = measured.filter(|&measured| audible && measured * 10.0 < resistance);
                Gap::Held { resistance: closer.unwrap_or(resistance), travelled }
            }
            (Feedback::Off, _) => Gap::Held {
                resistance: measured.unwrap_or(LEAST_RESISTANCE),
                travelled: Meters(0.0),
            },
        };
        let ScanSettings { frame, speed, .. } = state.scan;
        let corner = frame.corners()[0];
        let values =
            [bias.0, setpoint.0, current.0, z.0, tip.x.0, tip.y.0, corner.x.0, corner.y.0, speed.0];
        let swing = state.tuning.bias_swing();
        let doubt = if !values.iter().chain([&swing.0]).all(|value| value.is_finite()) {
            Some("the instrument reported a value that is not a number")
        } else if state.busy {
            Some("the instrument is busy with a scan, sweep or approach; wait for it or stop it")
        } else {
            None
        };
        let still_held = earlier.filter(|bench| bench.is_held() && feedback == Feedback::Off);
        Self {
            bias,
            setpoint,
            gap,
            scan: state.scan,
            tip: Whereabouts::At(tip),
            tuning: state.tuning,
            safe_tip,
            stored: Stored::default(),
            at_constant_height: still_held.is_some_and(|bench| bench.at_constant_height),
            held_from: still_held.and_then(|bench| bench.held_from),
            doubt,
        }
    }

    pub fn after(mut self, action: Action) -> Self {
        match action {
            Action::Bias(bias) => self.bias = bias,
            Action::Setpoint(setpoint) => self.setpoint = setpoint,
            Action::Frame(scan) => self.scan = scan,
            Action::FeedbackOn | Action::Approach => {
                self.gap = Gap::Regulated;
                self.safe_tip = self.safe_tip.map(|it| SafeTip { tripped: false, ..it });
            }
            Action::LockIn(change) => {
                self.tuning.lock_in = self.tuning.lock_in.map(|it| it.changed(change));
            }
            Action::Channels(channels) => self.tuning.channels = Some(channels.completed(false)),
            Action::Gains(gains) => self.tuning.gains = Some(gains),
            Action::SafeTip(change) => self.safe_tip = self.safe_tip.map(|it| it.changed(change)),
            Action::Height(lift) => self = Self { at_constant_height: true, ..self.lifted(lift) },
            Action::FeedbackOff if self.gap == Gap::Regulated => {
                self.held_from = self.stabilised();
                self.gap = Gap::Held { resistance: self.resistance(), travelled: Meters(0.0) };
            }
            Action::Move(target) => {
                if let Gap::Held { travelled, .. } = &mut self.gap {
                    *travelled = *travelled + self.tip.travel_to(target);
                }
                self.tip = Whereabouts::At(target);
            }
            Action::Scan => self.tip = Whereabouts::Within(self.scan.frame),
            Action::Withdraw => self.gap = Gap::Withdrawn,
            Action::Spectrum(sweep) => {
                let timing = self.stored.spectrum.unwrap_or(PointTiming::TYPICAL);
                self.stored.spectrum = Some(timing.changed(sweep.acquisition));
            }
            Action::FeedbackOff
            | Action::Z(_)
            | Action::ZSpectrum(_)
            | Action::Pulse { .. }
            | Action::Poke { .. }
            | Action::Coarse { .. } => {}
        }
        if !self.is_held() {
            (self.at_constant_height, self.held_from) = (false, None);
        }
        self
    }

    /// The bench with Z held, and moved away from the sample by `lift`.
    pub fn lifted(self, lift: Meters) -> Self {
        let mut held = self.after(Action::FeedbackOff);
        if let Gap::Held { resistance, .. } = &mut held.gap {
            let decade = if lift.0 < 0.0 { DECADE_INWARD } else { DECADE_OUTWARD };
            *resistance = *resistance * 10_f64.powf(lift / decade);
        }
        held.held_from = held.held_from.map(|it| Stabilisation { height: it.height + lift, ..it });
        held
    }

    pub fn stabilised(&self) -> Option<Stabilisation> {
        let Self { bias, setpoint, .. } = *self;
        let regulated = Stabilisation { bias, setpoint, height: Meters(0.0) };
        (self.gap == Gap::Regulated).then_some(regulated).or(self.held_from)
    }

    /// The bias as set, at the lock-in's peaks, and at zero if that lies between them.
    pub fn biases(&self) -> impl Iterator<Item = Volts> + use<> {
        let (bias, swing) = (self.bias, self.tuning.bias_swing());
        let zero = (bias.abs() < swing).then_some(Volts(0.0));
        [bias, bias - swing, bias + swing].into_iter().chain(zero)
    }

    /// The closest that the tip comes in the course of an action.
    pub fn nearest_during(&self, action: Action) -> Self {
        match action {
            Action::Spectrum(sweep) if sweep.offset().0 < 0.0 => self.lifted(sweep.offset()),
            Action::ZSpectrum(sweep) => self.lifted(sweep.from.min(sweep.to).min(Meters(0.0))),
            _ => self.after(action),
        }
    }

    /// What the action amounts to from here: closing the loop on a withdrawn tip brings it in,
    /// and what a rule says of spectra goes for those of Z too.
    pub fn kind_of(&self, action: Action) -> ActionKind {
        match (action, self.gap) {
            (Action::FeedbackOn, Gap::Withdrawn) => ActionKind::Approach,
            (Action::ZSpectrum(_), _) => ActionKind::Spectrum,
            _ => action.kind(),
        }
    }

    /// The bench at one instant of a sweep or a pulse.
    pub fn held_at(self, bias: Volts) -> Self {
        self.after(Action::FeedbackOff).after(Action::Bias(bias))
    }

    /// The gauge of the distance between tip and sample.
    pub fn resistance(&self) -> Ohms {
        match self.gap {
            Gap::Regulated => (self.bias / self.setpoint).abs(),
            Gap::Held { resistance, .. } => resistance,
            Gap::Withdrawn => Ohms(f64::INFINITY),
        }
    }

    /// The size of the current, taking the junction to be ohmic.
    pub fn current(&self) -> Amps {
        match self.gap {
            Gap::Regulated => self.setpoint,
            _ => (self.bias.abs() + self.tuning.bias_swing()) / self.resistance(),
        }
    }

    /// The current at the lock-in's peaks, which are too quick for the loop, while it regulates.
    pub fn regulated_peak(&self) -> Option<Amps> {
        let swing = self.tuning.bias_swing();
        (self.gap == Gap::Regulated && swing.0 > 0.0)
            .then(|| self.setpoint * (1.0 + swing / self.bias.abs()))
    }

    pub fn is_held(&self) -> bool {
        matches!(self.gap, Gap::Held { .. })
    }

    pub fn settings(&self) -> Settings {
        let feedback = match self.gap {
            Gap::Regulated => Feedback::On,
            Gap::Held { .. } => Feedback::Off,
            Gap::Withdrawn => Feedback::Withdrawn,
        };
        let Self { bias, setpoint, scan, tuning, .. } = *self;
        Settings { bias, setpoint, feedback, scan, tuning }
    }

    /// `None` for a signal that is no standing setting.
    pub fn value(&self, signal: Signal) -> Option<f64> {
        match signal {
            Signal::Bias => Some(self.bias.0),
            Signal::Setpoint => Some(self.setpoint.0),
            Signal::Resistance => Some(self.resistance().0),
            Signal::Size => Some(self.scan.frame.size().0),
            Signal::Speed => Some(self.scan.speed.0),
            Signal::Pulse | Signal::Poke | Signal::Current | Signal::Z => None,
        }
    }

    pub fn meets(&self, condition: Option<Condition>) -> bool {
        match condition {
            None => true,
            Some(Condition::FeedbackOn) => self.gap == Gap::Regulated,
            Some(Condition::FeedbackOff) => self.gap != Gap::Regulated,
            Some(Condition::Bound(bound)) if bound.signal == Signal::Bias => {
                self.biases().any(|bias| bound.holds(bias.0))
            }
            Some(Condition::Bound(bound)) => {
                self.value(bound.signal).is_some_and(|value| bound.holds(value))
            }
        }
    }
}
