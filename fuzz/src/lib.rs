//! What the targets share.

use std::path::PathBuf;

/// Writes a target's first inputs into the folder that `FUZZ_CORPUS` names, if it is set.
pub fn sow(seeds: impl IntoIterator<Item = Vec<u8>>) {
    let Some(folder) = std::env::var_os("FUZZ_CORPUS").map(PathBuf::from) else { return };
    for (index, seed) in seeds.into_iter().enumerate() {
        std::fs::write(folder.join(format!("seed-{index}")), seed).expect("a writable corpus");
    }
}
