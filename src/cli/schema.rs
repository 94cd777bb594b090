//! `facetry schema`: the JSON Schema of scene files.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use super::{Status, output};

/// Prints the JSON Schema of scene files, with which an editor completes and checks their keys.
#[derive(Args)]
pub struct Schema {
    /// Write it to a file
    #[arg(short, long, value_name = "FILE", default_value = "-", hide_default_value = true)]
    output: PathBuf,
}

impl Schema {
    pub fn run(&self) -> Result<Status> {
        output::save(&self.output, format!("{:#}\n", crate::scene_file::schema()).as_bytes())?;
        Ok(Status::Fine)
    }
}
