//! Running work on a simulator of its own: the same service, with the present settings, rules and
//! permission, on a virtual clock and in a folder that is thrown away.

use std::sync::Arc;

use api::{
    Answer, Error, Event, Permission, Rehearsal, RuleChange, RuleId, RuleRecord, RuleState, Scope,
    Status,
};
use journal::{Journal, NewRule};
use routines::{Checkpoint, Digest};
use safety::permission;
use script::{Rule, Step};
use spm::{Action, Amps, Clock, Feedback, SafeTipChange, Seconds, State, Timestamp};
use tokio_util::task::AbortOnDropHandle;
use tracing::subscriber::{NoSubscriber, with_default};

use super::{HurriedClock, Shift};
use crate::errors::failed;
use crate::{Access, Controller, Core, ModelSpec, Parts, Service, Settings};

/// What a rehearsal takes from the real bench.
struct Scene {
    state: State,
    preamp_range: Amps,
    /// Those that bind, or are proposed.
    rules: Vec<RuleRecord>,
    permission: Option<Permission>,
    now: Timestamp,
}

impl Core {
    pub(super) async fn rehearse(&self, shift: Shift) -> Result<Rehearsal, Error> {
        let instrument = self.executor().await?.instrument();
        let (journal, simulated) = (self.journal(), instrument.identity().simulated);
        let mut rules = journal.rules().map_err(failed)?;
        rules.retain(|rule| rule.binds(simulated) || rule.state == RuleState::Proposed);
        // The stage has no devices, so a rule about one would refuse everything there.
        rules.retain(|rule| {
            !matches!(rule.rule.parse(), Ok(Rule::DeviceLimit(_) | Rule::DeviceWatch { .. }))
        });
        let permission = permission::in_force(journal, &self.parts.address).map_err(failed)?;
        let scene = Scene {
            state: instrument.state().await.map_err(failed)?,
            preamp_range: self.parts.settings.preamp_range,
            rules,
            permission: permission.filter(|permission| permission.simulated == simulated),
            now: journal.now(),
        };
        let shift = Shift { resumed: shift.resumed.map(Checkpoint::without_landmark), ..shift };
        let play = move || {
            let mut runtime = tokio::runtime::Builder::new_current_thread();
            let runtime = runtime.enable_time().start_paused(true).build().map_err(failed)?;
            // Its alarms must not read as real ones in the log.
            with_default(NoSubscriber::default(), || runtime.block_on(scene.play(shift)))
        };
        tokio::task::spawn_blocking(play).await.map_err(failed)?
    }
}

impl Scene {
    async fn play(self, shift: Shift) -> Result<Rehearsal, Error> {
        let folder = tempfile::tempdir().map_err(failed)?;
        let (clock, simulator) = HurriedClock::with_simulator(sim::Config::default());
        let journal = Journal::in_memory(folder.path(), clock.clone()).map_err(failed)?;
        clock.follow(&journal);
        let stage = Service::assemble(Parts {
            journal: journal.clone(),
            access: Access::Write,
            settings: Settings { preamp_range: self.preamp_range, ..Settings::default() },
            clock: clock.clone(),
            address: safety::SIMULATOR.to_owned(),
            controller: Controller::Nanonis(Arc::new(simulator)),
            shared_at: None,
            model_spec: ModelSpec::None,
            model: None,
            encoders: None,
        })?;
        let approver = approve_everything(&stage);
        self.set_up(&stage.core()).await?;
        self.copy_rules(&journal).map_err(failed)?;
        if let Some(permission) = self.permission {
            let expires = clock.now() + permission.expires.duration_since(self.now);
            let permission = Permission { expires, simulated: true, ..permission };
            permission::grant(&journal, safety::SIMULATOR, &permission).map_err(failed)?;
        }
        let _approver = (!shift.unattended).then_some(approver);

        let began = clock.now();
        let finished = stage.core().start(shift).await?;
        let digest = Digest::of(journal.entries(finished.run).map_err(failed)?);
        Ok(Rehearsal {
            status: finished.status,
            duration: Seconds(clock.now().duration_since(began).as_secs_f64()),
            interventions: digest.interventions(),
            trouble: digest.trouble.into_iter().map(|remark| remark.text).collect(),
            reply: finished.reply,
        })
    }

    async fn set_up(&self, stage: &Arc<Core>) -> Result<(), Error> {
        let fresh = stage.executor().await?.instrument().state().await.map_err(failed)?;
        let mut script = routines::script_to_reach(&self.state, &fresh);
        let readings = self.state.readings;
        let safe_tip = readings.safe_tip.filter(|it| it.armed).map(|it| {
            Action::SafeTip(SafeTipChange { armed: true, threshold: Some(it.threshold) })
        });
        let opening = match readings.feedback {
            Feedback::On => None,
            Feedback::Off => Some(Action::FeedbackOff),
            Feedback::Withdrawn => Some(Action::Withdraw),
        };
        // A withdrawn tip may have any settings, so it is withdrawn before it gets them.
        let first = usize::from(opening != Some(Action::Withdraw)) * script.0.len();
        script.0.splice(first..first, safe_tip.into_iter().chain(opening).map(Step::Do));
        script.0.push(Step::Read);
        let set = stage.run_script(&script.to_string(), &[]).await?;
        match set.status {
            Status::Done => Ok(()),
            _ => Err(failed(format!(
                "The simulator cannot take the present settings. {}",
                set.reply
            ))),
        }
    }

    /// Under their own numbers, which the gate's words name.
    fn copy_rules(&self, journal: &Journal) -> journal::Result<()> {
        let last = self.rules.iter().map(|rule| rule.id.0).max().unwrap_or(0);
        for id in (1..=last).map(RuleId) {
            let record = self.rules.iter().find(|rule| rule.id == id);
            journal.add_rules(&[NewRule {
                rule: record.map(|it| it.rule.clone()).unwrap_or_default(),
                words: String::new(),
                scope: Scope::Microscope,
                proposed: record.is_some_and(|it| it.state == RuleState::Proposed),
                run: None,
                instrument: safety::SIMULATOR.to_owned(),
                met_hardware: false,
            }])?;
            if record.is_none() {
                journal.change_rule(id, RuleChange::Retired, None)?;
            }
        }
        Ok(())
    }
}

fn approve_everything(stage: &Service) -> AbortOnDropHandle<()> {
    let (desk, mut events) = (stage.core().desk.clone(), stage.subscribe());
    AbortOnDropHandle::new(tokio::spawn(async move {
        loop {
            if let Ok(Event::Asked(question)) = events.recv().await {
                desk.answer(question.id, Answer::Yes).ok();
            }
        }
    }))
}
