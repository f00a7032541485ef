//! A first, read-only contact with an instrument.

use api::{Error, Examination};
use spm::Finding;

use crate::errors::{failed, usage};
use crate::{Access, Config, Core, InstrumentSpec, ModelSpec, Service};

impl Core {
    pub(crate) async fn examine(&self, instrument: Option<String>) -> Result<Examination, Error> {
        let spec = instrument.map(|text| text.trim().parse::<InstrumentSpec>());
        match spec.transpose().map_err(usage)? {
            // A service of its own, which only reads, and lets go of the instrument afterwards.
            Some(instrument) if instrument.to_string() != self.parts.address => {
                let data = self.journal().folder().to_owned();
                let config =
                    Config { data, instrument, model: ModelSpec::None, access: Access::Read };
                Service::open(config)?.core().examine_own().await
            }
            _ => self.examine_own().await,
        }
    }

    async fn examine_own(&self) -> Result<Examination, Error> {
        let (identity, mut findings) = match self.executor().await {
            Ok(executor) => {
                let instrument = executor.instrument();
                let mut findings = instrument.examine().await;
                findings.push(executor.preamp_finding().map_err(failed)?);
                (Some(instrument.identity().clone()), findings)
            }
            Err(error) => (None, vec![Finding::fails("Connection", error.message)]),
        };
        findings.sort_by_key(|finding| finding.verdict);
        Ok(Examination { instrument: self.parts.address.clone(), identity, findings })
    }
}
