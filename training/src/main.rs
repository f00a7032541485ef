//! Writes the embedded model's training set, and measures the model. See `docs/models.md`.

mod case;
mod evaluate;
mod generate;
mod lesson;
mod phrases;

use std::path::PathBuf;

use clap::Parser;

#[derive(Parser)]
enum Command {
    /// Writes lessons for train.py, as tokens.
    Generate {
        /// The file to write.
        out: PathBuf,
        #[arg(long, default_value_t = 150_000)]
        count: usize,
        #[arg(long, default_value_t = 1)]
        seed: u64,
    },
    /// Runs a file of `REQUEST => ANSWER` lines through the embedded model.
    Evaluate { cases: PathBuf },
}

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    match Command::parse() {
        Command::Generate { out, count, seed } => generate::run(&out, count, seed).await,
        Command::Evaluate { cases } => evaluate::run(&cases).await,
    }
}
