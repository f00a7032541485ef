use api::spm::{
    Amps, Degrees, Feedback, Frame, Meters, MetersPerSecond, Point, Readings, Rows, ScanSettings,
    Timestamp, Volts,
};
use api::{Body, Entry, EntryId, Mode, ModeChoice, QuestionId, Run, RunDetail, RunId};

use super::*;
use crate::fixtures;

struct Window {
    state: State,
    calls: Calls,
}

impl Window {
    fn opened() -> Self {
        let mut window = Self { state: State::default(), calls: Calls::default() };
        window.reset();
        window
    }

    fn reset(&mut self) {
        self.state.apply(fixtures::reset(), &mut self.calls);
    }

    fn hear(&mut self, event: Event) {
        self.state.apply(Incoming::Update(Update::Event(event.into())), &mut self.calls);
    }

    fn answer(&mut self, request: Request, result: Result<Response, Error>) {
        self.calls.settle(&request.clone().into());
        self.state.apply(Incoming::Reply(request.into(), result), &mut self.calls);
    }

    fn entry_ids(&self) -> Vec<u32> {
        self.state.history.runs[0].entries.iter().map(|entry| entry.id.0).collect()
    }
}

fn run(id: u32, status: Status) -> Run {
    Run {
        id: RunId(id),
        mode: Mode::Agent,
        status,
        request: "scan".into(),
        instrument: "sim".into(),
        simulated: true,
        started: Timestamp::UNIX_EPOCH,
        ended: None,
        compressed: false,
    }
}

fn entry(id: u32) -> Entry {
    let body = Body::Thought { text: "hm".into() };
    Entry { id: EntryId(id), run: Some(RunId(1)), at: Timestamp::UNIX_EPOCH, archived: false, body }
}

fn failure() -> Result<Response, Error> {
    Err(api::failed("no link"))
}

fn scan_of_2_by_3() -> Event {
    let (width, height) = (Meters(2e-9), Meters(3e-9));
    let frame = Frame { center: Point::default(), width, height, angle: Degrees(0.0) };
    Event::ScanStarted(ScanSettings { frame, pixels: 2, lines: 3, speed: MetersPerSecond(1e-8) })
}

#[test]
fn only_the_first_snapshot_connects_and_every_one_reloads() {
    let mut window = Window::opened();
    let reload = [History::newest(), Request::Rules, Request::MemoryStats].map(Call::from);
    let start = [Request::Connect, Request::LoadModel].map(Call::from);
    assert_eq!(window.calls.take_unsent(), [&start[..], &reload].concat());

    window.hear(Event::Run(run(1, Status::Running)));
    window.reset();
    assert_eq!(window.calls.take_unsent(), reload);
    assert!(window.state.history.runs.is_empty());
}

#[test]
fn a_reply_overtaken_by_events_undoes_none_of_them() {
    let mut window = Window::opened();
    window.hear(Event::Run(run(1, Status::Running)));
    window.hear(Event::Entry(entry(2)));
    window.hear(Event::Entry(entry(3)));
    window.hear(Event::Run(run(1, Status::Done)));
    let late = RunDetail { run: run(1, Status::Running), entries: vec![entry(1), entry(2)] };
    window.answer(Request::Run(RunId(1)), Ok(Response::Run(late)));
    window.hear(Event::Entry(entry(2)));

    assert_eq!(window.entry_ids(), [1, 2, 3]);
    assert_eq!(window.state.history.runs[0].run.status, Status::Done);
}

#[test]
fn streamed_text_gives_way_to_its_entry() {
    let mut window = Window::opened();
    window.hear(Event::Run(run(1, Status::Running)));
    for text in ["Scan", "ning"] {
        window.hear(Event::Delta { run: RunId(1), text: text.into() });
    }
    assert_eq!(window.state.history.draft, Some((RunId(1), "Scanning".into())));
    window.hear(Event::Entry(entry(1)));
    assert_eq!(window.state.history.draft, None);
}

#[test]
fn closing_an_old_question_leaves_the_new_one_open() {
    let mut window = Window::opened();
    window.hear(fixtures::plan_question(QuestionId(2), &[]));
    window.hear(Event::Closed(QuestionId(1)));
    assert!(window.state.question().is_some());
    window.hear(Event::Closed(QuestionId(2)));
    assert!(window.state.question().is_none());
}

#[test]
fn readings_go_stale_with_silence_or_a_lost_link() {
    let mut window = Window::opened();
    let readings = Readings {
        bias: Volts(1.0),
        setpoint: Amps(1e-10),
        current: Amps(1e-10),
        z: Meters(0.0),
        feedback: Feedback::On,
        tip: Point::default(),
        safe_tip: None,
        afm: false,
    };
    let reading = Event::Readings { at: Timestamp::UNIX_EPOCH, readings };
    window.hear(reading.clone());
    assert!(window.state.readings_are_fresh());
    window.state.now_s += 3.0;
    assert!(!window.state.readings_are_fresh());
    window.hear(reading);
    window.hear(Event::Connection(Connection::Lost("cable".into())));
    assert!(!window.state.readings_are_fresh());
}

#[test]
fn rows_land_only_in_the_scan_they_belong_to() {
    let mut window = Window::opened();
    let rows = |first| Event::ScanRows(Rows { first, heights_m: vec![1.0, 2.0] });
    window.hear(scan_of_2_by_3());
    window.hear(rows(2));
    window.hear(rows(3));
    window.reset();
    window.hear(rows(0));

    let scan = window.state.bench.scan.unwrap();
    assert_eq!(scan.lines_done(), 1);
    assert_eq!(scan.data.channels[0].values[4..], [1.0, 2.0]);
}

#[test]
fn an_unconfirmed_stop_is_an_alarm_and_a_failed_message_comes_back() {
    let mut window = Window::opened();
    window.answer(Request::Stop, failure());
    assert_eq!(window.state.alarms, ["Stop was not confirmed: no link"]);
    window.answer(Request::Say { text: "scan".into(), mode: ModeChoice::Auto }, failure());
    assert_eq!(window.state.unsent.unwrap().0, "scan");
}

#[test]
fn compression_fetches_a_shown_run_again_but_only_once() {
    let mut window = Window::opened();
    let detail = RunDetail { run: run(1, Status::Done), entries: vec![entry(1)] };
    window.answer(Request::Run(RunId(1)), Ok(Response::Run(detail)));
    window.state.history.runs[0].load(&mut window.calls);
    assert!(!window.calls.awaits(Request::Run(RunId(1))));

    window.hear(Event::Memory(MemoryStats { archived_entries: 1, ..MemoryStats::default() }));
    window.calls.take_unsent();
    for _frame in 0..2 {
        window.state.history.runs[0].load(&mut window.calls);
    }
    assert_eq!(window.calls.take_unsent(), [Call::from(Request::Run(RunId(1)))]);
}
