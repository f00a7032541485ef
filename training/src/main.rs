//! Writes the embedded model's training set, and measures the model. See `docs/models.md`.

mod case;
mod evaluate;
mod generate;
mod lesson;
mod phrases;
mod score;
mod serve;

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Parser;
use models::embedded::teaching::{self, Variant};
use models::encoders::Precision;

use self::case::Case;
use self::lesson::Lesson;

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
        /// The section of the phrase files to draw from.
        #[arg(long, default_value = "message")]
        section: String,
    },
    /// Lists the `REQUEST => ANSWER` lines of a file whose answer the model could not write.
    Check { cases: PathBuf },
    /// Runs such a file through the embedded model.
    Evaluate {
        cases: PathBuf,
        /// Use the base model as published, after the worked examples in this file.
        #[arg(long, value_name = "EXAMPLES")]
        untuned: Option<PathBuf>,
        /// `int8`, `portable_int8` or `f32`.
        #[arg(long, default_value = "int8")]
        precision: Precision,
    },
    /// Scores such a file at each confidence below which the model might ask.
    Calibrate { cases: PathBuf },
    /// Answers such a file's requests for benches/embedded.py.
    Serve { cases: PathBuf },
}

#[tokio::main]
async fn main() -> Result<()> {
    match Command::parse() {
        Command::Generate { out, count, seed, section } => {
            generate::run(&out, count, seed, &section).await
        }
        Command::Check { cases } => check(&cases),
        Command::Evaluate { cases, untuned, precision } => {
            let variant = match untuned {
                // Its confidence means little, and asking would hide what it does.
                Some(examples) => {
                    Variant { untuned: Some(tokens(&examples).await?), sure: 0.0, precision }
                }
                None => Variant { precision, ..Variant::default() },
            };
            evaluate::report(&cases, variant).await
        }
        Command::Calibrate { cases } => evaluate::calibrate(&cases).await,
        Command::Serve { cases } => serve::run(&cases).await,
    }
}

fn check(cases: &Path) -> Result<()> {
    for (line, case) in Case::read(cases)? {
        if case.facts.is_empty()
            && let Err(error) = Lesson::new(&case, line.starts_with('~'))
        {
            println!("{line}\n    {error}");
        }
    }
    Ok(())
}

async fn tokens(examples: &Path) -> Result<Vec<u32>> {
    let (vocabulary, mut tokens) = (teaching::vocabulary().await?, Vec::new());
    for (_, case) in Case::read(examples)? {
        tokens.extend(Lesson::new(&case, true)?.runs(&vocabulary)?.concat());
    }
    Ok(tokens)
}
