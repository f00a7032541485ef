//! Settings and named stretches of work.

use api::{SettingsView, SetupRequest, SetupResponse, Stretch};
use serde_json::json;
use service::Access;

use super::args::Options;
use super::exit::Exit;
use super::output::Output;
use super::views::local;
use super::{Result, ask_once};

#[derive(clap::Subcommand)]
pub enum SetupCommand {
    /// Show or change the saved settings; the `window.` ones never apply to a command
    Settings {
        /// Such as preamp_range="1 nA"; all are saved or none
        #[arg(value_name = "KEY=VALUE", value_parser = key_and_value)]
        values: Vec<(String, String)>,
    },
    /// List, start, resume or end the named stretches of work that label runs
    Stretch {
        #[command(subcommand)]
        command: Option<StretchCommand>,
    },
}

#[derive(clap::Subcommand)]
pub enum StretchCommand {
    /// Label the runs from now on with a new name
    Start { name: String },
    /// Go on under an earlier name
    Resume { name: String },
    /// Leave the runs from now on without a label
    End,
}

pub async fn run(command: SetupCommand, options: &Options) -> Result<Exit> {
    let request = match command {
        SetupCommand::Settings { values } if values.is_empty() => SetupRequest::Settings,
        SetupCommand::Settings { values } => SetupRequest::Save(values.into_iter().collect()),
        SetupCommand::Stretch { command } => match command {
            None => SetupRequest::Stretches,
            Some(StretchCommand::Start { name }) => SetupRequest::StartStretch(name),
            Some(StretchCommand::Resume { name }) => SetupRequest::ResumeStretch(name),
            Some(StretchCommand::End) => SetupRequest::EndStretch,
        },
    };
    let reads = matches!(request, SetupRequest::Settings | SetupRequest::Stretches);
    let access = if reads { Access::Read } else { Access::Write };
    ask_once(options, access, request.into()).await
}

pub fn print(response: &SetupResponse, output: &mut Output) -> Result<()> {
    match response {
        SetupResponse::Settings(SettingsView { file, saved, .. }) => {
            let lines = saved.iter().map(|(key, value)| format!("\n{key} = {value}"));
            let text = format!("In {file}, or by default:{}", lines.collect::<String>());
            output.print(&json!({ "file": file, "settings": saved }), &text)
        }
        SetupResponse::Stretches(all) if all.is_empty() => {
            output.for_people("No stretch of work has been started.")
        }
        SetupResponse::Stretches(all) => {
            all.iter().try_for_each(|stretch| output.print(&json!(stretch), &line(stretch)))
        }
    }
}

fn line(Stretch { name, started, runs, last_run, is_current }: &Stretch) -> String {
    let [first, last] = [*started, last_run.unwrap_or(*started)].map(|at| local(at, "%Y-%m-%d"));
    let mark = if *is_current { " (current)" } else { "" };
    format!("{first} to {last}  runs: {runs:<4}  {name}{mark}")
}

fn key_and_value(text: &str) -> std::result::Result<(String, String), &'static str> {
    let (key, value) = text.split_once('=').ok_or("expected KEY=VALUE")?;
    Ok((key.trim().into(), value.into()))
}
