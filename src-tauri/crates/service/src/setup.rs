//! Settings and named stretches of work.

use std::sync::Arc;

use api::{Error, Response, SettingsView, SetupRequest, SetupResponse, setting};

use crate::Core;
use crate::errors::{failed, of_journal, usage};
use crate::settings::file::SettingsFile;

const MOST_NAME_CHARS: usize = 60;

impl Core {
    /// A change of the settings has been put in force by the time it gets here.
    pub(crate) async fn setup(self: &Arc<Self>, request: SetupRequest) -> Result<Response, Error> {
        let changed = match request {
            SetupRequest::Settings | SetupRequest::Save(_) | SetupRequest::Mend(_) => {
                let view = self.off_thread(Self::settings_view).await?;
                return Ok(Response::Setup(SetupResponse::Settings(view)));
            }
            SetupRequest::Stretches => Ok(()),
            SetupRequest::StartStretch(name) => self.journal().start_stretch(&tidy(&name)?),
            SetupRequest::ResumeStretch(name) => self.journal().resume_stretch(&tidy(&name)?),
            SetupRequest::EndStretch => self.journal().end_stretch(),
        };
        changed.map_err(of_journal)?;
        let stretches = self.off_thread(|core| core.journal().stretches().map_err(failed));
        Ok(Response::Setup(SetupResponse::Stretches(stretches.await?)))
    }

    fn settings_view(&self) -> Result<SettingsView, Error> {
        let (file, settings) = (SettingsFile::of(self.journal().folder()), &self.parts.settings);
        let (saved, cause) = match file.values() {
            Ok(saved) => (saved, settings.damage.clone()),
            Err(error) => (Default::default(), Some(error.message)),
        };
        let mut in_use = saved.clone();
        in_use.retain(|key, _| key != setting::PREAMP_RANGE || settings.is_preamp_range_stated);
        let instrument = settings.window.instrument.as_ref().map(ToString::to_string);
        in_use.extend(instrument.map(|spec| (setting::INSTRUMENT.to_owned(), spec)));
        let model = settings.window.model.as_ref().map(ToString::to_string);
        in_use.extend(model.map(|spec| (setting::MODEL.to_owned(), spec)));
        let is_unused = !file.path.exists() && self.journal().counts().map_err(failed)?.runs == 0;
        Ok(SettingsView {
            file: file.path.display().to_string(),
            saved,
            in_use,
            damage: cause.map(|cause| api::Damage { cause, text: file.salvage() }),
            is_first_start: is_unused && settings.window.instrument.is_some(),
        })
    }
}

fn tidy(name: &str) -> Result<String, Error> {
    let name = name.split_whitespace().collect::<Vec<_>>().join(" ");
    if !(1..=MOST_NAME_CHARS).contains(&name.chars().count()) || name.contains(char::is_control) {
        return Err(usage(format!("A stretch's name is 1 to {MOST_NAME_CHARS} plain characters.")));
    }
    Ok(name)
}
