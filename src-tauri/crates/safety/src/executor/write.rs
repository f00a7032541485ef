//! One write: checked against fresh readings, journalled, sent, supervised and read back.

use api::{Activity, Event};
use record::{Body, IncidentKind, Outcome};
use script::Response;
use spm::{
    Action, ActionKind, InstrumentError, Measurement, Meters, Observer, Rows, Seconds, State,
};

use super::{Abort, Executor, Pass, header, incident, readback};
use crate::bench::{Bench, Gap, saturated};
use crate::gate::{Step, uses_the_tip};
use crate::{Order, Refusal, ground, recovery};

/// Z has settled once it moves less than this in [`SETTLE_POLL`].
const SETTLED: Meters = Meters(20e-12);
const SETTLE_POLL: Seconds = Seconds(0.05);
const SETTLE_POLLS: u32 = 1200;
/// A halt that crosses a start on the wire does nothing, so it is repeated until the action ends.
const HALT_AGAIN: Seconds = Seconds(0.1);

/// How a write ended, before it goes into the journal.
struct Ending {
    outcome: Outcome,
    detail: String,
    abort: Option<Abort>,
}

impl Pass<'_> {
    pub(super) async fn write(
        &mut self,
        action: Action,
        step: &Step,
        expected: &Bench,
    ) -> Result<(), Abort> {
        let (executor, run) = (self.executor, self.run);
        let journal = &executor.station.journal;
        let (before, bench) = executor.look(self.hands).await?;
        if executor.look_for_trip(expected, &before.readings) {
            return Err(Abort::Ordered);
        }
        if let Some(change) = readback::takeover(action, expected, &before) {
            return Err(Abort::Yielded(change));
        }
        if let Err(refusal) = self.check_again(action, &before, &bench)? {
            journal.count_acted(refusal.rule.as_slice())?;
            let (outcome, detail) = (Outcome::Refused, refusal.reason.clone());
            journal.append(
                run,
                Body::Outcome { action, outcome, detail, read_back: None, file: None },
            )?;
            return Err(refusal.into());
        }
        ground::foresee(journal, executor.address(), action, before.readings.tip)?;
        let (inserted_by, undo) = (step.inserted_by.clone(), step.undo.clone());
        journal.append(run, Body::Intent { action, inserted_by, undo })?;
        self.hands.undo.clone_from(&step.undo);
        self.hands.bench = Some(bench.after(action));
        if bench.gap == Gap::Regulated && opens_the_loop(action.kind()) {
            self.hands.opened_from = Some(before.readings);
        }

        let sent = self.send(action, &bench).await;
        let settled = match sent {
            Ok(_) if step.after.gap == Gap::Regulated && action.kind() != ActionKind::Frame => {
                self.settle().await
            }
            _ => Ok(()),
        };
        let after = executor.look(self.hands).await.map(|(state, _)| state);
        executor.doing.lock().action = None;
        if let Ok(after) = &after {
            executor.look_for_trip(&step.after, &after.readings);
        }

        let mut ending = match (&sent, &after, settled) {
            (Err(InstrumentError::Rejected(why)), ..) if self.heed_orders().is_err() => Ending {
                outcome: Outcome::Stopped,
                detail: why.clone(),
                abort: Some(Abort::Ordered),
            },
            (Err(error), ..) => Ending::of_error(action, error),
            (Ok(_), Err(error), _) => Ending::unread(action, &error.to_string()),
            (Ok(measured), Ok(after), settled) => {
                self.judge(action, &step.after, [&before, after], measured.as_ref(), settled)
            }
        };
        let mut measured = sent.ok().flatten();
        if let Some((measured, run)) = measured.as_mut().zip(run) {
            header::annotate(measured, action, &bench, &executor.station, run);
        }
        let file = measured.as_ref().and_then(|measured| self.keep(measured, &mut ending));
        let preamp_range = executor.station.rulebook.preamp_range();
        let mut incident = after.as_ref().ok().and_then(|after| {
            incident::find(action, &before, after, measured.as_ref(), preamp_range)
        });
        let is_meant = self.is_repair && action.kind().reshapes_the_tip();
        if let Some((_, evidence)) =
            incident.take_if(|(kind, _)| is_meant && *kind == IncidentKind::TipChange)
        {
            ending.add_detail(&evidence);
            self.has_changed_the_tip = true;
        }
        let Ending { outcome, detail, mut abort } = ending;
        let read_back = after.as_ref().ok().map(State::settings);
        let entry = Body::Outcome { action, outcome, detail, read_back, file };
        self.lines.outcome(step, outcome, entry.to_string());
        if let Err(error) = journal.append(run, entry) {
            abort.get_or_insert(error.into());
        }
        if outcome == Outcome::Confirmed {
            recovery::taken_back(&mut self.hands.undo, action);
        }
        if let (Some(incident), Ok(after)) = (incident, &after) {
            abort = self.record_incident(incident, action, &bench, after).or(abort);
        }
        abort.map_or(Ok(()), Err)
    }

    /// The outer error is trouble in checking; the inner one is the gate's no.
    fn check_again(
        &self,
        action: Action,
        state: &State,
        bench: &Bench,
    ) -> Result<Result<(), Refusal>, Abort> {
        let doing = self.executor.doing();
        let gate = self.executor.gate(&doing.suspended)?;
        let kind = bench.kind_of(action);
        let trips = gate.tripped(&state.readings, &[kind]).into_iter();
        let mut trips = trips.filter(|trip| trip.response >= Response::Stop);
        Ok(match trips.next().filter(|_| uses_the_tip(action.kind())) {
            Some(trip) => Err(trip.refusal(action)),
            None => gate
                .check(action, bench, &doing.spent)
                .and_then(|()| gate.check_new_rules(self.planned_by, kind)),
        })
    }

    async fn send(
        &self,
        action: Action,
        bench: &Bench,
    ) -> Result<Option<Measurement>, InstrumentError> {
        {
            let mut doing = self.executor.doing.lock();
            doing.action = Some(bench.kind_of(action));
            *doing.spent.entry(bench.kind_of(action)).or_default() += 1;
        }
        if action == Action::Scan {
            self.executor.emit(Event::ScanStarted(bench.scan));
        }
        let onlooker = Onlooker { executor: self.executor, ends_at: self.ends_at };
        tokio::select! {
            biased;
            result = self.executor.instrument().perform(action, &onlooker) => result,
            never = self.supervise(action == Action::Scan && !bench.is_held()) => match never {},
        }
    }

    /// Carries out the operator's orders while an action runs. Only a scan with feedback on can
    /// be paused, since a held Z drifts.
    async fn supervise(&self, can_pause: bool) -> std::convert::Infallible {
        let (instrument, station) = (self.executor.instrument(), &self.executor.station);
        let heeded = |order| order == Order::Pause || order >= self.ends_at;
        while station.controls.until(heeded).await == Order::Pause {
            let held = can_pause && instrument.pause_scan(true).await.is_ok();
            if held && station.controls.order() == Order::Pause {
                self.executor.emit(Event::Activity(Activity::Paused));
            }
            if station.controls.until(|order| order != Order::Pause).await != Order::Go {
                continue;
            }
            if can_pause && let Err(error) = instrument.pause_scan(false).await {
                self.executor.emit(Event::Alarm(format!("The scan may not have resumed: {error}")));
            }
        }
        loop {
            station.clock.sleep(HALT_AGAIN).await;
            if let Err(error) = instrument.halt().await {
                tracing::warn!(%error, "a repeated halt failed");
            }
        }
    }

    async fn settle(&self) -> Result<(), String> {
        let (instrument, clock) = (self.executor.instrument(), &self.executor.station.clock);
        let height = async || instrument.readings().await.map(|readings| readings.z);
        let mut earlier = height().await.map_err(|error| error.to_string())?;
        for _ in 0..SETTLE_POLLS {
            clock.sleep(SETTLE_POLL).await;
            let z = height().await.map_err(|error| error.to_string())?;
            if (z - earlier).abs() < SETTLED || self.heed_orders().is_err() {
                return Ok(());
            }
            earlier = z;
        }
        Err("Z did not settle".into())
    }

    fn judge(
        &self,
        action: Action,
        expected: &Bench,
        [before, after]: [&State; 2],
        measured: Option<&Measurement>,
        settled: Result<(), String>,
    ) -> Ending {
        let shortfall = readback::shortfall(action, expected, before, after, measured);
        let change = readback::change(&expected.settings(), &after.settings());
        let ordered = self.heed_orders().err();
        let (outcome, detail, abort) = match (shortfall, settled, ordered) {
            (None, Ok(()), None) => (Outcome::Confirmed, String::new(), change.map(Abort::Yielded)),
            // Nothing can be read back to show that these were not called off in time.
            (None, _, Some(ordered)) if action.kind().is_irreversible() => {
                (Outcome::Unconfirmed, "it may have been called off".into(), Some(ordered))
            }
            // All its points are there once the first of its sweeps is done.
            (None, _, Some(ordered)) if matches!(action, Action::Spectrum(it) if it.sweeps() > 1) => {
                (Outcome::Stopped, "fewer sweeps may have been averaged".into(), Some(ordered))
            }
            (None, _, Some(ordered)) => (Outcome::Confirmed, String::new(), Some(ordered)),
            (Some(_), _, Some(ordered)) => (Outcome::Stopped, String::new(), Some(ordered)),
            (None, Err(why), None) => return Ending::unread(action, &why),
            (Some(shortfall), _, None) if action == Action::Scan => {
                let change = change.unwrap_or_else(|| "The scan was ended".into());
                (Outcome::Mismatched, shortfall, Some(Abort::Yielded(change)))
            }
            (Some(shortfall), _, None) => {
                let abort = Abort::Failed(format!("`{action}` did not read back as asked."));
                (Outcome::Mismatched, shortfall, Some(abort))
            }
        };
        Ending { outcome, detail, abort }
    }

    /// Saves a measurement and returns its file's name.
    fn keep(&mut self, measured: &Measurement, ending: &mut Ending) -> Option<String> {
        ending.add_detail(&data::describe(measured));
        ending.detail += &self.executor.device_readings();
        let saved = self.hands.files.save(self.executor.journal().folder(), self.run?, measured);
        saved
            .inspect_err(|error| {
                ending.detail += "; not saved";
                ending.abort =
                    Some(Abort::Failed(format!("The data could not be saved: {error}.")));
            })
            .ok()
    }

    /// Records what went wrong at the junction, and ends the plan if it is still wrong.
    fn record_incident(
        &mut self,
        (kind, evidence): (IncidentKind, String),
        action: Action,
        bench: &Bench,
        after: &State,
    ) -> Option<Abort> {
        let preamp_range = self.executor.station.rulebook.preamp_range();
        let offer = incident::preventive_rule(action, bench).map(|rule| rule.to_string());
        let entry = Body::Incident { incident: kind, step: action.to_string(), evidence, offer };
        let text = format!("Incident: {entry}.");
        self.lines.say(text.clone());
        self.executor.record_after_the_fact(self.run, entry);
        let lasting =
            kind == IncidentKind::Crash || saturated(after.readings.current, preamp_range);
        lasting.then(|| {
            self.executor.emit(Event::Alarm(text));
            Abort::InDoubt("The preamplifier is saturated.".into())
        })
    }
}

fn opens_the_loop(kind: ActionKind) -> bool {
    matches!(
        kind,
        ActionKind::FeedbackOff
            | ActionKind::Spectrum
            | ActionKind::ZSpectrum
            | ActionKind::Pulse
            | ActionKind::Poke
    )
}

impl Ending {
    fn add_detail(&mut self, more: &str) {
        let separator = if self.detail.is_empty() { "" } else { "; " };
        self.detail = format!("{}{separator}{more}", self.detail);
    }

    fn of_error(action: Action, error: &InstrumentError) -> Self {
        match error {
            InstrumentError::Unanswered(why) => Self::unread(action, why),
            InstrumentError::Unreachable(why) | InstrumentError::Rejected(why) => Self {
                outcome: Outcome::Failed,
                detail: why.clone(),
                abort: Some(Abort::Failed(format!("`{action}` failed."))),
            },
        }
    }

    fn unread(action: Action, why: &str) -> Self {
        let abort =
            Abort::InDoubt(format!("`{action}` is unconfirmed, and will not be sent again."));
        Self { outcome: Outcome::Unconfirmed, detail: why.to_owned(), abort: Some(abort) }
    }
}

struct Onlooker<'a> {
    executor: &'a Executor,
    ends_at: Order,
}

impl Observer for Onlooker<'_> {
    fn cancelled(&self) -> bool {
        self.executor.station.controls.order() >= self.ends_at
    }

    fn rows(&self, rows: Rows) {
        self.executor.emit(Event::ScanRows(rows));
    }
}
