//! Putting new settings in force. The core is replaced whole, on the same journal, so nothing that
//! was learned of one instrument can be applied to another.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use api::{
    Activity, ArchiveRequest, Connection, Error, Event, Request, Response, SetupRequest, setting,
};
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use crate::errors::{failed, usage};
use crate::settings::file::SettingsFile;
use crate::{Access, Choices, Config, Core, ModelSpec, Parts, Service, Settings};

/// The address while damaged settings leave it open which instrument is meant.
const NO_INSTRUMENT: &str = "none";
const BETWEEN_LOOKS: Duration = Duration::from_millis(20);
const LOOKS_BEFORE_CUTTING_SHORT: u32 = 50;
const MOST_LOOKS: u32 = 500;
/// For the old driver's tasks to let go of their sockets and ports.
const PARTING: Duration = Duration::from_millis(200);

#[derive(Default)]
pub struct Tenure {
    ended: CancellationToken,
    keeps_up: AtomicBool,
}

impl Service {
    /// For the window, which alone uses the saved instrument and model, where none is `named`.
    /// With damaged settings it opens, but connects to nothing until they are mended.
    pub fn open_as_saved(data: &Path, named: Choices) -> Result<Self, Error> {
        let saved = Settings::load(data).and_then(|mut settings| {
            settings.window = named.clone().or(settings.window).or(Choices::usual());
            let Choices { model, .. } = &settings.window;
            let saved_model = model.as_ref().filter(|_| named.model.is_none());
            saved_model.map(ModelSpec::open).transpose()?;
            Ok(settings)
        });
        let settings = saved.unwrap_or_else(|error| Settings {
            window: named,
            damage: Some(error.message),
            ..Settings::default()
        });
        let Choices { instrument, model } = settings.window.clone();
        let is_unknown = instrument.is_none();
        let (instrument, model) =
            (instrument.unwrap_or_default(), model.unwrap_or(ModelSpec::None));
        let config = Config { data: data.into(), instrument, model, access: Access::Write };
        let mut parts = Parts::new(config, settings)?;
        if is_unknown {
            parts.address = NO_INSTRUMENT.into();
        }
        Self::on_the_desktop(parts)
    }

    /// Stop and Withdraw work throughout: on the old core until the moment that it is replaced.
    pub(crate) async fn reopen(&self, change: &SetupRequest) -> Result<(), Error> {
        let old = self.core();
        let turn = old.claim_turn()?;
        let parts = old.save(change)?;
        old.housekeeping.close();
        drop(turn);
        old.shut_down().await?;
        old.drain().await;

        let new = Arc::new(Core::new(parts, Some(&old.desk))?);
        // No run begins until the front end has been told where it would run.
        let _turn = new.claim_turn()?;
        let keeps_up = old.tenure.keeps_up.load(Ordering::Relaxed);
        new.desk.emit(Event::Connection(Connection::NotConnected));
        *self.0.lock() = new.clone();
        drop(old);
        sleep(PARTING).await;
        // A Stop in the meantime took the held turn for a run.
        new.desk.emit(Event::Activity(Activity::Idle));
        new.desk.emit(Event::Reopened(new.snapshot()?.into()));
        if keeps_up {
            tokio::spawn(new.dispatch_until_replaced(Request::Archive(ArchiveRequest::KeepUp)));
        }
        Ok(())
    }
}

impl Core {
    /// A change of the settings cuts the request short, unless it makes the instrument safe.
    pub(crate) async fn dispatch_until_replaced(
        self: Arc<Self>,
        request: Request,
    ) -> Result<Response, Error> {
        self.desk.alerts.answer_to(Arc::downgrade(&self));
        let cut_short = match request {
            Request::Stop | Request::Withdraw | Request::Shutdown => {
                return self.dispatch(request).await;
            }
            // The front end asks the next core for these.
            Request::Connect | Request::LoadModel => Ok(Response::Done),
            Request::Archive(ArchiveRequest::KeepUp) => {
                self.tenure.keeps_up.store(true, Ordering::Relaxed);
                Ok(Response::Done)
            }
            _ => Err(failed("That was cut short by the change of settings. Try it again.")),
        };
        self.tenure.ended.run_until_cancelled(self.dispatch(request)).await.unwrap_or(cut_short)
    }

    /// Writes the file, if all is well with it, and returns what follows from it.
    fn save(&self, change: &SetupRequest) -> Result<Parts, Error> {
        self.insist_on_writing()?;
        let file = SettingsFile::of(self.journal().folder());
        let (text, values) = match change {
            SetupRequest::Save(values) => (file.with(values)?, Some(values)),
            SetupRequest::Mend(text) => (text.clone(), None),
            _ => (file.text()?, None),
        };
        let mut settings = Settings::parse(&text).map_err(usage)?;
        let Choices { instrument, model } = std::mem::take(&mut settings.window);
        let in_use = self.parts.settings.window.clone();
        let chosen = if self.parts.settings.damage.is_some() {
            in_use.clone().or(Choices { instrument, model }).or(Choices::usual())
        } else {
            // What was named at the start stays until it is itself changed.
            let names = |key| values.is_some_and(|values| values.contains_key(key));
            Choices {
                instrument: instrument.filter(|_| names(setting::INSTRUMENT)),
                model: model.filter(|_| names(setting::MODEL)),
            }
        };
        settings.window = chosen.clone().or(in_use.clone());

        let mut parts = Parts { settings, ..self.parts.clone() };
        if let Some(spec) = chosen.instrument.filter(|it| Some(it) != in_use.instrument.as_ref()) {
            (parts.address, parts.controller, parts.shared_at) = spec.reach(&parts.clock);
        }
        if let Some(spec) = chosen.model.filter(|it| Some(it) != in_use.model.as_ref()) {
            (parts.model, parts.model_spec) = (spec.open()?, spec);
        }
        if values.is_none() {
            file.keep_a_copy()?;
        }
        file.replace(&text)?;
        Ok(parts)
    }

    /// Waits for the requests under way, since each keeps the instrument's locks alive.
    async fn drain(self: &Arc<Self>) {
        for look in 0..MOST_LOOKS {
            // The service's own, and the caller's.
            if Arc::strong_count(self) <= 2 {
                return;
            }
            if look == LOOKS_BEFORE_CUTTING_SHORT {
                self.tenure.ended.cancel();
            }
            sleep(BETWEEN_LOOKS).await;
        }
    }
}
