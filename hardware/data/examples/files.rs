//! Our side of `benches/files.py`. For each line `COUNT PATH` on standard input, reads and levels
//! the file that many times, and answers with its rms roughness in metres.

use std::error::Error;
use std::fs::File;
use std::io::stdin;

fn is_forward_z(signal: &data::Signal) -> bool {
    signal.name == "Z" && signal.direction == spm::ScanDirection::Forward
}

fn main() -> Result<(), Box<dyn Error>> {
    for request in stdin().lines() {
        let request = request?;
        let (repeats, path) = request.split_once(' ').ok_or("give a count and a path")?;
        let mut heights = Vec::new();
        for _ in 0..repeats.parse::<u32>()? {
            // The peer keeps no earlier result either.
            drop(heights);
            let mut file = data::read_some(File::open(path)?, is_forward_z)?;
            let data::Shape::Image { pixels, .. } = file.shape else {
                return Err("not an image".into());
            };
            heights = file.channels.swap_remove(0).values;
            data::level(&mut heights, pixels);
        }
        let squares: f64 = heights.iter().map(|z| f64::from(*z).powi(2)).sum();
        println!("{:e}", (squares / heights.len() as f64).sqrt());
    }
    Ok(())
}
