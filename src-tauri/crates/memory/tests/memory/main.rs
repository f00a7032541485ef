//! Memory through its public interface, over a journal that is filled as the agent fills it.
#![cfg(test)]

mod bench;
mod compression;
mod context;
mod history;
mod import;
mod long_term;
mod recall;
mod writer;
