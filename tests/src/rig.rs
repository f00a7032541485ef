//! A service, its simulator and an operator who answers as told.

use std::sync::Arc;

use api::{Activity, Answer, Event, ModeChoice, Request, Response, RunReport, Scope, Status};
use drivers::TokioClock;
use drivers::nanonis::Connector;
use drivers::serial::Address;
use journal::Journal;
use models::Model;
use parking_lot::Mutex;
use service::{Access, Controller, ModelSpec, Parts, Service, Settings};
use sim::{Simulator, Speed};
use spm::Clock;
use tempfile::TempDir;
use tokio::task::JoinHandle;
use tokio_util::task::AbortOnDropHandle;

use crate::{Move, Scripted, get};

#[derive(Clone)]
pub struct Setup {
    pub seed: u64,
    pub speed: Speed,
    pub settings: Settings,
    /// A `serial://` one is a Red Panda, in place of the simulator.
    pub address: String,
    /// Needed for a restart; in memory is quicker.
    pub on_disk: bool,
    /// In place of the scripted one.
    pub model: Option<Arc<dyn Model>>,
    /// In place of pipes in memory.
    pub connector: Option<Arc<dyn Connector>>,
    /// The real ones, which are downloaded if need be.
    pub encoders: Option<models::encoders::Encoders>,
}

impl Default for Setup {
    fn default() -> Self {
        Self {
            seed: 0,
            speed: Speed::Max,
            settings: Settings::default(),
            address: "bench".into(),
            on_disk: false,
            model: None,
            connector: None,
            encoders: None,
        }
    }
}

pub struct Rig {
    pub service: Service,
    pub sim: Simulator,
    pub journal: Journal,
    pub model: Arc<Scripted>,
    /// How questions are answered; `None` leaves them open.
    pub answer: Arc<Mutex<Option<Answer>>>,
    /// All but the readings and the scan rows.
    pub events: Arc<Mutex<Vec<Event>>>,
    operator: AbortOnDropHandle<()>,
    setup: Setup,
    clock: Arc<dyn Clock>,
    pub folder: TempDir,
}

impl Rig {
    pub fn new() -> Self {
        Self::with(Setup::default())
    }

    pub fn with(setup: Setup) -> Self {
        let clock: Arc<dyn Clock> = Arc::new(TokioClock::new());
        let sim = Simulator::new(
            sim::Config { seed: setup.seed, speed: setup.speed, ..Default::default() },
            clock.clone(),
        );
        sim.log_writes();
        Self::start(setup, clock, sim, TempDir::new().unwrap())
    }

    /// With an instrument and a folder that exist already.
    pub fn on(setup: Setup, sim: Simulator, folder: TempDir) -> Self {
        Self::start(setup, Arc::new(TokioClock::new()), sim, folder)
    }

    /// Closes the service and opens a new one on the same folder and the same instrument.
    pub async fn restart(self) -> Self {
        let (setup, clock, sim) = (self.setup.clone(), self.clock.clone(), self.sim.clone());
        Self::start(setup, clock, sim, self.close().await)
    }

    /// Closes the service, and returns its folder.
    pub async fn close(self) -> TempDir {
        self.ask(Request::Shutdown).await;
        let Self { service, journal, operator, clock, folder, .. } = self;
        operator.abort();
        let _ = operator.await;
        drop((service, journal));
        // The watchdog lets go of the journal once it notices that it was aborted.
        clock.sleep(spm::Seconds(0.1)).await;
        folder
    }

    pub(crate) fn start(
        setup: Setup,
        clock: Arc<dyn Clock>,
        sim: Simulator,
        folder: TempDir,
    ) -> Self {
        let open = if setup.on_disk { Journal::open } else { Journal::in_memory };
        let journal = open(folder.path(), clock.clone()).unwrap();
        let model = Arc::new(Scripted::default());
        let service = Service::assemble(Parts {
            journal: journal.clone(),
            access: Access::Write,
            settings: setup.settings.clone(),
            clock: clock.clone(),
            address: setup.address.clone(),
            controller: match setup.address.parse() {
                Ok(Address::Serial(port)) => Controller::RedPanda(port),
                _ => Controller::Nanonis(
                    setup.connector.clone().unwrap_or_else(|| Arc::new(sim.clone())),
                ),
            },
            shared_at: None,
            model_spec: ModelSpec::Local,
            model: setup.model.clone().or(Some(model.clone())),
            encoders: setup.encoders.clone(),
        })
        .unwrap();
        let (answer, events) = (Arc::new(Mutex::new(Some(Answer::Yes))), Arc::default());
        let operator = operate(service.clone(), answer.clone(), Arc::clone(&events));
        Self { service, sim, journal, model, answer, events, operator, setup, clock, folder }
    }

    /// A request that must succeed.
    pub async fn ask(&self, request: Request) -> Response {
        self.service.handle(request).await.unwrap()
    }

    pub async fn run(&self, script: &str) -> RunReport {
        self.begin(script).await.unwrap()
    }

    /// Runs a script that must end so, with these words in its reply.
    pub async fn ends(&self, script: &str, status: Status, words: &str) -> RunReport {
        let report = self.run(script).await;
        assert!(report.status == status && report.reply.contains(words), "{script}: {report:#?}");
        report
    }

    pub async fn done(&self, script: &str) -> RunReport {
        self.ends(script, Status::Done, "").await
    }

    /// Starts a script and returns at once.
    pub fn begin(&self, script: &str) -> JoinHandle<RunReport> {
        self.launch(Request::Do { script: script.into(), suspend: Vec::new() })
    }

    pub fn launch(&self, request: Request) -> JoinHandle<RunReport> {
        let service = self.service.clone();
        tokio::spawn(async move { get!(Finished, service.handle(request).await.unwrap()) })
    }

    /// Says `text` to a model that will make these moves.
    pub async fn say(&self, text: &str, moves: &[Move]) -> RunReport {
        self.model.will(moves);
        get!(Finished, self.ask(Request::Say { text: text.into(), mode: ModeChoice::Auto }).await)
    }

    pub async fn rule(&self, rule: &str) {
        self.ask(Request::AddRule { rule: rule.into(), scope: Scope::Microscope }).await;
    }

    /// The actions that reached the instrument, as script steps.
    pub fn written(&self) -> Vec<String> {
        let applied = self.sim.writes().into_iter().filter(|write| write.applied);
        applied.filter_map(|write| Some(write.action?.to_string())).collect()
    }

    pub fn alarms(&self) -> Vec<String> {
        let alarm = |event: &Event| match event {
            Event::Alarm(text) => Some(text.clone()),
            _ => None,
        };
        self.events.lock().iter().filter_map(alarm).collect()
    }

    /// Waits until a step that starts with these words has begun.
    pub async fn until_step(&self, wanted: &str) {
        self.seen(|event| match event {
            Event::Activity(Activity::Executing { step, .. }) => {
                step.starts_with(wanted).then_some(())
            }
            _ => None,
        })
        .await;
    }

    /// Waits for the first event, past or future, that `pick` accepts.
    pub async fn seen<T>(&self, pick: impl Fn(&Event) -> Option<T>) -> T {
        for _ in 0..60_000 {
            if let Some(found) = self.events.lock().iter().find_map(&pick) {
                return found;
            }
            self.clock.sleep(spm::Seconds(0.01)).await;
        }
        panic!("no such event among {:#?}", self.events.lock());
    }
}

impl Default for Rig {
    fn default() -> Self {
        Self::new()
    }
}

/// Serves the simulator on the first free loopback ports, and returns the first of them.
pub async fn serve(sim: &Simulator) -> (sim::Server, u16) {
    for port in (29_000..30_000).step_by(4) {
        if let Ok(server) = sim.serve(port).await {
            return (server, port);
        }
    }
    panic!("no free ports");
}

fn operate(
    service: Service,
    answer: Arc<Mutex<Option<Answer>>>,
    events: Arc<Mutex<Vec<Event>>>,
) -> AbortOnDropHandle<()> {
    let mut incoming = service.subscribe();
    AbortOnDropHandle::new(tokio::spawn(async move {
        loop {
            let Ok(event) = incoming.recv().await else { continue };
            let reply = match (&event, *answer.lock()) {
                (Event::Readings { .. } | Event::ScanRows(_), _) => continue,
                (Event::Asked(asked), Some(answer)) => {
                    Some(Request::Answer { question: asked.id, answer })
                }
                _ => None,
            };
            events.lock().push(event);
            if let Some(reply) = reply {
                // A stop may have closed the question already.
                let _ = service.handle(reply).await;
            }
        }
    }))
}
