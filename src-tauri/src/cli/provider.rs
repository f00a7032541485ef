//! Language models: their keys and downloads, and the tools as others call them.

mod mcp;

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use api::{ProviderRequest, ProviderResponse, Secret, failed, usage};
use serde_json::json;
use service::Access;

use super::args::Options;
use super::exit::Exit;
use super::input::Lines;
use super::output::{Output, note};
use super::{Result, ask_once, open_service};

#[derive(clap::Subcommand)]
pub enum ProviderCommand {
    /// Test a language model, or carry the models to a machine with no network
    #[command(subcommand)]
    Models(ModelsCommand),
    /// Keep a model server's key in the system keyring
    #[command(subcommand)]
    Key(KeyCommand),
    /// Offer the assistant's tools to another program, over MCP on standard input and output
    Mcp {
        /// Let it run plans that the gate passes, unseen, and propose rules [default: read-only]
        #[arg(long)]
        allow_act: bool,
    },
}

#[derive(clap::Subcommand)]
pub enum ModelsCommand {
    /// Put one fixed question to the model that --model names
    Test,
    /// Get every model that Tipwright downloads onto this machine, ahead of need
    Download,
    /// Get every model that Tipwright downloads into a folder
    Fetch { folder: PathBuf },
    /// Copy a fetched folder's models to this machine; needs no network
    Install { folder: PathBuf },
}

#[derive(clap::Subcommand)]
pub enum KeyCommand {
    /// Read a key from standard input, and keep it for this server alone
    Set(ServerArg),
    /// Forget the server's key
    Remove(ServerArg),
    /// Say whether there is a key, and where from; the key itself is never shown
    Status(ServerArg),
}

#[derive(clap::Args)]
pub struct ServerArg {
    /// `openai`, `anthropic`, `ollama`, or an address such as https://llm.lab:8000
    server: String,
}

pub async fn run(command: ProviderCommand, options: &Options) -> Result<Exit> {
    let request = match command {
        ProviderCommand::Mcp { allow_act } => {
            let access = if allow_act { Access::Write } else { Access::Read };
            let served = mcp::serve(open_service(options, access)?).await;
            return served.map(|()| Exit::Done).map_err(|it| failed(format!("MCP ended: {it:#}.")));
        }
        ProviderCommand::Models(command) => match command {
            ModelsCommand::Test => ProviderRequest::TestModel { spec: options.model.to_string() },
            ModelsCommand::Download => ProviderRequest::DownloadModels,
            ModelsCommand::Fetch { folder } => ProviderRequest::FetchModels { folder },
            ModelsCommand::Install { folder } => ProviderRequest::InstallModels { folder },
        },
        ProviderCommand::Key(command) => match command {
            KeyCommand::Set(ServerArg { server }) => {
                ProviderRequest::SetKey { server, key: read_key().await? }
            }
            KeyCommand::Remove(ServerArg { server }) => ProviderRequest::RemoveKey { server },
            KeyCommand::Status(ServerArg { server }) => ProviderRequest::Key { server },
        },
    };
    // None of these needs the data folder, so none is held up by it.
    ask_once(options, Access::Emergency, request.into()).await
}

/// Never an argument, which other users and the shell's history can see.
async fn read_key() -> Result<Secret> {
    if !(io::stdin().is_terminal() && io::stderr().is_terminal()) {
        return Ok(Secret(Lines::default().next().await?.unwrap_or_default()));
    }
    note("Paste the key and press Enter. It is not shown.");
    let key = console::Term::stderr().read_secure_line();
    key.map(Secret).map_err(|cause| usage(format!("Cannot read the key: {cause}.")))
}

pub fn print(response: &ProviderResponse, output: &mut Output) -> Result<()> {
    match response {
        ProviderResponse::Key(status) => {
            let mut json = json!(status);
            json["present"] = status.is_present().into();
            output.print(&json, &status.to_string())
        }
        ProviderResponse::Tested(test) => output.print(&json!(test), &test.to_string()),
        ProviderResponse::Carried { folder, bytes } => {
            let (folder, size) = (folder.display().to_string(), indicatif::DecimalBytes(*bytes));
            let text = format!("All models are in place and checked ({size}).");
            output.print(&json!({ "folder": folder, "bytes": bytes }), &text)
        }
        // No command ends with these.
        ProviderResponse::SayNext { .. }
        | ProviderResponse::Tools { .. }
        | ProviderResponse::Called(_) => Ok(()),
    }
}
