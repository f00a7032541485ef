//! The arguments of the commands for procedures and unattended work.

use std::path::PathBuf;

use api::{Parameter, Terms};
use clap::{ArgGroup, Args, Subcommand};

#[derive(Subcommand)]
pub enum NightCommand {
    /// List, show, save or remove procedures
    Procedures {
        #[command(subcommand)]
        command: Option<ProceduresCommand>,
    },
    /// Grant, show or revoke the permission for unattended work
    Permit {
        #[command(flatten)]
        terms: Box<TermsArgs>,
        /// Take the permission back
        #[arg(long, conflicts_with = "TermsArgs")]
        revoke: bool,
    },
    /// Run a script or a procedure on a simulator, from the present settings and rules
    Rehearse(WorkArgs),
    /// Run a script or a procedure with checkpoints, keeping the computer awake: one run
    Start(WorkArgs),
    /// Go on with a run that ended early, from its checkpoint
    Resume {
        /// [default: the newest]
        #[arg(value_name = "N")]
        run: Option<u32>,
        /// Rest on the permission, and park at the end
        #[arg(long)]
        unattended: bool,
        /// List the runs that can be resumed
        #[arg(long, conflicts_with_all = ["run", "unattended", "abandon"])]
        list: bool,
        /// Forget the run's checkpoint
        #[arg(long, requires = "run", conflicts_with = "unattended")]
        abandon: bool,
    },
    /// Show where alerts go, test them, or set the webhook
    Alerts {
        #[command(subcommand)]
        command: Option<AlertsCommand>,
    },
    /// Write one HTML page about a run or the last night
    Report {
        /// [default: the runs of the 16 hours before the newest one ended]
        #[arg(value_name = "N")]
        run: Option<u32>,
        /// A new file [default: one in the data folder's `reports`]
        #[arg(short, long, value_name = "FILE")]
        output: Option<PathBuf>,
    },
}

#[derive(Subcommand)]
pub enum ProceduresCommand {
    /// Print a procedure's script and parameters
    Show { name: String },
    /// Save a script or a past run under a name
    #[command(group = ArgGroup::new("source").required(true))]
    Save {
        name: String,
        /// With `$name` where a parameter stands
        #[arg(group = "source")]
        script: Option<String>,
        /// Read the script from a file
        #[arg(short, long, group = "source")]
        file: Option<PathBuf>,
        /// Take the script from a past run
        #[arg(long, value_name = "N", group = "source")]
        run: Option<u32>,
        /// A parameter and its default, such as "bias=-1 V". If the script has no `$bias`, it takes
        /// the place of that value. May be repeated
        #[arg(long = "param", value_name = "NAME=VALUE", value_parser = parameter)]
        parameters: Vec<Parameter>,
        /// Replace a procedure of that name
        #[arg(long)]
        replace: bool,
    },
    /// Remove a procedure
    Remove { name: String },
}

#[derive(Subcommand)]
pub enum AlertsCommand {
    /// Send an alert to the desktop and the webhook
    Test,
    /// Set the webhook. Its address is a secret, so it is read from standard input
    Webhook {
        /// Forget the address
        #[arg(long)]
        off: bool,
    },
}

#[derive(Args)]
#[command(group = ArgGroup::new("work").required(true))]
pub struct WorkArgs {
    /// Such as "track 48 times every 15 min: scan"
    #[arg(group = "work")]
    pub script: Option<String>,
    /// Read the script from a file
    #[arg(short, long, group = "work")]
    pub file: Option<PathBuf>,
    /// Run a saved procedure
    #[arg(short, long, value_name = "NAME", group = "work")]
    pub procedure: Option<String>,
    /// A value for one of its parameters, such as "bias=-1 V"; may be repeated
    #[arg(long = "set", value_name = "NAME=VALUE", value_parser = parameter, conflicts_with_all = ["script", "file"])]
    pub values: Vec<Parameter>,
    /// Rest on the permission, repair the tip if that is permitted, and park at the end
    #[arg(long)]
    pub unattended: bool,
}

#[derive(Args)]
pub struct TermsArgs {
    /// How long it lasts, such as "13 h"
    #[arg(long, value_name = "TIME")]
    lasts: Option<String>,
    /// Such as "-1 V to 1 V"; it bounds spectra too
    #[arg(long, value_name = "RANGE", allow_hyphen_values = true)]
    bias: Option<String>,
    /// The highest, such as "200 pA"
    #[arg(long, value_name = "CURRENT")]
    setpoint: Option<String>,
    /// The side of the square to stay in, such as "600 nm"
    #[arg(long, value_name = "LENGTH")]
    area: Option<String>,
    /// The middle of that square [default: "0 nm, 0 nm"]
    #[arg(long, value_name = "POINT", allow_hyphen_values = true)]
    around: Option<String>,
    /// Add `approach` to go on after a fault has made Tipwright withdraw
    /// [default: "bias, setpoint, frame, move, scan, spectrum"]
    #[arg(long, value_name = "LIST")]
    actions: Option<String>,
    /// How many pulses and pokes may go into repairing the tip [default: none]
    #[arg(long, value_name = "N")]
    attempts: Option<String>,
    /// The strongest pulse, such as "5 V" [default: no pulses]
    #[arg(long, value_name = "VOLTAGE")]
    pulse: Option<String>,
    /// The deepest poke, such as "1.5 nm" [default: no pokes]
    #[arg(long, value_name = "LENGTH")]
    poke: Option<String>,
    /// `withdrawn`, or a bias and a setpoint such as "1 V, 10 pA" [default: withdrawn]
    #[arg(long, value_name = "STATE", allow_hyphen_values = true)]
    park: Option<String>,
}

impl From<TermsArgs> for Terms {
    fn from(args: TermsArgs) -> Self {
        Self {
            actions: args.actions.unwrap_or_default(),
            bias: args.bias.unwrap_or_default(),
            setpoint: args.setpoint.unwrap_or_default(),
            area: args.area.unwrap_or_default(),
            around: args.around.unwrap_or_default(),
            attempts: args.attempts.unwrap_or_default(),
            pulse: args.pulse.unwrap_or_default(),
            poke: args.poke.unwrap_or_default(),
            lasts: args.lasts.unwrap_or_default(),
            park: args.park.unwrap_or_default(),
        }
    }
}

fn parameter(text: &str) -> Result<Parameter, &'static str> {
    let (name, value) = text.split_once('=').ok_or("expected NAME=VALUE")?;
    Ok(Parameter { name: name.trim().to_owned(), value: value.to_owned() })
}
