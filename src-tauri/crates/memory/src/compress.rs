//! Run-level compression: one summary stands for each finished run, and its details are archived.

mod preview;

use api::Compression;
use journal::NewSummary;
use models::Model;
use record::{Run, RunId, Status};

use crate::account::Account;
use crate::context::transcript;
use crate::explain::{Explainer, Why, sources};
use crate::text::shorten;
use crate::{Memory, Result, tokens};

/// What a model is shown of one run, so that the request fits the smallest window.
const MOST_TRANSCRIPT_BYTES: usize = 6000;

/// A summary before the model has had its say.
struct Draft {
    summary: NewSummary,
    transcript: String,
    sources: String,
}

impl Memory {
    /// Compresses every finished run. All the slow work comes before the one transaction, so a run
    /// can go on meanwhile, and dropping the future compresses either all of them or none.
    pub async fn compress(&self, model: Option<&dyn Model>) -> Result<Compression> {
        let _turn = self.compressing.lock().await;
        self.compress_in_turn(model).await
    }

    /// `None` if memory is within its budget or no run is left to compress.
    pub async fn compress_if_over_budget(
        &self,
        model: Option<&dyn Model>,
    ) -> Result<Option<Compression>> {
        let _turn = self.compressing.lock().await;
        let is_due = self.off_thread(|memory| {
            let most_tokens = memory.most_tokens(memory.journal.run_total()?);
            Ok(!memory.compressible_runs()?.is_empty()
                && !tokens::fits(&memory.context()?, most_tokens))
        });
        if is_due.await? { self.compress_in_turn(model).await.map(Some) } else { Ok(None) }
    }

    /// Takes back the last compression that still stands. With none, no run is named.
    pub fn undo(&self) -> Result<Compression> {
        let before = self.stats()?;
        let runs = self.journal.undo_compression()?;
        Ok(Compression { runs, fallbacks: 0, before, after: self.stats()? })
    }

    async fn compress_in_turn(&self, model: Option<&dyn Model>) -> Result<Compression> {
        let (before, runs) =
            self.off_thread(|memory| Ok((memory.stats()?, memory.compressible_runs()?))).await?;
        if runs.is_empty() {
            return Ok(Compression { runs: Vec::new(), fallbacks: 0, before, after: before });
        }
        let mut explainer = Explainer::new(model);
        let mut summaries = Vec::new();
        let mut unexplained: Vec<RunId> = Vec::new();
        // Newest first, in case the model's time runs out.
        for run in runs.into_iter().rev() {
            let id = run.id;
            let mut draft = self.off_thread(move |memory| memory.draft(&run)).await?;
            match explainer.why(&draft.transcript, &draft.sources).await {
                Why::Given(why) => draft.add(&why),
                Why::NotOffered => {}
                Why::Dropped => unexplained.push(id),
            }
            summaries.push(draft.summary);
        }
        summaries.reverse();
        self.off_thread(move |memory| {
            let runs = memory.journal.compress(summaries)?;
            unexplained.retain(|run| runs.binary_search(run).is_ok());
            let fallbacks = unexplained.len() as u32;
            tracing::info!(runs = runs.len(), fallbacks, "compressed");
            Ok(Compression { runs, fallbacks, before, after: memory.stats()? })
        })
        .await
    }

    fn compressible_runs(&self) -> Result<Vec<Run>> {
        let mut runs = self.journal.uncompressed_runs()?;
        runs.retain(|run| run.status != Status::Running);
        Ok(runs)
    }

    fn draft(&self, run: &Run) -> Result<Draft> {
        let entries = self.journal.entries(run.id)?;
        let account = Account::new(run, &entries);
        let mut transcript = transcript(run, &entries);
        if transcript.len() > MOST_TRANSCRIPT_BYTES {
            transcript = shorten(&account.full(), MOST_TRANSCRIPT_BYTES);
        }
        let summary = NewSummary::new(run.id, &entries, account.summary());
        Ok(Draft { summary, transcript, sources: sources(&entries) })
    }

    /// Keeps the tokenizer and the disk off the threads that serve Stop.
    pub(crate) async fn off_thread<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Self) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let memory = self.clone();
        let done = tokio::task::spawn_blocking(move || work(&memory)).await;
        done.map_err(|ended| crate::Error::Database(ended.to_string()))?
    }
}

impl Draft {
    /// Leaves the why out of a run so short that its summary would come out longer.
    fn add(&mut self, why: &str) {
        let text = format!("{} Model's note, unverified: {why}", self.summary.text);
        if text.len() < self.transcript.len() {
            self.summary.text = text;
        }
    }
}
