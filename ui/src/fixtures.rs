//! What a service might say, for tests.

use api::spm::{Capabilities, Identity, Meters, Seconds};
use api::{
    Activity, ApprovalLevel, Ask, Connection, Event, ModelState, PlanView, Question, QuestionId,
    RunId, Snapshot, Update,
};

use crate::Incoming;

pub fn reset() -> Incoming {
    let capabilities = Capabilities {
        actions: vec![],
        channels: vec![],
        scan_range: Meters(1e-6),
        z_lowest: Meters(-1e-7),
        z_highest: Meters(1e-7),
        envelope: None,
    };
    let identity = Identity { name: "bench".into(), simulated: true, capabilities };
    let snapshot = Snapshot {
        instrument: "sim".into(),
        connection: Connection::Connected(identity),
        model: "none".into(),
        model_is_remote: false,
        model_state: ModelState::Ready,
        activity: Activity::Idle,
        question: None,
        recovery: None,
        approval_level: ApprovalLevel::EachPlan,
        data_folder: "data".into(),
    };
    Incoming::Update(Update::Reset(Box::new(snapshot)))
}

pub fn plan_question(id: QuestionId, needs_own_approval: &[&str]) -> Event {
    let plan = PlanView {
        script: "scan".into(),
        steps: vec![],
        inherited: vec![],
        duration: Seconds(1.0),
        lowest_resistance: None,
        needs_own_approval: needs_own_approval.iter().map(ToString::to_string).collect(),
        suspended: vec![],
        simulated: true,
    };
    Event::Asked(Question { id, run: RunId(1), ask: Ask::Plan(plan) })
}
