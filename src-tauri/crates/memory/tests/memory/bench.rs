//! Writes runs into a journal.

use std::path::Path;
use std::sync::Arc;

use journal::{Journal, NewRule, NewRun};
use memory::Memory;
use record::{Body, Mode, Outcome, RuleId, RunId, Scope, Status};
use spm::{
    Action, Amps, Clock, Degrees, Feedback, Frame, Meters, MetersPerSecond, Point, ScanSettings,
    Seconds, Settings, Timestamp, Volts,
};

pub const WRAP: &str = "wrap bias with setpoint 10 pA when setpoint > 10 pA";
pub const SHARED_FOLDER: &str = "MEMORY_TEST_FOLDER";
pub const LESSON: &str = "From now on, whenever the setpoint is above 10 pA, lower it to 10 pA first, \
    then change the bias, and only then go back to the current that I asked for.";

pub struct StoppedClock;

#[async_trait::async_trait]
impl Clock for StoppedClock {
    fn now(&self) -> Timestamp {
        "2026-03-01T09:00:00Z".parse().unwrap()
    }

    async fn sleep(&self, _: Seconds) {}
}

/// Whether this process is twelve hours behind UTC. If not, runs the calling test again in one
/// that is, and hands it `folder`.
pub fn is_in_the_far_west(folder: &Path) -> bool {
    if std::env::var_os(SHARED_FOLDER).is_some() {
        return true;
    }
    let mut again = std::process::Command::new(std::env::current_exe().unwrap());
    again.args(["--exact", std::thread::current().name().unwrap()]);
    let output = again.env("TZ", "WEST12").env(SHARED_FOLDER, folder).output().unwrap();
    let said = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success() && said.contains("1 passed"), "{said}");
    false
}

pub struct Bench {
    pub journal: Journal,
    pub memory: Memory,
    pub run: RunId,
    settings: Settings,
}

impl Bench {
    pub fn new(budget_tokens: u32) -> Self {
        let journal = Journal::in_memory(Path::new("unused"), Arc::new(StoppedClock)).unwrap();
        let (bias, setpoint, scan) = (Volts(1.0), Amps(1e-10), frame(50e-9));
        let settings =
            Settings { bias, setpoint, feedback: Feedback::On, scan, tuning: Default::default() };
        Self {
            memory: Memory::new(journal.clone(), budget_tokens, None),
            journal,
            run: RunId(0),
            settings,
        }
    }

    /// Two images, a lesson, and two runs that the lesson shapes, with talk between them.
    pub fn after_six_runs() -> Self {
        let mut bench = Self::new(8000);
        bench.begin(Mode::Agent, "Take an image at 0.5 V, then another at 1.5 V.");
        for bias in [0.5, 1.5] {
            bench.step(Action::Bias(Volts(bias)));
            bench.step(Action::Scan);
        }
        bench.finish("Both images are saved.");
        bench.chat("Are those two images any good?", "Both show flat terraces.");
        bench.begin(Mode::Chat, LESSON);
        let id = bench.add_rule(WRAP, false);
        bench.append(Body::Proposal { id, rule: WRAP.into() });
        bench.append(Body::Learned { id, rule: WRAP.into() });
        bench.finish("I will.");
        bench.begin(Mode::Agent, "Now a 20 nm frame, at -1.2 V and 50 pA.");
        bench.step(Action::Frame(frame(20e-9)));
        bench.wrapped_bias(-1.2);
        bench.step(Action::Setpoint(Amps(50e-12)));
        bench.step(Action::Scan);
        bench.finish("The image is saved.");
        bench.chat("What made the current dip just now?", "Your rule.");
        bench.begin(Mode::Agent, "Park at 300 mV and 200 pA.");
        bench.wrapped_bias(0.3);
        bench.step(Action::Setpoint(Amps(200e-12)));
        bench.finish("Parked.");
        bench.journal.count_acted(&[id, id]).unwrap();
        bench
    }

    pub fn begin(&mut self, mode: Mode, request: &str) -> RunId {
        let new = NewRun { request, mode, instrument: "sim", simulated: true };
        self.run = self.journal.begin_run(new).unwrap().id;
        self.run
    }

    pub fn chat(&mut self, request: &str, reply: &str) {
        self.begin(Mode::Chat, request);
        self.finish(reply);
    }

    pub fn finish(&self, reply: &str) {
        self.journal.finish_run(self.run, Status::Done, reply).unwrap();
    }

    pub fn append(&self, body: Body) {
        self.journal.append(Some(self.run), body).unwrap();
    }

    pub fn add_rule(&self, rule: &str, proposed: bool) -> RuleId {
        let rule = NewRule {
            words: if rule == WRAP { LESSON } else { "" }.into(),
            rule: rule.into(),
            scope: Scope::Microscope,
            proposed,
            run: (self.run.0 > 0).then_some(self.run),
            instrument: "sim".into(),
            met_hardware: false,
        };
        self.journal.add_rules(&[rule]).unwrap()[0]
    }

    pub fn step(&mut self, action: Action) {
        self.confirmed(action, None);
    }

    pub fn intend(&self, action: Action, inserted_by: Option<&str>) {
        self.append(Body::Intent {
            action,
            inserted_by: inserted_by.map(Into::into),
            undo: vec![],
        });
    }

    pub fn end(&self, action: Action, outcome: Outcome, detail: &str) {
        let read_back = (outcome != Outcome::Unconfirmed).then_some(self.settings);
        let file = (action == Action::Scan).then(|| format!("scans/scan_00{}.sxm", self.run));
        self.append(Body::Outcome { action, outcome, detail: detail.into(), read_back, file });
    }

    fn confirmed(&mut self, action: Action, inserted_by: Option<&str>) {
        self.intend(action, inserted_by);
        match action {
            Action::Bias(bias) => self.settings.bias = bias,
            Action::Setpoint(setpoint) => self.settings.setpoint = setpoint,
            Action::Frame(scan) => self.settings.scan = scan,
            _ => {}
        }
        let detail = if action == Action::Scan { "roughness 12 pm" } else { "" };
        self.end(action, Outcome::Confirmed, detail);
    }

    /// Each of these changes the sign, so Z is held too.
    fn wrapped_bias(&mut self, bias: f64) {
        let (rule, protection) =
            (format!("rule 1: {WRAP}"), "protection: Z is held while the bias crosses zero");
        let setpoint = self.settings.setpoint;
        self.confirmed(Action::Setpoint(Amps(10e-12)), Some(&rule));
        self.confirmed(Action::FeedbackOff, Some(protection));
        self.step(Action::Bias(Volts(bias)));
        self.confirmed(Action::FeedbackOn, Some(protection));
        self.confirmed(Action::Setpoint(setpoint), Some(&rule));
    }

    pub async fn compressed_context(&self) -> String {
        self.memory.compress(None).await.unwrap();
        self.memory.context().unwrap()
    }
}

fn frame(size_m: f64) -> ScanSettings {
    let size = Meters(size_m);
    let frame = Frame { center: Point::default(), width: size, height: size, angle: Degrees(0.0) };
    ScanSettings { frame, pixels: 256, lines: 256, speed: MetersPerSecond(5e-8) }
}

pub fn tokens(text: &str) -> usize {
    tiktoken_rs::cl100k_base_singleton().count_ordinary(text)
}
