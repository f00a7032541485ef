//! Pins what is on disk. A change to the snapshot, other than an addition, needs a migration.

use journal::Journal;
use record::{Body, IncidentKind, Outcome, PlannedStep, RuleId, Subject};
use spm::{
    Action, Amps, Degrees, Direction, Feedback, Frame, Meters, MetersPerSecond, Point,
    ScanSettings, Seconds, Settings, Sweep, Volts,
};

use crate::{begin, clock};

fn one_of_each() -> Vec<Body> {
    let text = String::from;
    let center = Point { x: Meters(5e-9), y: Meters(-3e-9) };
    let frame = Frame { center, width: Meters(2e-8), height: Meters(2e-8), angle: Degrees(30.0) };
    let scan = ScanSettings { frame, pixels: 256, lines: 256, speed: MetersPerSecond(5e-8) };
    let settings = Settings {
        bias: Volts(-1.2),
        setpoint: Amps(5e-11),
        feedback: Feedback::On,
        scan,
        tuning: Default::default(),
    };
    let every_action = vec![
        Action::Bias(Volts(1.0)),
        Action::Setpoint(Amps(1e-10)),
        Action::Frame(scan),
        Action::FeedbackOn,
        Action::FeedbackOff,
        Action::Z(Meters(1e-9)),
        Action::Move(center),
        Action::Scan,
        Action::Spectrum(Sweep::new(Volts(-1.0), Volts(1.0), 256)),
        Action::Pulse { bias: Volts(3.0), width: Seconds(0.05) },
        Action::Poke { depth: Meters(1e-9) },
        Action::Coarse { direction: Direction::XPlus, steps: 10 },
        Action::Approach,
        Action::Withdraw,
    ];
    let step = PlannedStep { text: text("setpoint 10 pA"), inserted_by: Some(text("rule 1")) };
    vec![
        Body::Operator { text: text("80 Å, \"please\"\n") },
        Body::Thought { text: text("A scan.") },
        Body::Call { tool: text("act"), argument: text("scan") },
        Body::Observation { tool: text("act"), text: text("scan: confirmed") },
        Body::Reply { text: text("Done.") },
        Body::Plan { script: text("bias 1 V"), steps: vec![step] },
        Body::Refusal { script: text("bias 3 V"), reason: text("Rule 2.") },
        Body::Approval { granted: true, by: text("the operator") },
        Body::Intent {
            action: Action::Scan,
            inserted_by: Some(text("rule 1")),
            undo: every_action,
        },
        Body::Outcome {
            action: Action::Scan,
            outcome: Outcome::Confirmed,
            detail: text("flat"),
            read_back: Some(settings),
            file: Some(text("scans/1.sxm")),
        },
        Body::Reading { text: text("-1.2 V"), settings },
        Body::Log { text: text("tip looks double") },
        Body::Declaration { subject: Subject::Sample, name: text("Au(111)") },
        Body::Proposal { id: RuleId(1), rule: text("forbid pulse") },
        Body::Learned { id: RuleId(1), rule: text("forbid pulse") },
        Body::Incident {
            incident: IncidentKind::TipChange,
            step: text("poke 1 nm"),
            evidence: text("Z jumped"),
            offer: Some(text("forbid poke")),
        },
        Body::Notice { text: text("Stopped.") },
        Body::Summary { text: text("In short.") },
    ]
}

#[test]
fn every_body_is_stored_as_it_always_was_and_reads_back() {
    let folder = tempfile::tempdir().unwrap();
    let journal = Journal::open(folder.path(), clock()).unwrap();
    let run = begin(&journal);
    for body in one_of_each() {
        journal.append(Some(run), body).unwrap();
    }
    let read: Vec<_> =
        journal.entries(run).unwrap().into_iter().skip(1).map(|it| it.body).collect();
    assert_eq!(read, one_of_each());

    let db = rusqlite::Connection::open(folder.path().join("journal.db")).unwrap();
    let sql = "SELECT group_concat(body, char(10) ORDER BY id) FROM entries WHERE id > 1";
    let stored: String = db.query_row(sql, [], |row| row.get(0)).unwrap();
    insta::assert_snapshot!("bodies", stored);
}
