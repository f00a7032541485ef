//! Active memory over time, its preview, and what is brought back.

use std::sync::Arc;

use api::{Error, Event, Recalled, Response, WorkingRequest, WorkingResponse};

use crate::Core;
use crate::errors::{failed, of_journal};
use crate::runs::check_size;

const MOST_SIZES: u32 = 400;

impl Core {
    pub(crate) async fn working(
        self: &Arc<Self>,
        request: WorkingRequest,
    ) -> Result<Response, Error> {
        let response = match request {
            WorkingRequest::Trend => {
                self.memory_stats().await?;
                WorkingResponse::Trend(self.journal().memory_sizes(MOST_SIZES).map_err(failed)?)
            }
            WorkingRequest::Preview => {
                let preview = |core: &Self| core.memory.preview_compression().map_err(failed);
                WorkingResponse::Preview(self.off_thread(preview).await?)
            }
            WorkingRequest::BroughtBack => return self.brought_back(),
            WorkingRequest::BringBack { entry, words } => {
                check_size(&words)?;
                return self.after_bringing(self.journal().bring_back(entry, &words)).await;
            }
            WorkingRequest::PutAway(entry) => {
                return self.after_bringing(self.journal().put_away(entry)).await;
            }
        };
        Ok(Response::Working(response))
    }

    async fn after_bringing(
        self: &Arc<Self>,
        change: journal::Result<()>,
    ) -> Result<Response, Error> {
        change.map_err(of_journal)?;
        self.desk.emit(Event::Memory(self.memory_stats().await?));
        self.brought_back()
    }

    fn brought_back(&self) -> Result<Response, Error> {
        let hits = self.memory.brought_back().map_err(failed)?;
        Ok(Response::Hits(Recalled { hits, notes: Vec::new() }))
    }
}
