//! The log in the data folder: a file a day, and only the newest are kept.

use std::path::Path;

use tracing::level_filters::LevelFilter;
use tracing_appender::rolling::{RollingFileAppender, Rotation};
use tracing_subscriber::EnvFilter;

const MOST_FILES: usize = 14;
const FILTER_VARIABLE: &str = "TIPWRIGHT_LOG";

pub fn start(data: &Path) -> anyhow::Result<()> {
    let folder = data.join("logs");
    std::fs::create_dir_all(&folder)?;
    let file = RollingFileAppender::builder()
        .rotation(Rotation::DAILY)
        .filename_prefix("tipwright")
        .filename_suffix("log")
        .max_log_files(MOST_FILES)
        .build(folder)?;
    let filter = EnvFilter::builder()
        .with_default_directive(LevelFilter::INFO.into())
        .with_env_var(FILTER_VARIABLE)
        .from_env_lossy();
    let log = tracing_subscriber::fmt().with_env_filter(filter).with_ansi(false).with_writer(file);
    log.log_internal_errors(false).try_init().map_err(anyhow::Error::from_boxed)
}
