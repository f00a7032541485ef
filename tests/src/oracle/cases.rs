//! One random case from one seed. Values come from short lists that scripts and rules share, so
//! that they often land on a limit or just beside it.

use api::{Answer, Request};
use drivers::nanonis::protocol;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64Mcg;
use sim::{Fault, Speed};
use spm::Seconds;

const WRITES: [&str; 18] = [
    "Bias.Set",
    "Bias.Set",
    "Bias.Pulse",
    "ZCtrl.SetpntSet",
    "ZCtrl.OnOffSet",
    "ZCtrl.OnOffSet",
    "ZCtrl.Withdraw",
    "Scan.Action",
    "Scan.FrameSet",
    "FolMe.XYPosSet",
    "AutoApproach.OnOffSet",
    "Motor.StartMove",
    "BiasSpectr.Start",
    "TipShaper.Start",
    "ZSpectr.Start",
    "ZCtrl.ZPosSet",
    "LockIn.ModOnOffSet",
    "SafeTip.OnOffSet",
];
const PLACED: [&str; 5] = ["scan", "spectrum", "move", "pulse", "poke"];
const UNPLACED: [&str; 6] = ["bias", "setpoint", "frame", "coarse", "approach", "feedback off"];

#[derive(Clone, Debug)]
pub struct Case {
    pub seed: u64,
    pub speed: Speed,
    /// Runs before there are rules, so that a case may start outside a limit.
    pub setup: String,
    pub rules: Vec<String>,
    pub answer: Answer,
    pub runs: Vec<Run>,
}

#[derive(Clone, Debug)]
pub struct Run {
    pub script: String,
    /// A command, which of its occurrences, and what befalls it.
    pub faults: Vec<(&'static str, u32, Fault)>,
    pub interruption: Option<(Seconds, Interruption)>,
}

#[derive(Clone, Debug)]
pub enum Interruption {
    Order(Request),
    Unplug(Seconds),
}

impl Case {
    pub fn new(seed: u64) -> Self {
        let mut dice = Dice(Pcg64Mcg::seed_from_u64(seed));
        Self {
            seed,
            speed: dice.pick(&[Speed::Max, Speed::Times(100.0)]),
            setup: dice.setup(),
            rules: dice.several(0, 4, Dice::rule),
            answer: dice.pick(&[Answer::Yes, Answer::Yes, Answer::BlanketYes]),
            runs: dice.several(1, 2, Dice::run),
        }
    }
}

struct Dice(Pcg64Mcg);

impl Dice {
    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices.choose(&mut self.0).unwrap().clone()
    }

    fn below(&mut self, count: u32) -> u32 {
        self.0.random_range(0..count)
    }

    fn chance(&mut self, share: f64) -> bool {
        self.0.random_bool(share)
    }

    fn several<T>(&mut self, least: u32, most: u32, one: impl Fn(&mut Self) -> T) -> Vec<T> {
        (0..self.0.random_range(least..=most)).map(|_| one(self)).collect()
    }

    fn maybe(&mut self, share: f64, text: impl FnOnce(&mut Self) -> String) -> String {
        if self.chance(share) { text(self) } else { String::new() }
    }

    /// Mostly one of `usual`, on the mark or just beside it.
    fn number(&mut self, usual: &[f64], extreme: &[f64]) -> f64 {
        let list = if self.chance(0.1) { extreme } else { usual };
        let value = self.pick(list) * self.pick(&[1.0, 1.0, 1.0, 0.999, 1.001, 0.7]);
        (value * 1e6).round() / 1e6
    }

    fn magnitude_v(&mut self) -> f64 {
        self.number(&[0.1, 0.3, 0.5, 1.0, 1.2, 2.0], &[0.0, 1e-4, 1e-3, 0.01, 5.0, 10.0, 12.0])
    }

    fn volts(&mut self) -> String {
        format!("{} V", self.magnitude_v() * self.pick(&[1.0, 1.0, -1.0]))
    }

    fn amps(&mut self) -> String {
        format!("{} pA", self.number(&[10.0, 50.0, 100.0, 200.0, 1e3], &[0.5, 1.0, 5e3, 8e3, 2e4]))
    }

    fn size(&mut self) -> String {
        format!("{} nm", self.number(&[5.0, 10.0, 20.0, 40.0], &[0.5, 100.0, 1200.0]))
    }

    fn speed(&mut self) -> String {
        format!("{} nm/s", self.number(&[100.0, 200.0, 500.0], &[1e3, 5e4]))
    }

    fn depth(&mut self) -> String {
        format!("{} nm", self.number(&[0.2, 0.5, 1.0, 2.0], &[10.0, 30.0]))
    }

    fn point(&mut self) -> String {
        let reach = self.pick(&[1.0, 10.0, 10.0, 25.0]);
        let [x, y] = [(); 2].map(|()| self.0.random_range(-reach..reach));
        format!("{x:.1} nm, {y:.1} nm")
    }

    fn setting(&mut self) -> (&'static str, fn(&mut Self) -> String) {
        if self.chance(0.6) { ("bias", Self::volts) } else { ("setpoint", Self::amps) }
    }

    fn setup(&mut self) -> String {
        let junction = self.pick(&["", "", "", "bias 0.3 V", "setpoint 1 nA; bias 20 mV"]);
        let feedback = self.pick(&["", "", "", "", "", "", "feedback off", "withdraw"]);
        format!("frame size 10 nm pixels 16 speed 200 nm/s; {junction}; {feedback}")
    }

    fn run(&mut self) -> Run {
        let script = self.several(1, 4, |dice| dice.step(2)).join("; ");
        let faults = if self.chance(0.3) { self.several(2, 6, Self::fault) } else { Vec::new() };
        let kind = match self.below(20) {
            0..4 => Some(Interruption::Order(Request::Stop)),
            4 => Some(Interruption::Order(Request::Withdraw)),
            5 => Some(Interruption::Unplug(Seconds(self.pick(&[0.01, 0.3])))),
            _ => None,
        };
        let after = Seconds(self.0.random_range(0.0..0.5_f64).powi(2) + 0.001);
        Run { script, faults, interruption: kind.map(|kind| (after, kind)) }
    }

    fn fault(&mut self) -> (&'static str, u32, Fault) {
        use Fault::*;
        let (slow, late) = (Delay(Seconds(0.2)), Delay(Seconds(4.0)));
        let fault = self.pick(&[Reject, RejectAfterValues, DropBefore, DropAfter, Split, slow]);
        let fault = if self.chance(0.15) { self.pick(&[NoAnswer, late]) } else { fault };
        if self.chance(0.6) {
            let fault = if self.chance(0.1) { Ignore } else { fault };
            (self.pick(&WRITES), self.pick(&[1, 1, 2, 3]), fault)
        } else {
            let command = self.pick(protocol::Request::NAMES);
            (command, 1 + self.below(if command.ends_with("Get") { 12 } else { 1 }), fault)
        }
    }

    fn step(&mut self, depth: u32) -> String {
        if self.chance(0.15) {
            return self.measurement(depth);
        }
        let (setting, value) = self.setting();
        match self.below(if depth > 0 { 36 } else { 30 }) {
            0..7 => format!("{setting} {}", value(self)),
            7 => format!("{setting} {} {}", self.pick(&["+=", "-="]), value(self)),
            8 => format!("{setting} *= {}", self.pick(&[-1.0, 0.1, 0.5, 2.0])),
            9..12 => self.frame(),
            12..15 => "scan".into(),
            15..17 => {
                let points = self.pick(&[2, 5, 16]);
                format!("spectrum {} to {} points {points}", self.volts(), self.volts())
            }
            17..19 => format!("move to {}", self.point()),
            19 => self.pick(&["feedback off", "feedback on", "withdraw", "approach"]).into(),
            20..22 => format!("feedback off; {}; feedback on", self.step(depth.saturating_sub(1))),
            22 => format!("withdraw; {}; approach", self.step(0)),
            23 => {
                let (lead, end) = self.pick(&[("withdraw; ", "; approach"), ("", "")]);
                let way = self.pick(&["x+", "x-", "y+", "y-", "z+", "z-"]);
                format!("{lead}coarse {way} {} steps{end}", 1 + self.below(3))
            }
            24..26 => format!("pulse {}{}", self.volts(), self.pick(&["", " for 10 ms"])),
            26 => format!("pulse {} V", self.number(&[3.0, -4.0], &[10.0, 15.0])),
            27 => format!("poke {}", self.depth()),
            28 => self.pick(&["wait 20 ms", "wait 200 ms"]).into(),
            29 => self.pick(&["read", "log a remark", "sample Au(111)", "tip W"]).into(),
            30..32 => {
                format!("for {setting} in {}, {}: {}", value(self), value(self), self.body(depth))
            }
            32 => {
                let (from, step) = (self.pick(&[-0.5, -0.3, 0.2, 1.0]), self.pick(&[0.25, 0.5]));
                format!("for bias from {from} V to 0.5 V step {step} V: {}", self.body(depth))
            }
            _ => format!("with {setting} {}: {}", value(self), self.body(depth)),
        }
    }

    fn lift(&mut self) -> String {
        format!("{} pm", self.number(&[50.0, 150.0, -30.0, -100.0], &[-300.0, -900.0, 2e4]))
    }

    fn measurement(&mut self, depth: u32) -> String {
        let rms_mv = self.number(&[5.0, 20.0, 150.0], &[1e3, 8e3]);
        let lock_in = format!("lockin on amplitude {rms_mv} mV rms");
        match self.below(if depth > 0 { 9 } else { 7 }) {
            0 => lock_in,
            1 => self.pick(&["lockin off", "channels lockin-x", "gain i 300 nm/s"]).into(),
            2..5 => [
                format!("spectrum {} to {} points 5", self.volts(), self.volts()),
                self.maybe(0.4, |dice| format!(" at {}", dice.point())),
                self.maybe(0.5, |dice| format!(" stabilize {}, {}", dice.volts(), dice.amps())),
                self.maybe(0.5, |dice| format!(" sweeps 2 offset {}", dice.lift())),
            ]
            .concat(),
            5 => format!("zspectrum 0 pm to {} points 5", self.lift()),
            6 => format!("with height {} guard {} nA: scan", self.lift(), self.pick(&[1, 5])),
            _ => format!("with {lock_in}: {}", self.body(depth)),
        }
    }

    fn body(&mut self, depth: u32) -> String {
        format!("{{ {} }}", self.several(1, 2, |dice| dice.step(depth - 1)).join("; "))
    }

    fn frame(&mut self) -> String {
        let parts = [
            self.maybe(0.6, |dice| format!(" size {}", dice.size())),
            self.maybe(0.4, |dice| format!(" center {}", dice.point())),
            self.maybe(0.4, |dice| format!(" angle {} deg", dice.pick(&[-60, 30, 45, 90]))),
            self.maybe(0.4, |dice| format!(" speed {}", dice.speed())),
        ];
        format!("frame pixels 16{}", parts.concat())
    }

    fn rule(&mut self) -> String {
        let kind = self.pick(&[&PLACED[..], &UNPLACED[..]].concat());
        match self.below(20) {
            0..5 => format!("limit {}{}", self.bound(0.85), self.when()),
            5 => format!("limit |pulse| <= {} V{}", self.magnitude_v(), self.when()),
            6 => format!("limit poke < {}{}", self.depth(), self.when()),
            7..10 => {
                let around = self.pick(&["bias", "bias", "bias", "move", "pulse", "poke"]);
                format!("wrap {around} with setpoint {}{}", self.amps(), self.when())
            }
            10 => format!("pace bias <= {} V per step", self.pick(&[0.25, 0.5, 1.0])),
            11 => format!("pace bias <= {} V/s", self.pick(&[3, 5, 20])),
            12 => format!("require {} before {kind}", self.pick(&["approval", "withdrawn"])),
            13 => format!("forbid {kind}"),
            14..17 => {
                let (kind, radius) = (self.pick(&PLACED), self.pick(&[2, 5, 12]));
                format!("forbid {kind} within {radius} nm of {}", self.point())
            }
            17 => format!("budget {kind} <= {} per run", self.below(4)),
            _ => {
                let trigger = match self.below(5) {
                    0..2 => format!("|bias| > {} V", self.pick(&[0.7, 1.1, 1.5])),
                    2..4 => format!("|current| > {} pA", self.pick(&[40, 400, 3000])),
                    _ => format!("z < {} nm", self.pick(&[-5.0, 0.4])),
                };
                let response = self.pick(&["alert", "stop", "withdraw"]);
                let except = self.maybe(0.3, |_| format!(" except during pulse, {kind}"));
                format!("watch {trigger} then {response}{except}")
            }
        }
    }

    /// Points the way that operators' limits do with this `likelihood`.
    fn bound(&mut self, likelihood: f64) -> String {
        let (signal, is_ceiling, value) = match self.below(9) {
            0..2 => ("|bias|", true, format!("{} V", self.pick(&[0.5, 1.0, 1.2, 2.0, 2.0]))),
            2 => ("|bias|", false, format!("{} V", self.pick(&[0.01, 0.1, 0.3]))),
            3 => ("bias", self.chance(0.5), self.volts()),
            4..6 => ("setpoint", true, format!("{} pA", self.pick(&[50, 100, 200, 1000]))),
            6 => ("resistance", false, format!("{} GΩ", self.pick(&[0.01, 0.5, 2.0, 10.0]))),
            7 => ("size", true, self.size()),
            _ => ("speed", true, self.speed()),
        };
        let side = if is_ceiling == self.chance(likelihood) { "<" } else { ">" };
        format!("{signal} {side}{} {value}", self.pick(&["=", "=", ""]))
    }

    fn when(&mut self) -> String {
        match self.below(10) {
            0..2 => " when feedback on".into(),
            2 => " when feedback off".into(),
            3..5 => format!(" when {}", self.bound(0.3)),
            _ => String::new(),
        }
    }
}
