//! The agent's tools for another program. Only a service that may write offers those that do.

use std::sync::Arc;

use agent::{Lookout, Sight};
use api::{Body, Entry, Error, ProviderResponse, RunId, RunReport, Status, ToolResult, ToolView};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use models::{Call, Tool};
use strum::VariantArray;

use crate::Core;
use crate::errors::{failed, usage};
use crate::orders::simulated_or_live;

impl Core {
    pub(super) fn tools(&self) -> ProviderResponse {
        let view = |&tool: &Tool| ToolView {
            name: tool.to_string(),
            description: tool.description().into(),
            schema: tool.schema().to_string(),
            is_read_only: only_reads(tool),
        };
        let offered = Tool::VARIANTS.iter().filter(|&&tool| only_reads(tool) || self.may_write());
        let instructions = agent::INSTRUCTIONS.into();
        ProviderResponse::Tools { instructions, tools: offered.map(view).collect() }
    }

    pub(super) async fn call_tool(
        self: &Arc<Self>,
        tool: String,
        arguments: String,
    ) -> Result<ToolResult, Error> {
        let call = Call::read(String::new(), tool, arguments);
        let (tool, argument) = agent::understand(&call).map_err(usage)?;
        crate::runs::check_size(argument)?;
        if only_reads(tool) {
            return self.look(tool, argument).await;
        }
        if !self.may_write() {
            return Err(usage("This is read-only. The operator can allow more with --allow-act."));
        }
        let RunReport { run, status, reply, simulated, .. } = self.run_tool(tool, argument).await?;
        let text = format!("{reply}\n[run {run}, {status}, {}]", simulated_or_live(simulated));
        Ok(ToolResult { text, is_error: status != Status::Done, png_base64: None })
    }

    async fn look(&self, tool: Tool, argument: &str) -> Result<ToolResult, Error> {
        let journal = self.journal();
        let last = journal.runs(None, 1).map_err(failed)?.pop();
        let asking = RunId(last.map_or(1, |run| run.id.0 + 1));
        let lookout = Lookout { journal, memory: &self.memory, asking, sees_images: true };
        let (text, png) = match lookout.look(tool, argument).await.map_err(failed)? {
            Sight::Recorded(observation) => (observation.text, observation.png),
            Sight::Readings if self.may_write() => {
                (agent::describe_bench(Some(self.executor().await?)).await, None)
            }
            Sight::Readings => (self.last_settings(asking).map_err(failed)?, None),
        };
        Ok(ToolResult {
            text,
            is_error: false,
            png_base64: png.map(|it| BASE64_STANDARD.encode(it)),
        })
    }

    /// A reader never connects, since that would take the instrument from the window.
    fn last_settings(&self, before: RunId) -> journal::Result<String> {
        const RUNS_SEARCHED: u32 = 50;
        let read_back = |entry: &Entry| match entry.body {
            Body::Reading { settings, .. } => Some((entry.at, settings)),
            Body::Outcome { read_back, .. } => Some((entry.at, read_back?)),
            _ => None,
        };
        for run in self.journal().runs(Some(before), RUNS_SEARCHED)?.iter().rev() {
            if let Some((at, settings)) =
                self.journal().entries(run.id)?.iter().rev().find_map(read_back)
            {
                let (place, kind) = (&run.instrument, simulated_or_live(run.simulated));
                return Ok(format!(
                    "Not a present reading. Last recorded at {at:.0}, in run {} on {place} \
                     ({kind}): {settings}.",
                    run.id
                ));
            }
        }
        Ok("No recent run recorded any settings, and a reader does not connect.".into())
    }
}

fn only_reads(tool: Tool) -> bool {
    matches!(tool, Tool::Inspect | Tool::History | Tool::Recall)
}
