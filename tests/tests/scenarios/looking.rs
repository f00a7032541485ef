//! The embedded model's next step follows from what the simulator shows.

use std::sync::Arc;

use api::Status;
use models::embedded::Embedded;
use scenarios::{Rig, Setup};

async fn writes_after(rig: &Rig, request: &str) -> Vec<String> {
    let earlier = rig.written().len();
    let run = rig.say(request, &[]).await;
    assert_ne!(run.status, Status::Failed, "{request}: {}", run.reply);
    rig.written().split_off(earlier)
}

#[tokio::test]
async fn changing_the_observation_changes_the_action() {
    let rig = Rig::with(Setup { model: Some(Arc::new(Embedded::new())), ..Setup::default() });

    // A step crosses the second place, and the first is one terrace.
    let (flat, stepped) = ("center 0 nm, 0 nm", "center 80 nm, 40 nm");
    for (request, goal) in [
        ("Compare those two scans and zoom in on the flatter one", flat),
        ("Compare those two scans and zoom in on the rougher one", stepped),
    ] {
        rig.done(&format!("frame size 30 nm {flat} pixels 64; scan")).await;
        rig.done(&format!("frame {stepped}; scan")).await;
        let written = writes_after(&rig, request).await;
        assert!(written[0].starts_with(&format!("frame size 15 nm {goal}")), "{written:?}");
        assert_eq!(written[1..], ["scan"]);
    }

    let request = "Scan, and if the roughness is above 40 pm, set the bias to 0.6 V";
    rig.done(&format!("frame size 30 nm {flat}")).await;
    assert_eq!(writes_after(&rig, request).await, ["scan"]);
    rig.done(&format!("frame {stepped}")).await;
    assert_eq!(writes_after(&rig, request).await, ["scan", "bias 600 mV"]);
    let why = rig.say("Why did you do that?", &[]).await.reply;
    assert!(why.contains("Seen before its last plan") && why.contains("Roughness"), "{why}");

    let request = "Set the bias to 2.5 V, and if that is not allowed, use 1.5 V";
    assert_eq!(writes_after(&rig, request).await, ["bias 2.5 V"]);
    rig.done("bias 1 V").await;
    rig.rule("limit |bias| <= 2 V").await;
    assert_eq!(writes_after(&rig, request).await, ["bias 1.5 V"]);

    // The scan on record no longer shows this tip.
    let request = "If the last scan has steps, set the bias to 0.7 V";
    assert_eq!(writes_after(&rig, request).await, ["bias 700 mV"]);
    rig.done("bias 1 V; pulse 2 V").await;
    let run = rig.say(request, &[]).await;
    assert_eq!(run.status, Status::NeedsInput, "{}", run.reply);
    assert!(rig.written().last().is_some_and(|write| write.starts_with("pulse")));
}
