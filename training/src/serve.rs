//! Lets `benches/embedded.py` take turns with the embedded model, one request at a time.

use std::path::Path;
use std::time::Instant;

use anyhow::Result;
use models::Model;
use models::embedded::Embedded;
use models::embedded::teaching::{self, Head};
use serde_json::json;

use crate::case::Case;
use crate::evaluate::attempt;
use crate::lesson::Lesson;
use crate::score::Score;

/// Prints where the weights are. Then, for each line of input, answers the next request for a
/// script that needs no look and no earlier run, and prints the time with the tokens of the request and its label.
pub async fn run(cases: &Path) -> Result<()> {
    let (model, vocabulary) = (Embedded::new(), teaching::vocabulary().await?);
    let started = Instant::now();
    model.load(&|_| {}).await?;
    let load_s = started.elapsed().as_secs_f64();
    println!("{}", json!({ "weights": teaching::prepared_path(), "load_s": load_s }));
    let cases = Case::read(cases)?.into_iter().map(|(_, case)| case);
    let is_script = |case: &Case| case.answers[0].iter().all(|line| line.head == Head::Act);
    let plain = cases.filter(|case| is_script(case) && !case.looks_back && case.facts.is_empty());
    let lessons = plain.filter_map(|case| Some((Lesson::new(&case, true).ok()?, case)));
    for ((lesson, case), _) in lessons.zip(std::io::stdin().lines()) {
        let attempt = attempt(&model, &case).await?;
        let (is_right, time_s) = (attempt.score == Score::Right, attempt.first_turn.as_secs_f64());
        let runs = lesson.runs(&vocabulary)?;
        println!("{}", json!({ "runs": runs, "is_right": is_right, "time_s": time_s }));
    }
    Ok(())
}
