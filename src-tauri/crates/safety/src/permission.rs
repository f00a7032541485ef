//! The permission for unattended work, one for each instrument. Only the operator's own request
//! reaches [`grant`]: no script step and no tool does.

use journal::{Journal, Result};
use record::{Body, Permission};

fn key(instrument: &str) -> String {
    format!("permission {instrument}")
}

/// `None` once it has expired.
pub fn in_force(journal: &Journal, instrument: &str) -> Result<Option<Permission>> {
    let permission: Option<Permission> = journal.kept(&key(instrument))?;
    Ok(permission.filter(|permission| journal.now() < permission.expires))
}

pub fn grant(journal: &Journal, instrument: &str, permission: &Permission) -> Result<()> {
    let Permission { bounds, expires, parking, .. } = permission;
    let text = format!(
        "The operator permitted unattended work on {instrument} until {expires:.0}: {}; parking: {parking}.",
        bounds.lines().join("; ")
    );
    journal.append(None, Body::Notice { text })?;
    journal.keep(&key(instrument), permission)
}

/// A run that rests on it parks before its next plan.
pub fn revoke(journal: &Journal, instrument: &str) -> Result<()> {
    if journal.discard(&key(instrument))? {
        let text = format!("The operator revoked the permission for {instrument}.");
        journal.append(None, Body::Notice { text })?;
    }
    Ok(())
}

/// Attempts count across runs and restarts, and before they are made.
pub(crate) fn spend(journal: &Journal, instrument: &str, attempts: u32) -> Result<()> {
    let Some(mut permission) = in_force(journal, instrument)?.filter(|_| attempts > 0) else {
        return Ok(());
    };
    permission.bounds.attempts = permission.bounds.attempts.saturating_sub(attempts);
    journal.keep(&key(instrument), &permission)
}
