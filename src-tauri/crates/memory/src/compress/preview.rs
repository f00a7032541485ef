//! What compressing would do, without doing it.

use api::{CompressionPreview, RunPreview};
use record::Run;

use crate::account::Account;
use crate::context::transcript;
use crate::{Memory, Result, tokens};

impl Memory {
    pub fn preview_compression(&self) -> Result<CompressionPreview> {
        let preview = |run: Run| -> Result<RunPreview> {
            let summary = Account::new(&run, &self.journal.entries(run.id)?).summary();
            let active = self.journal.active_entries(run.id)?;
            let [tokens, summary_tokens] = [&transcript(&run, &active), &summary]
                .map(|text| tokens::count(&format!("{text}\n")) as u32);
            Ok(RunPreview { run: run.id, tokens, summary, summary_tokens })
        };
        let before = self.stats()?;
        let runs: Vec<_> =
            self.compressible_runs()?.into_iter().map(preview).collect::<Result<_>>()?;
        let rest = before.active_tokens.saturating_sub(runs.iter().map(|run| run.tokens).sum());
        let estimated_tokens = rest + runs.iter().map(|run| run.summary_tokens).sum::<u32>();
        Ok(CompressionPreview { runs, before, estimated_tokens })
    }
}
