//! Routines as script steps, with the operator present.

use api::{Answer, Ask, Body, Event, NightRequest, NightResponse, Request, Spoiled, Status};
use scenarios::nights::{MOST_ERROR, Witness};
use scenarios::{Move, Rig, get};
use sim::{Conditions, Config, Knob, Speed, TipState};
use spm::{Action, Degrees, Meters, MetersPerSecond, Point, Volts};

use crate::WRAP;

pub async fn quick(config: Config) -> Rig {
    Rig::overnight(Config { speed: Speed::Max, ..config }, false).await
}

pub fn places_of(rig: &Rig, wanted: fn(Action) -> bool) -> Vec<Point> {
    let writes = rig.sim.writes().into_iter().filter(|write| write.action.is_some_and(wanted));
    let place = |write: sim::Write| match write.action {
        Some(Action::Scan) => write.before.scan.frame.center,
        _ => write.tip,
    };
    writes.map(place).collect()
}

pub fn is_attempt(action: Action) -> bool {
    matches!(action, Action::Pulse { .. } | Action::Poke { .. })
}

pub fn incidents(rig: &Rig) -> usize {
    let is_incident = |event: &&Event| matches!(event, Event::Entry(it) if matches!(it.body, Body::Incident { .. }));
    rig.events.lock().iter().filter(is_incident).count()
}

fn in_nm(places: &[Point]) -> Vec<(i32, i32)> {
    let nm = |length: Meters| (length.0 * 1e9).round() as i32;
    places.iter().map(|place| (nm(place.x), nm(place.y))).collect()
}

async fn spoiled(rig: &Rig) -> Vec<Spoiled> {
    match get!(Night, rig.ask(Request::Night(NightRequest::Spoiled)).await) {
        NightResponse::Spoiled(sites) => sites,
        other => panic!("{other:?}"),
    }
}

#[tokio::test(start_paused = true)]
async fn a_survey_tiles_a_turned_frame_ranks_it_and_puts_the_frame_back() {
    let rig = quick(Config::default()).await;
    let report = rig.run("frame size 40 nm angle 90 deg pixels 64; survey 3 x 2").await;
    assert_eq!(report.status, Status::Done, "{}", report.reply);
    let centers = in_nm(&places_of(&rig, |action| action == Action::Scan));
    assert_eq!(centers, [(20, 40), (20, 0), (20, -40), (-20, -40), (-20, 0), (-20, 40)]);
    assert_eq!(rig.sim.truth().settings.scan.frame.center, Point::default());

    let flat =
        |line: &str| script::prose::quantities(line.split_once(": ")?.1).first().map(|it| it.value);
    let flats: Vec<f64> =
        report.reply.lines().filter(|it| it.contains(". center")).filter_map(flat).collect();
    assert!(flats.len() == 6 && flats.is_sorted_by(|a, b| a >= b), "{}", report.reply);
}

#[tokio::test(start_paused = true)]
async fn a_flat_area_is_flat_and_one_that_cannot_be_found_is_a_failure() {
    let rig = quick(Config::default()).await;
    let report = rig.run("find flat 12 nm; scan").await;
    assert_eq!(report.status, Status::Done, "{}", report.reply);
    assert!(rig.sim.truth().settings.scan.frame.size().about(Meters(12e-9)));
    let scans = std::fs::read_dir(rig.folder.path().join("scans")).unwrap();
    let last = scans.map(|file| file.unwrap().path()).max().unwrap();
    let image = data::read(&std::fs::read(last).unwrap()).unwrap();
    assert!(image.measure(&Default::default()).unwrap().range.unwrap().value < 70e-12);

    let report = rig.run("frame pixels 64; find flat 90 nm; pulse 3 V").await;
    assert_eq!(report.status, Status::Failed);
    assert!(report.reply.contains("No clean flat area of 90 nm"), "{}", report.reply);
    assert_eq!(places_of(&rig, is_attempt), []);
}

#[tokio::test(start_paused = true)]
async fn spectra_go_along_a_line_and_over_a_grid() {
    let rig = quick(Config::default()).await;
    let spectrum = "spectrum -1 V to 1 V points 8";
    let script = format!(
        "line -6 nm, 0 nm to 6 nm, 3 nm points 4: {spectrum}; frame size 8 nm; grid 2 x 2: {spectrum}"
    );
    assert!(rig.run(&script).await.reply.contains("0 images and 8 spectra"));
    let places = in_nm(&places_of(&rig, |action| matches!(action, Action::Spectrum(_))));
    assert_eq!(places, [(-6, 0), (-2, 1), (2, 2), (6, 3), (-2, 2), (2, 2), (2, -2), (-2, -2)]);
}

#[tokio::test(start_paused = true)]
async fn the_whole_course_is_checked_before_the_first_write() {
    let rig = quick(Config::default()).await;
    rig.rule("budget scan <= 5 per run").await;
    rig.rule("forbid spectrum within 3 nm of 10 nm, 0 nm").await;
    for (script, cause) in [
        ("bias 2 V; survey 3 x 2", "rule 1"),
        ("line 0 nm, 0 nm to 20 nm, 0 nm points 5: spectrum -1 V to 1 V", "rule 2"),
        ("frame size 400 nm; survey 3 x 1", "the scanner reaches only"),
        ("with bias 2 V: check tip", "inside `with`"),
        ("tip CO; condition tip", "a run of its own"),
        ("feedback off; check tip", "needs feedback on"),
        ("repeat 4000000000 times: repeat 4000000000 times: read", "over 50000 steps"),
    ] {
        let report = rig.run(script).await;
        assert_eq!(report.status, Status::Refused, "{script}");
        assert!(report.reply.contains(cause), "{}", report.reply);
    }
    assert_eq!(rig.written(), [""; 0]);
}

#[tokio::test(start_paused = true)]
async fn rules_shape_every_plan_and_a_new_one_binds_the_next() {
    let rig = Rig::overnight(Config::default(), false).await;
    rig.rule(WRAP).await;
    let run = rig.begin("repeat 3 times every 1 min: bias += 100 mV");
    rig.until_step("wait").await;
    rig.rule("limit |bias| <= 1.25 V").await;
    assert_eq!(run.await.unwrap().status, Status::Refused);
    let wrapped = |bias| ["setpoint 10 pA", bias, "setpoint 100 pA"];
    assert_eq!(rig.written(), [wrapped("bias 1.1 V"), wrapped("bias 1.2 V")].concat());
}

#[tokio::test(start_paused = true)]
async fn a_hand_on_the_panel_between_two_plans_ends_the_routine() {
    let rig = Rig::overnight(Config::default(), false).await;
    let run = rig.begin("repeat 2 times every 10 min: spectrum -1 V to 1 V points 8");
    tokio::time::sleep(std::time::Duration::from_secs(300)).await;
    rig.sim.turn(Knob::Bias(Volts(0.7)));
    let report = run.await.unwrap();
    assert!(
        report.status == Status::Stopped && report.reply.contains("yields"),
        "{}",
        report.reply
    );
    assert_eq!(rig.written().len(), 1);
}

#[tokio::test(start_paused = true)]
async fn correction_shrinks_the_error_in_every_quadrant_and_in_turned_frames() {
    for (seed, (heading, angle)) in (0..).zip([(30.0, 0), (120.0, 30), (210.0, 90), (300.0, -135)])
    {
        let drift = MetersPerSecond(0.5e-9 / 60.0);
        let conditions = Conditions { drift, heading: Some(Degrees(heading)), ..Conditions::STILL };
        let mut worst = Vec::new();
        for series in ["repeat", "track"] {
            let rig = Rig::overnight(Config { seed, conditions, ..Config::default() }, false).await;
            let witness = Witness::of(&rig);
            let script = format!(
                "frame size 30 nm angle {angle} deg pixels 32; {series} 3 times every 8 min: scan"
            );
            let report = rig.run(&script).await;
            assert_eq!(report.status, Status::Done, "{}", report.reply);
            assert_eq!(witness.errors().len(), 3, "{}", report.reply);
            worst.push(witness.errors().into_iter().fold(0.0, f64::max));
        }
        assert!(
            worst[0] > 0.2 && worst[1] < MOST_ERROR,
            "{heading}°, frame at {angle}°: {worst:?}"
        );
    }
}

#[tokio::test(start_paused = true)]
async fn settling_waits_for_the_drift_and_gives_up_in_time() {
    let conditions = Conditions { tip_life: None, link_life: None, ..Conditions::NIGHT };
    let rig = Rig::overnight(Config { conditions, ..Config::default() }, false).await;
    let report = rig.run("frame size 30 nm; settle below 50 pm per min within 5 min; scan").await;
    assert!(
        report.status == Status::Failed && report.reply.contains("not below 50 pm"),
        "{}",
        report.reply
    );

    assert_eq!(rig.run("settle below 300 pm per min within 1 h").await.status, Status::Done);
    let before = rig.sim.truth().drift;
    tokio::time::sleep(std::time::Duration::from_secs(60)).await;
    assert!(rig.sim.truth().drift.distance_to(before) < Meters(300e-12));
}

#[tokio::test(start_paused = true)]
async fn conditioning_repairs_on_spare_ground_and_marks_it_until_a_coarse_move() {
    let rig = quick(Config { tip: TipState::Double, ..Config::default() }).await;
    assert!(rig.run("check tip").await.reply.contains("The tip looks double"));
    let report = rig.run("condition tip").await;
    assert_eq!(
        (report.status, rig.sim.truth().tip),
        (Status::Done, TipState::Sharp),
        "{}",
        report.reply
    );
    assert!(
        rig.written().iter().find(|it| it.starts_with('p')).is_some_and(|it| it == "poke 800 pm")
    );

    let (frame, sites) = (rig.sim.truth().settings.scan.frame, spoiled(&rig).await);
    assert_eq!(frame.center, Point::default());
    for place in places_of(&rig, is_attempt) {
        assert!(frame.distance_to(place) > Meters(40e-9));
        assert!(sites.iter().any(|site| site.center.distance_to(place) < site.radius));
    }
    rig.sim.log_writes();
    assert!(rig.run("condition tip").await.reply.contains("left alone"));
    assert_eq!(places_of(&rig, is_attempt), []);

    rig.run("withdraw; coarse x+ 5 steps").await;
    assert_eq!(spoiled(&rig).await, []);
    rig.run("approach; pulse 1 V").await;
    assert_eq!(spoiled(&rig).await.len(), 1);
    rig.run("sample Cu(111)").await;
    assert_eq!(spoiled(&rig).await, []);
}

#[tokio::test(start_paused = true)]
async fn a_repair_means_to_change_the_tip_and_a_pulse_beside_it_is_still_an_incident() {
    let rig = quick(Config { tip: TipState::Double, ..Config::default() }).await;
    let run = rig.done("condition tip; pulse 6 V").await.run;
    let lines: Vec<_> =
        rig.journal.entries(run).unwrap().iter().map(|it| it.body.to_string()).collect();
    assert!(
        lines.iter().any(|it| it.starts_with("poke 800 pm: confirmed") && it.contains("Z shifted"))
    );
    assert!(
        lines.iter().any(|it| it.starts_with("tip change") && it.contains("pulse 6 V")),
        "{lines:#?}"
    );
    assert_eq!(incidents(&rig), 1);
}

#[tokio::test(start_paused = true)]
async fn conditioning_keeps_to_its_budget_and_to_the_rules() {
    let rig = quick(Config { tip: TipState::Crashed, ..Config::default() }).await;
    rig.rule("budget pulse <= 1 per run").await;
    let report = rig.run("condition tip at 150 nm, 0 nm pulse -3 V poke 1 nm attempts 4").await;
    assert!(
        report.status == Status::Failed && report.reply.contains("after 4 attempts"),
        "{}",
        report.reply
    );
    let attempts: Vec<_> = rig.written().into_iter().filter(|it| it.starts_with('p')).collect();
    assert_eq!(attempts, ["poke 800 pm", "pulse -3 V for 50 ms", "poke 1 nm", "poke 1 nm"]);
    assert_eq!(in_nm(&places_of(&rig, is_attempt)), [(150, 0); 4]);

    assert_eq!(rig.sim.truth().settings.scan.frame.center, Point::default());

    rig.rule("forbid poke").await;
    assert_eq!(rig.run("condition tip poke 1 nm").await.status, Status::Refused);
}

#[tokio::test(start_paused = true)]
async fn a_model_can_call_routines_but_not_slip_a_pulse_into_one() {
    let rig = quick(Config { tip: TipState::Blunt, ..Config::default() }).await;
    *rig.answer.lock() = Some(Answer::BlanketYes);
    let report = rig.say("The tip looks poor", &[Move::Call("act", "condition tip")]).await;
    assert_eq!((report.status, rig.written().len()), (Status::NeedsInput, 0));
    let asked = |event: &Event| match event {
        Event::Asked(api::Question { ask: Ask::Plan(plan), .. })
            if plan.script == "condition tip" =>
        {
            Some(plan.clone())
        }
        _ => None,
    };
    let steps = rig.seen(asked).await.steps;
    assert!(
        steps
            .iter()
            .any(|it| it.text == "within pulses up to 5 V and pokes up to 1.5 nm: 10 in all")
    );

    let moves = [Move::Call("act", "condition tip pulse 4 V attempts 30")];
    let report = rig.say("Pulse it at 4 V until it is sharp", &moves).await;
    assert!(report.reply.contains("The count 30"), "{}", report.reply);
    let report = rig.say("How is the tip? Check it", &[Move::Call("act", "check tip")]).await;
    assert!(report.reply.contains("The tip looks blunt"), "{}", report.reply);
}
