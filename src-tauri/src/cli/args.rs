//! The arguments, and with them the text of `--help`.

use std::path::PathBuf;

use api::{ApprovalLevel, ModeChoice, Scope};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Parser, Subcommand};
use service::{InstrumentSpec, ModelSpec};
use strum::VariantNames;

use super::archive::ArchiveCommand;
use super::inspect::InspectArgs;
use super::simulator::SimArgs;

const SCOPES: &[&str] = &["microscope", "sample", "tip"];

/// An assistant for scanning probe microscopes. With no command, opens the window.
#[derive(Parser)]
#[command(
    name = "tipwright",
    version,
    after_help = "Exit codes: 0 done, 1 failed or stopped, 2 wrong usage, 3 refused by the gate, \
                  4 needs an answer or approval."
)]
pub struct Args {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub options: Options,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Options for every command")]
pub struct Options {
    /// The folder of the journal, logs and saved scans [default: the platform's data folder]
    #[arg(long, global = true, value_name = "DIR")]
    pub data: Option<PathBuf>,
    /// `sim`, `sim:OPTIONS` (such as `sim:max,cu111`), `nanonis://HOST:PORT` or `serial://DEVICE`
    #[arg(long, global = true, value_name = "SPEC", default_value_t)]
    pub instrument: InstrumentSpec,
    /// `local`, `none`, `gguf:PATH`, `openai:MODEL`, `anthropic:MODEL`, `ollama:MODEL` or
    /// `compatible:MODEL@BASE_URL`; for keys, see `key`
    #[arg(long, global = true, value_name = "SPEC", default_value_t)]
    pub model: ModelSpec,
    /// Approve the plans and rule proposals of this command
    #[arg(long, global = true)]
    pub yes: bool,
    /// Print one JSON object a line; progress goes to standard error
    #[arg(long, global = true)]
    pub json: bool,
}

#[derive(Subcommand)]
pub enum Command {
    #[command(flatten)]
    Service(ServiceCommand),
    /// Serve the simulator as a Nanonis controller, on this machine only
    Sim(SimArgs),
    /// Print a data file's settings and measurements, or export it
    Inspect(InspectArgs),
    #[command(flatten)]
    Setup(super::setup::SetupCommand),
    #[command(flatten)]
    Provider(super::provider::ProviderCommand),
    #[command(flatten)]
    Night(super::night::NightCommand),
    #[command(flatten)]
    Gallery(super::gallery::GalleryCommand),
    /// Test the connection by reading only: what works, and what to confirm on site
    Doctor,
    #[command(flatten)]
    Device(super::devices::DeviceCommand),
}

#[derive(Subcommand)]
pub enum ServiceCommand {
    /// Say something to the assistant: one run
    Say {
        /// The message; `-` reads a message a line from standard input
        #[arg(allow_hyphen_values = true)]
        text: String,
        /// In `chat` the assistant cannot act
        #[arg(long, default_value_t, value_parser = one_of::<ModeChoice>(ModeChoice::VARIANTS))]
        mode: ModeChoice,
    },
    /// Run a bench script with no model: one run
    Do {
        /// Such as "bias -1.2 V; scan"
        #[arg(allow_hyphen_values = true, required_unless_present = "file")]
        script: Option<String>,
        /// Read the script from a file
        #[arg(short, long, conflicts_with = "script")]
        file: Option<PathBuf>,
        /// Print the plan, and write and record nothing
        #[arg(long)]
        dry_run: bool,
        /// Set a rule aside for this run only; may be repeated
        #[arg(long, value_name = "ID")]
        suspend: Vec<u32>,
    },
    /// List the runs, oldest first, or show one in full
    Runs {
        #[arg(value_name = "N")]
        run: Option<u32>,
    },
    /// List or edit the rules
    Rules {
        #[command(subcommand)]
        command: Option<RulesCommand>,
    },
    /// Look at the memory, compress it, let it sleep, or put it right
    #[command(subcommand)]
    Memory(MemoryCommand),
    /// Search the memory and its archive
    Recall {
        /// Words or a question; `-` reads a query a line from standard input
        #[arg(allow_hyphen_values = true)]
        query: String,
        /// The most hits to print
        #[arg(short = 'k', value_name = "N", default_value_t = 5)]
        limit: u32,
        #[command(flatten)]
        filter: super::working::FilterArgs,
    },
    #[command(flatten)]
    Archive(ArchiveCommand),
    /// Show or set which plans need your approval
    Approval {
        #[arg(value_parser = one_of::<ApprovalLevel>(ApprovalLevel::VARIANTS))]
        level: Option<ApprovalLevel>,
    },
    /// Restore the values that an interrupted run left in force
    Recover {
        /// Leave the instrument as it is, and stop offering
        #[arg(long)]
        dismiss: bool,
    },
    /// End all motion
    Stop,
    /// End all motion and retract the tip
    Withdraw,
}

#[derive(Subcommand)]
pub enum RulesCommand {
    /// Pin a rule, such as "limit |bias| <= 2 V"
    Add {
        rule: String,
        /// A rule about the sample or tip comes up for review when that changes
        #[arg(long, default_value_t = Scope::Microscope, value_parser = one_of::<Scope>(SCOPES))]
        scope: Scope,
    },
    /// Show what a rule would mean, allow and refuse, without adding it
    Check { rule: String },
    /// Pin a proposed rule, or keep one that is up for review
    Confirm {
        id: u32,
        #[arg(long, value_parser = one_of::<Scope>(SCOPES))]
        scope: Option<Scope>,
    },
    /// Put new wording in the place of a rule, which is retired
    Edit {
        id: u32,
        rule: String,
        /// [default: as it was]
        #[arg(long, value_parser = one_of::<Scope>(SCOPES))]
        scope: Option<Scope>,
    },
    /// Retire a rule, or turn down a proposed one
    Remove { id: u32 },
    /// Write the rules as text, to a new file or to standard output
    Export { file: Option<PathBuf> },
    /// Add all the rules of a file, or none
    Import { file: PathBuf },
}

#[derive(Subcommand)]
pub enum MemoryCommand {
    /// Count runs, entries and tokens
    Stats,
    /// Put one summary in place of each finished run; the details go to the archive
    Compress,
    /// Print the summaries that compressing would make, and change nothing
    Preview,
    /// List the size of active memory over time, with the compressions
    Trend,
    /// Quote an entry in every context, as evidence; with no entry, list those that are
    BringBack { entry: Option<u32> },
    /// Stop quoting an entry that was brought back
    PutAway { entry: u32 },
    /// Take back the last compression
    Undo,
    /// Print the rules and memory as a model gets them
    Context {
        /// With the memos that bear on this message, in place of the newest facts
        #[arg(allow_hyphen_values = true)]
        message: Option<String>,
    },
    /// Move all that was said into long-term memory, and let newer facts supersede older ones
    Sleep {
        /// Make current again what the last sleep superseded
        #[arg(long)]
        undo: bool,
    },
    /// List the memos of long-term memory, oldest first
    Entries {
        /// Only the newest so many
        #[arg(short = 'n', value_name = "N")]
        limit: Option<u32>,
    },
    /// Put your own words in the place of a memo
    Correct {
        id: u32,
        #[arg(allow_hyphen_values = true)]
        text: String,
    },
    /// Mark a memo as no longer to be believed
    Retract { id: u32 },
    /// Make a superseded or retracted memo current again
    Restore { id: u32 },
}

impl ServiceCommand {
    /// The others work beside the window, and create nothing.
    pub fn writes(&self) -> bool {
        match self {
            Self::Say { .. } | Self::Recover { .. } | Self::Stop | Self::Withdraw => true,
            Self::Runs { .. } | Self::Recall { .. } => false,
            Self::Archive(command) => command.writes(),
            Self::Do { dry_run, .. } => !dry_run,
            Self::Approval { level } => level.is_some(),
            Self::Memory(command) => !matches!(
                command,
                MemoryCommand::Stats
                    | MemoryCommand::Context { .. }
                    | MemoryCommand::Entries { .. }
                    | MemoryCommand::Preview
                    | MemoryCommand::Trend
                    | MemoryCommand::BringBack { entry: None }
            ),
            Self::Rules { command } => !matches!(
                command,
                None | Some(RulesCommand::Check { .. } | RulesCommand::Export { .. })
            ),
        }
    }
}

pub fn one_of<T>(names: &'static [&'static str]) -> impl TypedValueParser<Value = T>
where
    T: std::str::FromStr<Err = strum::ParseError> + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(names).try_map(|name| name.parse())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_text_may_start_with_a_minus_and_options_may_follow_it() {
        for text in ["-1.2 V please", "-", "--- and then?"] {
            let args = Args::try_parse_from(["tipwright", "--yes", "say", text, "--json"]).unwrap();
            let Some(Command::Service(ServiceCommand::Say { text: read, .. })) = args.command
            else {
                panic!("{text}")
            };
            assert_eq!((read.as_str(), args.options.yes, args.options.json), (text, true, true));
        }
    }
}
