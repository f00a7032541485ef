//! Runs random rule sets against random scripts: `gate_trials COUNT [FIRST_SEED]`.
//! A count of 1 shows that case in full.

use std::process::ExitCode;

use scenarios::oracle::{Case, Tally};

const PROGRESS_EVERY: u64 = 5000;

fn main() -> ExitCode {
    let numbers: Result<Vec<u64>, _> = std::env::args().skip(1).map(|it| it.parse()).collect();
    let (count, first) = match numbers.as_deref() {
        Ok(&[count]) => (count, 0),
        Ok(&[count, first]) => (count, first),
        _ => {
            eprintln!("usage: gate_trials COUNT [FIRST_SEED]");
            return ExitCode::from(2);
        }
    };
    if count == 1 {
        let case = Case::new(first);
        println!("{case:?}\n{}", case.through_the_gate().transcript);
    }
    let (mut tally, end) = (Tally::default(), first + count);
    for from in (first..end).step_by(PROGRESS_EVERY as usize) {
        tally.add(from..end.min(from + PROGRESS_EVERY));
        eprintln!("{} cases, breaches: {:?}", tally.cases, tally.breaches);
    }
    println!("{tally}");
    if tally.breaches.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
