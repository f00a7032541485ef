//! Any text is either refused at a place within it, or prints as text that means the same.
#![no_main]

use std::fmt::Display;
use std::str::FromStr;

use libfuzzer_sys::fuzz_target;
use script::{Rule, Script};

/// Each example of the manual, which has one of every form.
fn seeds() -> impl Iterator<Item = Vec<u8>> {
    let blocks = include_str!("../../docs/scripts-and-rules.md").split("```").skip(1).step_by(2);
    blocks.flat_map(|block| block.lines().skip(1)).map(Vec::from)
}

fn check<T: FromStr<Err = script::Error> + Display>(text: &str) {
    match text.parse::<T>() {
        Err(error) => assert!(text.get(error.span.clone()).is_some() && !error.to_string().is_empty()),
        Ok(parsed) => {
            // Printing rounds, so it is the second print that must equal the first.
            let printed = parsed.to_string();
            let again = printed.parse::<T>().unwrap_or_else(|error| panic!("{printed:?}: {error}"));
            assert_eq!(again.to_string(), printed);
        }
    }
}

fuzz_target!(init: fuzz::sow(seeds()), |text: &str| {
    check::<Script>(text);
    check::<Rule>(text);
    script::prose::grounds(text);
});
