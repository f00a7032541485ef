//! Memory's trend and preview as text, and the filters of `recall`.

use api::{CompressionPreview, HitFilter, HitSource, MemorySize, WorkingResponse};
use serde_json::json;
use strum::VariantNames;

use super::Result;
use super::args::one_of;
use super::output::Output;
use super::views::minute;

#[derive(clap::Args)]
pub struct FilterArgs {
    /// Only entries from this source
    #[arg(long, value_parser = one_of::<HitSource>(HitSource::VARIANTS))]
    from: Option<HitSource>,
    /// Only what is marked as simulated
    #[arg(long, conflicts_with = "live")]
    simulated: bool,
    /// Nothing that is marked as simulated
    #[arg(long)]
    live: bool,
    /// Only the last so many days
    #[arg(long, value_name = "N")]
    days: Option<u32>,
    /// Only the runs of this stretch of work
    #[arg(long, value_name = "NAME")]
    stretch: Option<String>,
}

impl From<FilterArgs> for HitFilter {
    fn from(FilterArgs { from, simulated, live, days, stretch }: FilterArgs) -> Self {
        Self { source: from, simulated: (simulated || live).then_some(simulated), days, stretch }
    }
}

pub fn print(response: &WorkingResponse, output: &mut Output) -> Result<()> {
    match response {
        WorkingResponse::Trend(sizes) if sizes.is_empty() => output.for_people("Nothing yet."),
        WorkingResponse::Trend(sizes) => {
            sizes.iter().try_for_each(|size| output.print(&json!(size), &size_line(size)))
        }
        WorkingResponse::Preview(preview) => output.print(&json!(preview), &preview_text(preview)),
    }
}

fn size_line(size: &MemorySize) -> String {
    let MemorySize { at, runs, tokens, budget_tokens, tokens_before, is_undo } = *size;
    let verb = if is_undo { "restored" } else { "compressed" };
    let change = tokens_before.map(|before| format!(", {verb} from {before}")).unwrap_or_default();
    let at = minute(at);
    format!("{at}  runs: {runs:<4}  {tokens} of {budget_tokens} tokens{change}")
}

fn preview_text(
    CompressionPreview { runs, before, estimated_tokens }: &CompressionPreview,
) -> String {
    if runs.is_empty() {
        return "There is nothing to compress.".into();
    }
    let summaries: String = runs.iter().flat_map(|run| [run.summary.as_str(), "\n"]).collect();
    let before = before.active_tokens;
    format!("{summaries}\nTokens: {before} -> about {estimated_tokens}. Nothing was changed.")
}
