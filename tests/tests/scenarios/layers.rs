//! A crate uses only earlier ones.

use std::path::Path;

const LAYERS: &str =
    "spm data drivers sim script record api journal safety routines models memory agent service";

#[test]
fn a_crate_uses_only_earlier_ones() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let read = |folder: &Path| -> toml::Table {
        std::fs::read_to_string(folder.join("Cargo.toml")).unwrap().parse().unwrap()
    };
    let workspace = read(&root);
    let listed = workspace["workspace"]["dependencies"].as_table().unwrap();
    let layers: Vec<&str> = LAYERS.split(' ').collect();
    for (name, entry) in listed {
        let Some(path) = entry.get("path") else { continue };
        let rank = layers.iter().position(|layer| layer == name).expect("every crate has a layer");
        let manifest = read(&root.join(path.as_str().unwrap()));
        for used in manifest["dependencies"].as_table().unwrap().keys() {
            assert!(!layers[rank..].contains(&used.as_str()), "{name} uses {used}");
        }
    }
}
