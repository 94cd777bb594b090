//! The command line, run as a user runs it.

mod batch;
mod convert;
mod diff;
#[path = "../support/folder.rs"]
mod folder;
mod help;
mod info;
#[path = "../support/models.rs"]
mod models;
mod suite;
