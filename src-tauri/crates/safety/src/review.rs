//! What a rule would do, shown before the operator pins it.

mod conflicts;
mod examples;

use api::RuleReview;
use record::RuleId;
use script::Rule;
use spm::Amps;

use crate::gate::{InForce, built_in_rules};

pub fn review(
    rule: &Rule,
    pinned: impl Iterator<Item = (RuleId, Rule)>,
    preamp_range: Amps,
) -> RuleReview {
    let pinned = pinned.map(|(id, rule)| InForce { id: Some(id), rule });
    let others = pinned.chain(built_in_rules(preamp_range));
    RuleReview {
        rule: rule.to_string(),
        meaning: rule.meaning(),
        examples: examples::examples(rule, preamp_range),
        conflicts: conflicts::with_the_preamplifier(rule, preamp_range)
            .into_iter()
            .chain(others.filter_map(|other| conflicts::between(rule, &other)))
            .collect(),
    }
}
