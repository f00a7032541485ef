//! Whether all that a model wrote into a script or a rule came from somewhere else.

use models::Earlier;
use script::{Change, Conditioning, FrameChange, Routine, Rule, Script, Step, prose};
use spm::{Action, Quantity, about_equal};

pub struct Sources {
    /// All that the operator has said in this run.
    words: String,
    /// The same, and what a follow-up may lean on from the run before.
    said: Vec<String>,
    observed: Vec<String>,
}

impl Sources {
    pub fn new(request: &str, earlier: Option<&Earlier>) -> Self {
        let mut said = vec![request.to_owned()];
        if let Some(Earlier { request, script, question }) = earlier {
            said.extend(script.clone());
            said.extend((script.is_none() || question.is_some()).then(|| request.clone()));
        }
        Self { words: request.to_owned(), said, observed: Vec::new() }
    }

    pub fn words(&self) -> &str {
        &self.words
    }

    pub fn hear(&mut self, message: &str) {
        self.words += &format!("\n{message}");
        self.said.push(message.to_owned());
    }

    pub fn observe(&mut self, text: &str) {
        self.observed.push(text.to_owned());
    }

    /// The first thing in the script that was made up.
    pub fn stray_in_script(&self, script: &Script) -> Option<String> {
        let numbers: Vec<f64> = self.said.iter().flat_map(|text| prose::numbers(text)).collect();
        self.stray_quantity(&script.quantities()).or_else(|| self.stray_detail(script, &numbers))
    }

    pub fn stray_in_rule(&self, rule: &Rule) -> Option<String> {
        match rule {
            Rule::Note(text) => self.stray_quantity(&prose::quantities(text)),
            _ => self.stray_quantity(&rule.quantities()),
        }
    }

    fn stray_quantity(&self, used: &[Quantity]) -> Option<String> {
        let texts: Vec<&str> = self.said.iter().chain(&self.observed).map(String::as_str).collect();
        prose::ungrounded(used, &texts).map(|quantity| quantity.to_string())
    }

    /// Factors and step counts do as much as quantities. Logged text is kept as a fact, so it
    /// must be the operator's own words.
    fn stray_detail(&self, script: &Script, numbers: &[f64]) -> Option<String> {
        let implies = |number: f64, factor: f64| {
            let share = number / 100.0;
            let meanings = [number, 1.0 / number, share, 1.0 + share, 1.0 - share];
            meanings.into_iter().any(|meaning| about_equal(meaning.abs(), factor.abs()))
        };
        let unstated = |factor: f64| {
            factor.abs() != 1.0 && !numbers.iter().any(|&number| implies(number, factor))
        };
        script.0.iter().find_map(|step| match *step {
            Step::Frame(FrameChange { size: Some(Change::Times(prose::ZOOM)), .. })
                if !self.observed.is_empty() =>
            {
                None
            }
            Step::Set(_, Change::Times(factor))
            | Step::Frame(FrameChange { size: Some(Change::Times(factor)), .. }) => {
                unstated(factor).then(|| format!("The factor {factor}"))
            }
            Step::Do(Action::Coarse { steps, .. }) => {
                let stated = steps == 1 || numbers.iter().any(|n| n.abs() == f64::from(steps));
                (!stated).then(|| format!("The count {steps}"))
            }
            Step::Routine(Routine::ConditionTip(Conditioning {
                attempts: Some(count), ..
            })) => {
                let stated = numbers.contains(&f64::from(count));
                (!stated).then(|| format!("The count {count}"))
            }
            Step::Log(ref text) | Step::Sample(ref text, _) | Step::Tip(ref text) => {
                let quoted = self.words.to_lowercase().contains(&text.to_lowercase());
                (!quoted).then(|| format!("The wording \"{text}\""))
            }
            _ => self.stray_detail(step.body()?, numbers),
        })
    }
}
