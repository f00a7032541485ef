//! Language models: their keys and downloads, and the tools as others call them.

mod outsider;
mod server;
mod tell;

use std::path::PathBuf;
use std::sync::Arc;

use api::{Error, Event, ModelTest, Progress, ProviderRequest, ProviderResponse, Response, Secret};
use models::{Loading, Prompt, Tool, offline};
use spm::Seconds;

pub(crate) use self::server::Server;
use crate::errors::{failed, usage};
use crate::{Core, ModelSpec};

const TEST: Prompt = Prompt {
    instructions: "You work a microscope. Answer by calling a tool.",
    memory: "",
    bench: "",
    earlier: None,
    request: "How many runs have there been?",
    tools: &[Tool::History],
    rounds: &[],
};

impl Core {
    pub(crate) async fn provider(
        self: &Arc<Self>,
        request: ProviderRequest,
    ) -> Result<Response, Error> {
        let response = match request {
            ProviderRequest::Tell { text, mode } => return self.tell(&text, mode).await,
            ProviderRequest::Key { server } => self.with_key(&server, |_| Ok(())).await,
            ProviderRequest::SetKey { server, key: Secret(key) } => {
                self.with_key(&server, move |server| server.set_key(&key)).await
            }
            ProviderRequest::RemoveKey { server } => {
                self.with_key(&server, Server::remove_key).await
            }
            ProviderRequest::TestModel { spec } => self.test_model(&spec).await,
            ProviderRequest::DownloadModels => {
                match offline::download(&|it| self.show_loading(it)).await {
                    Ok((folder, bytes)) => self.carried(folder, Ok(bytes)),
                    Err(error) => self.carried(PathBuf::new(), Err(error)),
                }
            }
            ProviderRequest::FetchModels { folder } => {
                let fetched = offline::fetch(&folder, &|it| self.show_loading(it)).await;
                self.carried(folder, fetched)
            }
            ProviderRequest::InstallModels { folder } => {
                let installed = offline::install(&folder, &|it| self.show_loading(it)).await;
                self.carried(folder, installed)
            }
            ProviderRequest::Tools => Ok(self.tools()),
            ProviderRequest::CallTool { tool, arguments } => {
                self.call_tool(tool, arguments).await.map(ProviderResponse::Called)
            }
        };
        response.map(Response::Provider)
    }

    /// A keyring may wait for the operator to unlock it.
    async fn with_key(
        self: &Arc<Self>,
        server: &str,
        change: impl FnOnce(&Server) -> Result<(), Error> + Send + 'static,
    ) -> Result<ProviderResponse, Error> {
        let server = Server::named(server)?;
        let status = self.off_thread(move |_| change(&server).map(|()| server.key_status()));
        status.await.map(ProviderResponse::Key)
    }

    async fn test_model(&self, spec: &str) -> Result<ProviderResponse, Error> {
        let spec: ModelSpec =
            spec.parse().map_err(|why| usage(format!("No such model: {why}.")))?;
        let model =
            if spec == self.parts.model_spec { self.parts.model.clone() } else { spec.open()? };
        let model = model.ok_or_else(|| usage("With `none` there is no model to test."))?;
        let loaded = model.load(&|loading| self.show_loading(loading)).await;
        self.desk.emit(Event::Progress(None));
        loaded.map_err(failed)?;
        let started = self.parts.clock.now();
        let turn = model.turn(&TEST, &|_| {}).await.map_err(failed)?;
        Ok(ProviderResponse::Tested(ModelTest {
            calls_tools: turn.calls.iter().any(|call| call.argument.is_ok()),
            took: Seconds(self.parts.clock.now().duration_since(started).as_secs_f64()),
            tokens: turn.tokens,
        }))
    }

    /// As work on the side, since the model in use is no less ready for it.
    fn show_loading(&self, loading: Loading) {
        self.desk.emit(Event::Progress(Some(match loading {
            Loading::Downloading { file, done_bytes: done, total_bytes: total } => {
                Progress { task: format!("Downloading {file}"), done, total }
            }
            Loading::Preparing => Progress { task: "Preparing models".into(), done: 0, total: 1 },
        })));
    }

    fn carried(
        &self,
        folder: PathBuf,
        bytes: Result<u64, offline::Error>,
    ) -> Result<ProviderResponse, Error> {
        self.desk.emit(Event::Progress(None));
        let bytes =
            bytes.map_err(|error| failed(format!("The models are incomplete: {error}.")))?;
        Ok(ProviderResponse::Carried { folder, bytes })
    }
}
