//! Connections that are made, lost, slow or answered by somebody else.

use std::sync::Arc;

use api::{Connection, Event, Outcome, Request, Status};
use drivers::nanonis::Tcp;
use drivers::{SIMULATOR_NAME, TokioClock};
use scenarios::{Rig, Setup};
use sim::{Fault, Knob, Occurrence, Simulator};
use spm::{Seconds, Volts};

use crate::{outcomes, pass, snapshot};

async fn until_lost(rig: &Rig) {
    rig.seen(|event| matches!(event, Event::Connection(Connection::Lost(_))).then_some(())).await;
}

#[tokio::test(start_paused = true)]
async fn starting_connecting_reconnecting_and_resuming_write_nothing() {
    let rig = Rig::with(Setup { on_disk: true, ..Setup::default() });
    rig.ask(Request::Connect).await;
    rig.sim.set_plugged_in(false);
    until_lost(&rig).await;
    rig.sim.set_plugged_in(true);
    pass(2.0).await;
    assert!(matches!(snapshot(&rig).await.connection, Connection::Connected(_)));

    let run = rig.begin("wait 1 s; read");
    rig.until_step("wait").await;
    rig.ask(Request::Pause).await;
    rig.ask(Request::Resume).await;
    assert_eq!(run.await.unwrap().status, Status::Done);
    let rig = rig.restart().await;
    rig.ask(Request::Connect).await;
    pass(1.0).await;
    assert_eq!(rig.sim.writes(), []);
}

#[tokio::test]
async fn a_reply_that_comes_too_late_is_not_taken_for_the_next_answer() {
    let sim = Simulator::new(sim::Config::default(), Arc::new(TokioClock::new()));
    let (_server, port) = scenarios::serve(&sim).await;
    let connector = Some(Arc::new(Tcp::new("127.0.0.1", port)) as _);
    let rig = Rig::on(Setup { connector, ..Setup::default() }, sim, tempfile::tempdir().unwrap());
    rig.ask(Request::Connect).await;
    rig.sim.inject("Bias.Get", Occurrence::Nth(1), Fault::Delay(Seconds(3.5)));
    until_lost(&rig).await;
    rig.sim.turn(Knob::Bias(Volts(0.3)));
    let run = rig.run("read").await;
    assert!(run.reply.contains("bias 300 mV, setpoint 100 pA"), "{}", run.reply);
}

#[tokio::test(start_paused = true)]
async fn an_irreversible_write_whose_answer_is_lost_is_never_sent_again() {
    for fault in [Fault::NoAnswer, Fault::DropBefore, Fault::DropAfter] {
        for (script, command) in [
            ("pulse 1 V", "Bias.Pulse"),
            ("poke 100 pm", "TipShaper.Start"),
            ("withdraw; coarse x+ 1 steps", "Motor.StartMove"),
            ("withdraw; approach", "AutoApproach.OnOffSet"),
        ] {
            let rig = Rig::new();
            rig.sim.inject(command, Occurrence::Nth(1), fault);
            let run = rig.run(&format!("{script}; {script}")).await;
            pass(5.0).await;
            assert_eq!(run.status, Status::Failed);
            assert_eq!(outcomes(&rig, run.run).await.last(), Some(&Outcome::Unconfirmed));
            let sent = rig.sim.writes().into_iter().filter_map(|write| write.action);
            assert_eq!(sent.filter(|it| it.kind().is_irreversible()).count(), 1, "{script}");
        }
    }
}

#[tokio::test(start_paused = true)]
async fn another_instrument_at_the_same_address_is_not_taken_for_the_first() {
    const LIVE: &str = "Nanonis SPM Controller";
    for (first, second) in [(SIMULATOR_NAME, LIVE), (LIVE, SIMULATOR_NAME)] {
        let rig = Rig::new();
        rig.sim.rename(first);
        rig.ask(Request::Connect).await;
        let swap = async |product| {
            rig.sim.set_plugged_in(false);
            pass(0.01).await;
            rig.sim.rename(product);
            rig.sim.set_plugged_in(true);
            pass(2.0).await;
        };
        swap(second).await;
        let connection = snapshot(&rig).await.connection;
        assert!(
            matches!(&connection, Connection::Lost(why) if why.contains(second)),
            "{connection:?}"
        );
        let run = rig.run("bias 2 V").await;
        assert!(run.status == Status::Failed && run.reply.contains(second), "{}", run.reply);
        assert_eq!(rig.sim.writes(), []);

        swap(first).await;
        assert_eq!(rig.run("bias 2 V").await.status, Status::Done);
    }
}
