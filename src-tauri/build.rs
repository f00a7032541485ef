//! Builds `ui` to wasm and leaves it, with its JavaScript glue, in `OUT_DIR` for the binary to embed.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use tauri_build::{Attributes, WindowsAttributes};

const WASM: &str = "wasm32-unknown-unknown";
/// Under the home folder. `scripts/setup` puts a toolchain here where rustup cannot add the target.
const SPARE_TOOLCHAIN: &str = ".cache/tipwright/rust-1.96.0/bin";

fn main() -> Result<()> {
    let out_dir = path_from_cargo("OUT_DIR")?;
    let wasm = build_ui(&wasm_target_dir(&out_dir))?;
    watch_sources(&wasm)?;
    generate_glue(&wasm, &out_dir)?;
    let windows = WindowsAttributes::new().app_manifest(include_str!("windows.manifest"));
    tauri_build::try_build(Attributes::new().windows_attributes(windows))
}

fn path_from_cargo(variable: &str) -> Result<PathBuf> {
    env::var_os(variable).map(PathBuf::from).with_context(|| format!("{variable} is not set"))
}

/// Beside the profiles' folders, so that they all share one build of the UI, and apart from them,
/// because the outer cargo holds their locks.
fn wasm_target_dir(out_dir: &Path) -> PathBuf {
    let build = out_dir.ancestors().find(|folder| folder.ends_with("build"));
    build.and_then(|build| build.ancestors().nth(2)).unwrap_or(out_dir).join("ui-wasm")
}

struct Toolchain {
    cargo: PathBuf,
    rustc: PathBuf,
}

impl Toolchain {
    fn for_wasm() -> Result<Self> {
        let running = Self { cargo: path_from_cargo("CARGO")?, rustc: path_from_cargo("RUSTC")? };
        let spare = env::home_dir()
            .map(|home| home.join(SPARE_TOOLCHAIN))
            .map(|bin| Self { cargo: bin.join("cargo"), rustc: bin.join("rustc") });
        std::iter::once(running).chain(spare).find(Self::has_wasm).with_context(|| {
            format!(
                "the window needs Rust's {WASM} target: run `rustup target add {WASM}`, \
                 or `scripts/setup` where rustup cannot add it"
            )
        })
    }

    fn has_wasm(&self) -> bool {
        Command::new(&self.rustc)
            .args(["--print", "target-libdir", "--target", WASM])
            .output()
            .is_ok_and(|answer| Path::new(String::from_utf8_lossy(&answer.stdout).trim()).is_dir())
    }
}

/// Flags, wrappers and settings meant for the native build. Those that say where crates come from,
/// and the job server, hold for both builds.
fn is_for_native_build(variable: &OsStr) -> bool {
    const NATIVE: [&str; 4] = ["CARGO", "CLIPPY", "RUSTC", "RUSTFLAGS"];
    const SHARED: [&str; 5] =
        ["CARGO_HOME", "CARGO_HTTP_", "CARGO_MAKEFLAGS", "CARGO_NET_", "CARGO_REGISTR"];
    let name = variable.to_string_lossy();
    let among = |prefixes: &[&str]| prefixes.iter().any(|prefix| name.starts_with(prefix));
    among(&NATIVE) && !among(&SHARED)
}

fn build_ui(target_dir: &Path) -> Result<PathBuf> {
    let toolchain = Toolchain::for_wasm()?;
    let status = Command::new(&toolchain.cargo)
        .args(["rustc", "--locked", "--package", "ui", "--lib", "--crate-type", "cdylib"])
        .args(["--profile", "wasm", "--target", WASM, "--target-dir"])
        .arg(target_dir)
        .env_clear()
        .envs(env::vars_os().filter(|(name, _)| !is_for_native_build(name)))
        .env("RUSTC", &toolchain.rustc)
        // Set but empty, so that flags in a cargo configuration file are overridden too.
        .env("CARGO_ENCODED_RUSTFLAGS", "")
        .status()
        .with_context(|| format!("could not run {}", toolchain.cargo.display()))?;
    ensure!(status.success(), "the ui crate did not build for {WASM}");
    Ok(target_dir.join(WASM).join("wasm/ui.wasm"))
}

/// Reruns this script when a file that went into `wasm` changes.
fn watch_sources(wasm: &Path) -> Result<()> {
    let rule = fs::read_to_string(wasm.with_extension("d"))?;
    let (_, sources) = rule.split_once(": ").context("cargo listed no sources of the ui crate")?;
    // The list is in Makefile syntax, where a space within a path is escaped.
    for source in sources.replace("\\ ", "\0").split_whitespace() {
        println!("cargo::rerun-if-changed={}", source.replace('\0', " "));
    }
    println!("cargo::rerun-if-changed=../ui/Cargo.toml");
    println!("cargo::rerun-if-changed=../Cargo.lock");
    Ok(())
}

fn generate_glue(wasm: &Path, out_dir: &Path) -> Result<()> {
    let modified = |file: &Path| fs::metadata(file).and_then(|about| about.modified()).ok();
    if modified(&out_dir.join("ui.js")) > modified(wasm) {
        return Ok(());
    }
    wasm_bindgen_cli_support::Bindgen::new()
        .input_path(wasm)
        .web(true)?
        .omit_default_module_path(false)
        .remove_name_section(true)
        .generate(out_dir)
}
