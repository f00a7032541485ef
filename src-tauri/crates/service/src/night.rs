//! Procedures, unattended work, alerts and reports.

mod alerts;
mod clock;
mod host;
mod rehearsal;
mod report;
mod vigil;
mod webhook;

use std::sync::Arc;

use api::{
    Body, Error, Event, Mode, NightRequest, NightResponse, Overview, ProcedureSource, Response,
    RunId, RunReport, Span, Terms, Work,
};
use routines::{Checkpoint, procedures};
use safety::{Author, Executor, Operator, Report, Submission, permission};
use script::Script;

pub(crate) use self::alerts::Alerts;
pub use self::clock::HurriedClock;
pub(crate) use self::host::Desktop;
pub use self::host::Host;
pub(crate) use self::report::REPORTS_FOLDER;
use self::vigil::Vigil;
use crate::errors::{failed, of_routines, usage};
use crate::runs::Job;
use crate::{Core, Service};

/// Work that is ready to run or to rehearse.
pub(crate) struct Shift {
    request: String,
    script: Script,
    unattended: bool,
    resumed: Option<Checkpoint>,
}

impl Service {
    /// Without a host, a service shows no notification and lets the computer sleep.
    pub fn hosted_by(self, host: Arc<dyn Host>) -> Self {
        self.core().desk.alerts.attach(host);
        self
    }
}

impl Core {
    pub(crate) async fn night(self: &Arc<Self>, request: NightRequest) -> Result<Response, Error> {
        let (journal, address) = (self.journal(), &self.parts.address);
        let answer = |response| Ok(Response::Night(response));
        match request {
            NightRequest::Overview => {}
            NightRequest::Spoiled => {
                let spoiled = safety::spoiled(journal, address).map_err(failed)?;
                return answer(NightResponse::Spoiled(spoiled));
            }
            NightRequest::Save { name, source, parameters, replace } => {
                let saved = self.off_thread(move |core| {
                    let text = match source {
                        ProcedureSource::Script(text) => Ok(text),
                        ProcedureSource::Run(run) => procedures::script_of_run(core.journal(), run),
                    };
                    let save = |text: String| {
                        procedures::save(core.journal(), &name, &text, &parameters, replace)
                    };
                    text.and_then(save).map_err(of_routines)
                });
                return answer(NightResponse::Saved(saved.await?));
            }
            NightRequest::Remove { name } => {
                procedures::remove(journal, &name).map_err(of_routines)?;
            }
            NightRequest::Permit(terms) => self.permit(&terms).await?,
            NightRequest::Revoke => permission::revoke(journal, address).map_err(failed)?,
            NightRequest::ParkOnShutdown => {
                self.controls.desert();
                return Ok(Response::Done);
            }
            NightRequest::Rehearse { work, unattended } => {
                let shift = self.shift(work, unattended).map_err(of_routines)?;
                return answer(NightResponse::Rehearsal(self.rehearse(shift).await?));
            }
            NightRequest::Start { work, unattended } => {
                let shift = self.shift(work, unattended).map_err(of_routines)?;
                return self.start_and_report(shift).await.map(Response::Finished);
            }
            NightRequest::Abandon(run) => {
                Checkpoint::find(journal, address, Some(run)).map_err(of_routines)?;
                routines::abandon(journal, run).map_err(failed)?;
            }
            NightRequest::SetWebhook(secret) => self.desk.alerts.webhook.set(secret)?,
            NightRequest::TestAlert => {
                let text = "This is a test. Alerts from Tipwright will reach you here.";
                return answer(NightResponse::Delivered(self.desk.alerts.deliver(text).await));
            }
            NightRequest::ShowReport(span) => {
                return answer(NightResponse::Report(self.show_report(span).await?));
            }
            NightRequest::Report { span, file } => {
                return answer(NightResponse::Report(self.report(span, file).await?));
            }
        }
        answer(NightResponse::Overview(Box::new(Overview {
            procedures: procedures::list(journal).map_err(of_routines)?,
            permission: permission::in_force(journal, address).map_err(failed)?,
            unfinished: routines::unfinished(journal, address).map_err(of_routines)?,
            has_webhook: self.desk.alerts.webhook.is_set(),
        })))
    }

    async fn permit(&self, terms: &Terms) -> Result<(), Error> {
        let read = |simulated| routines::terms::permission(terms, self.journal().now(), simulated);
        read(true).map_err(usage)?;
        let simulated = self.executor().await?.instrument().identity().simulated;
        let permission = read(simulated).map_err(usage)?;
        permission::grant(self.journal(), &self.parts.address, &permission).map_err(failed)
    }

    fn shift(&self, work: Work, unattended: bool) -> Result<Shift, routines::Error> {
        let (request, script, resumed) = match work {
            Work::Script(text) => (text.clone(), text.parse()?, None),
            Work::Procedure { name, values } => {
                let procedure = procedures::find(self.journal(), &name)?;
                let script = procedures::bind(&procedure, &values)?;
                (format!("Procedure {}: {script}", procedure.name), script, None)
            }
            Work::Rest(run) => {
                let checkpoint = Checkpoint::find(self.journal(), &self.parts.address, run)?;
                let script = checkpoint.script()?;
                (
                    format!("The rest of run {}: {script}", checkpoint.run()),
                    script,
                    Some(checkpoint),
                )
            }
        };
        Ok(Shift { request, script, unattended, resumed })
    }

    async fn start(self: &Arc<Self>, shift: Shift) -> Result<RunReport, Error> {
        self.run(&shift.request.clone(), Mode::Agent, Job::Shift(Box::new(shift))).await
    }

    async fn start_and_report(self: &Arc<Self>, shift: Shift) -> Result<RunReport, Error> {
        let unattended = shift.unattended;
        let mut finished = self.start(shift).await?;
        if unattended && !finished.reply.ends_with(safety::NOTHING_WRITTEN) {
            finished.reply += &match self.report(Span::Run(finished.run), None).await {
                Ok(file) => format!("\nThe report is {}.", file.display()),
                Err(error) => format!("\n{error}"),
            };
        }
        Ok(finished)
    }

    pub(crate) async fn work_shift(&self, executor: &Executor, run: RunId, shift: Shift) -> Report {
        let _awake = self.desk.alerts.keep_awake().await.inspect_err(|cause| {
            let text =
                format!("The computer cannot be kept awake, so switch its sleep off: {cause}");
            self.desk.emit(Event::Alarm(text.clone()));
            // A journal that fails here fails the run's next entry too.
            self.journal().append(Some(run), Body::Notice { text }).ok();
        });
        let Shift { script, unattended, resumed, .. } = shift;
        let vigil = Vigil { desk: &self.desk, clock: &*self.parts.clock };
        let operator: &dyn Operator = if unattended { &vigil } else { &*self.desk };
        let submission = Submission { script: &script, author: Author::Operator { suspend: &[] } };
        Box::pin(routines::Job { submission, unattended, resumed }.run(executor, operator, run))
            .await
    }
}
