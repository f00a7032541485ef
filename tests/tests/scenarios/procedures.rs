//! Scripts and past runs, saved under a name.

use api::{
    Error, ErrorKind, NightRequest, NightResponse, Parameter, ProcedureSource, Request, Response,
    Status, Work,
};
use scenarios::{Move, Rig, Setup, get};

use crate::unattended::{night, overview};

fn parameters(pairs: &[(&str, &str)]) -> Vec<Parameter> {
    pairs
        .iter()
        .map(|&(name, value)| Parameter { name: name.into(), value: value.into() })
        .collect()
}

async fn save(
    rig: &Rig,
    name: &str,
    source: ProcedureSource,
    pairs: &[(&str, &str)],
) -> Result<String, Error> {
    let (name, parameters) = (name.to_owned(), parameters(pairs));
    let request = NightRequest::Save { name, source, parameters, replace: false };
    match get!(Night, rig.service.handle(Request::Night(request)).await?) {
        NightResponse::Saved(procedure) => Ok(procedure.script),
        other => panic!("{other:?}"),
    }
}

async fn run(rig: &Rig, name: &str, pairs: &[(&str, &str)]) -> Result<Response, Error> {
    let work = Work::Procedure { name: name.into(), values: parameters(pairs) };
    rig.service.handle(Request::Night(NightRequest::Start { work, unattended: false })).await
}

#[tokio::test(start_paused = true)]
async fn what_a_model_did_runs_again_after_a_restart_with_other_values() {
    let rig = Rig::with(Setup { on_disk: true, ..Setup::default() });
    let moves = [
        Move::Call("act", "bias 12 V"),
        Move::Call("act", "bias 2 V"),
        Move::Call("act", "bias -2 V; setpoint 2 pA"),
    ];
    let past =
        ProcedureSource::Run(rig.say("12 V, or else 2 V, then -2 V and 2 pA", &moves).await.run);
    let script = save(&rig, "Flip", past, &[("first", "2000mV")]).await.unwrap();
    assert_eq!(script, "bias $first; bias -2 V; setpoint 2 pA");

    let rig = rig.restart().await;
    rig.sim.log_writes();
    let report = get!(Finished, run(&rig, "flip", &[("first", "−0,75 V")]).await.unwrap());
    assert_eq!(report.status, Status::Done);
    assert_eq!(rig.written(), ["bias -750 mV", "bias -2 V", "setpoint 2 pA"]);
    night(&rig, NightRequest::Remove { name: "Flip".into() }).await;
    assert_eq!(overview(&rig).await.procedures, []);
}

#[tokio::test(start_paused = true)]
async fn a_typed_script_is_saved_from_its_run_only_if_it_went_ahead() {
    let rig = Rig::new();
    let read = ProcedureSource::Run(rig.run("read").await.run);
    assert_eq!(save(&rig, "look", read, &[]).await.unwrap(), "read");
    for (answer, script) in [
        (api::Answer::No, "bias 2 V"),
        (api::Answer::Unattended, "bias 2 V"),
        (api::Answer::Yes, "bias 12 V"),
    ] {
        *rig.answer.lock() = Some(answer);
        let past = ProcedureSource::Run(rig.run(script).await.run);
        let error = save(&rig, "no", past, &[]).await.unwrap_err();
        assert!(error.message.contains("ran no script"), "{answer:?}: {error}");
    }
}

#[tokio::test(start_paused = true)]
async fn only_a_value_of_the_right_kind_gets_into_the_script() {
    let rig = Rig::new();
    let text = |script: &str| ProcedureSource::Script(script.into());
    let script = "\u{feff}# a series\r\nrepeat $n times: bias += $step\r\n";
    save(&rig, "up", text(script), &[("n", "2"), ("step", "100 mV")]).await.unwrap();
    for pair in [
        ("step", "1 V; pulse 9 V"),
        ("step", "1"),
        ("step", "1 nA"),
        ("step", "$n"),
        ("n", "2.5"),
        ("other", "1 V"),
    ] {
        assert_eq!(run(&rig, "up", &[pair]).await.unwrap_err().kind, ErrorKind::Usage, "{pair:?}");
    }
    for (name, script, pair, cause) in [
        ("UP", "bias $b", ("b", "1 V"), "already"),
        ("../x", "bias $b", ("b", "1 V"), "one word"),
        ("x", "bias -$b", ("b", "1 V"), "whole value"),
        ("x", "bias $b V", ("b", "1"), "whole value"),
        ("x", "bias $b; wait $t", ("b", "1 V"), "`$t` needs a default"),
        ("x", "bias 3 V", ("n", "3"), "neither"),
        ("x", "bias $b", ("b", "1 nA"), "wrong unit"),
    ] {
        let error = save(&rig, name, text(script), &[pair]).await.unwrap_err();
        assert!(error.message.contains(cause), "{script}: {error}");
    }
    assert_eq!(rig.written(), [""; 0]);
    run(&rig, "up", &[("n", "3")]).await.unwrap();
    assert_eq!(rig.written(), ["bias 1.1 V", "bias 1.2 V", "bias 1.3 V"]);
}

#[tokio::test(start_paused = true)]
async fn a_report_is_handed_to_the_browser() {
    let (rig, host) = (Rig::new(), std::sync::Arc::new(scenarios::Recorder::default()));
    rig.service.clone().hosted_by(host.clone());
    let run = rig.run("log the tip is PtIr").await.run;
    rig.ask(Request::Night(NightRequest::ShowReport(api::Span::Run(run)))).await;
    let page = std::fs::read_to_string(&host.pages.lock()[0]).unwrap();
    assert!(page.contains("the tip is PtIr"));
}
