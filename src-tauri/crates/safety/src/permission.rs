//! The permission for unattended work, one for each instrument. Only the operator's own request
//! reaches [`grant`]: no script step and no tool does.

use std::path::PathBuf;

use journal::{Error, Journal, Result};
use record::{Body, Permission};

/// Begins the name of a file that revokes a permission, which must go wherever the journal goes.
pub const REVOKED_PREFIX: &str = "revoked-";

fn key(instrument: &str) -> String {
    format!("permission {instrument}")
}

/// Stands for a revocation by a program that cannot write the journal, since a night is running.
fn marker(journal: &Journal, instrument: &str) -> PathBuf {
    let name = instrument.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    journal.folder().join(format!("{REVOKED_PREFIX}{name}"))
}

/// `None` once it has expired or been revoked.
pub fn in_force(journal: &Journal, instrument: &str) -> Result<Option<Permission>> {
    let permission: Option<Permission> = journal.kept(&key(instrument))?;
    if permission.is_some() && marker(journal, instrument).exists() {
        return match strike_out(journal, instrument) {
            Ok(()) | Err(Error::ReadOnly) => Ok(None),
            Err(error) => Err(error),
        };
    }
    Ok(permission.filter(|permission| journal.now() < permission.expires))
}

pub fn grant(journal: &Journal, instrument: &str, permission: &Permission) -> Result<()> {
    let path = marker(journal, instrument);
    if path.exists() {
        strike_out(journal, instrument)?;
        std::fs::remove_file(&path).map_err(|cause| Error::File { path, cause })?;
    }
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
    match strike_out(journal, instrument) {
        Err(Error::ReadOnly) if in_force(journal, instrument)?.is_none() => Ok(()),
        Err(Error::ReadOnly) => {
            let path = marker(journal, instrument);
            std::fs::write(&path, instrument).map_err(|cause| Error::File { path, cause })
        }
        outcome => outcome,
    }
}

fn strike_out(journal: &Journal, instrument: &str) -> Result<()> {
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
