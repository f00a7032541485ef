//! From a request to the part of the service that answers it.

use std::sync::Arc;

use api::{Error, Request, Response, SetupRequest};

use crate::errors::failed;
use crate::{Core, Service};

impl Service {
    /// The work goes on if this future is dropped: no front end can abandon a run or a stop.
    pub async fn handle(&self, request: Request) -> Result<Response, Error> {
        let answered = tokio::spawn(self.clone().serve(request)).await;
        let result = answered.map_err(|panic| failed(format!("Tipwright has a fault: {panic}")))?;
        result.inspect_err(|error| tracing::warn!(%error, "a request failed"))
    }

    async fn serve(self, request: Request) -> Result<Response, Error> {
        if let Request::Setup(change @ (SetupRequest::Save(_) | SetupRequest::Mend(_))) = &request {
            self.reopen(change).await?;
        }
        self.core().dispatch_until_replaced(request).await
    }
}

impl Core {
    pub(crate) async fn dispatch(self: &Arc<Self>, request: Request) -> Result<Response, Error> {
        let done = |()| Response::Done;
        match request {
            Request::Snapshot => {
                self.off_thread(Self::snapshot).await.map(Box::new).map(Response::Snapshot)
            }
            Request::Connect => self.executor().await.map(drop).map(done),
            Request::NextFrame => {
                let state = self.executor().await?.instrument().state().await.map_err(failed)?;
                Ok(Response::Frame(state.scan.frame))
            }
            Request::Examine { instrument } => {
                self.examine(instrument).await.map(Response::Examined)
            }
            Request::LoadModel => self.load_model().await.map(done),

            Request::Say { text, mode } => self.say(&text, mode).await.map(Response::Finished),
            Request::Do { script, suspend } => {
                self.run_script(&script, &suspend).await.map(Response::Finished)
            }
            Request::DryRun { script, suspend } => {
                self.dry_run(&script, &suspend).await.map(Response::Plan)
            }
            Request::Answer { question, answer } => self.desk.answer(question, answer).map(done),
            Request::Pause => self.pause().map(done),
            Request::Resume => self.resume().map(done),
            Request::Stop => self.stop().await.map(Response::Verified),
            Request::Withdraw => self.withdraw().await.map(Response::Verified),
            Request::Shutdown => self.shut_down().await.map(done),
            Request::Recover => self.recover().await.map(Response::Finished),
            Request::DismissRecovery => self.dismiss_recovery().map(done),
            Request::SetApprovalLevel(level) => self.set_approval_level(level).map(done),

            Request::Runs { before, limit } => {
                let runs =
                    self.off_thread(move |core| core.journal().runs(before, limit).map_err(failed));
                runs.await.map(Response::Runs)
            }
            Request::Run(id) => {
                self.off_thread(move |core| core.detail(id)).await.map(Response::Run)
            }

            Request::Rules => self.rules().map(Response::Rules),
            Request::ReviewRule { rule } => {
                self.off_thread(move |core| core.review_rule(&rule)).await.map(Response::Review)
            }
            Request::AddRule { rule, scope } => self.add_rule(&rule, scope).map(Response::Rules),
            Request::ConfirmRule { id, scope } => self.confirm_rule(id, scope).map(Response::Rules),
            Request::RemoveRule(id) => self.remove_rule(id).await.map(Response::Rules),
            Request::EditRule { id, rule, scope } => {
                self.edit_rule(id, &rule, scope).await.map(Response::Rules)
            }
            Request::ImportRules { text } => self.import_rules(&text).map(Response::Rules),
            Request::ExportRules => self.rulebook.export().map_err(failed).map(Response::Text),

            Request::MemoryStats => self.memory_stats().await.map(Response::Memory),
            Request::Compress => self.compress().await.map(Response::Compressed),
            Request::UndoCompression => self.undo_compression().await.map(Response::Compressed),
            Request::Context => self
                .off_thread(|core| core.memory.context().map_err(failed))
                .await
                .map(Response::Text),
            Request::Recall { query, filter, limit } => {
                self.recall(&query, filter, limit).await.map(Response::Hits)
            }
            Request::Working(request) => self.working(request).await,
            Request::LongTerm(request) => self.long_term(request).await,
            Request::Device(request) => self.devices(request).await,
            Request::Gallery(request) => self.gallery(request).await,
            Request::Night(request) => self.night(request).await,
            Request::Provider(request) => self.provider(request).await,
            Request::Setup(request) => self.setup(request).await,
            Request::Archive(request) => self.archive(request).await,
        }
    }
}
