//! `inspect`: a data file's header and measurements. It needs no data folder, instrument or model.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use api::usage;
use data::{DataFile, Export, MAX_FILE_BYTES, Measurements, Region, Selection, Signal};
use serde_json::{Value, json};
use service::write_new_file;
use strum::VariantNames;

use super::Result;
use super::args::one_of;
use super::exit::Exit;
use super::output::{Output, note};

#[derive(clap::Args)]
pub struct InspectArgs {
    /// A Nanonis .sxm or .dat file, or a Gwyddion .gsf file
    file: PathBuf,
    /// The part of an image to measure and export
    #[arg(long, default_value_t, value_parser = one_of::<Region>(Region::VARIANTS))]
    region: Region,
    /// Such as "Current" or "Z [bwd]" [default: an image's topography, a sweep's current]
    #[arg(long, value_name = "NAME")]
    channel: Option<String>,
    /// Also write a new .gsf, .png or .csv file
    #[arg(long, value_name = "OUT")]
    export: Option<PathBuf>,
}

pub fn run(
    InspectArgs { file: path, region, channel, export }: InspectArgs,
    json: bool,
) -> Result<Exit> {
    let cannot = |verb, cause: &dyn std::error::Error| {
        usage(format!("Cannot {verb} {}: {cause}.", path.display()))
    };
    let export = export.map(|out| export_format(&out).map(|format| (out, format))).transpose()?;
    let bytes = load(&path).map_err(|cause| cannot("read", &cause))?;
    let file = data::read(&bytes).map_err(|cause| cannot("read", &cause))?;
    let selection = Selection { channel, region };
    let measurements = file.measure(&selection).map_err(|cause| cannot("measure", &cause))?;
    if let Some((out, format)) = export {
        let bytes = file.export(format, &selection).map_err(|cause| cannot("export", &cause))?;
        write_new_file(&out, bytes)?;
        note(format!("Wrote {}.", out.display()));
    }
    Output::new(json).print(&as_json(&file, &measurements), &as_text(&file, &measurements))?;
    Ok(Exit::Done)
}

fn export_format(out: &Path) -> Result<Export> {
    Export::of(out).map_err(|cause| usage(format!("Cannot export {}: {cause}.", out.display())))
}

fn load(path: &Path) -> io::Result<Vec<u8>> {
    let (file, limit) = (File::open(path)?, MAX_FILE_BYTES as u64);
    if file.metadata()?.len() > limit {
        return Err(io::Error::other(data::Error::TooLarge {
            what: "the file",
            limit_bytes: MAX_FILE_BYTES,
        }));
    }
    // A pipe has no size to ask for.
    let mut bytes = Vec::new();
    file.take(limit + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn as_json(file: &DataFile, measurements: &Measurements) -> Value {
    let header = &file.header;
    let channel = |signal: &Signal| json!({ "name": signal.name, "unit": signal.unit, "label": signal.label() });
    json!({
        "format": file.format,
        "size": file.shape,
        "frame": header.frame,
        "position": header.position,
        "bias": header.bias,
        "setpoint": header.setpoint.as_ref().map(|setpoint| setpoint.value),
        "setpoint_unit": header.setpoint.as_ref().map(|setpoint| &setpoint.unit),
        "feedback": header.feedback,
        "time": header.time,
        "comment": header.comment,
        "simulated": header.simulated,
        "channels": Value::from_iter(file.channels.iter().map(channel)),
        "measurements": measurements,
        "header": header.entries,
    })
}

fn as_text(file: &DataFile, measurements: &Measurements) -> String {
    let facts = file.facts().join("\n  ");
    format!("{facts}\n{measurements}")
}
