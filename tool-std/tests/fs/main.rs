//! The file tools, through a registry, on real files.

#![cfg(all(feature = "fs", unix))]

mod definitions;
mod edit;
mod envelope;
mod faults;
mod git;
mod matching;
mod moves;
mod patch;
mod properties;
mod read;
mod reads_before_writes;
mod root;
mod search;
mod support;
mod undo;
mod variants;
mod walk;
mod write;
