//! The command line: one module per command, and what they share.

mod batch;
mod convert;
mod diff;
mod help;
mod images;
mod info;
mod input;
mod job;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod memory;
mod output;
mod plan;
mod progress;
mod render;
mod schema;
mod sheet;
mod test;
mod textures;
mod variants;
mod watch;

use std::io::Write;
use std::num::NonZeroU16;
use std::process::ExitCode;

use anyhow::Context;
use clap::{Parser, Subcommand};
#[cfg(all(target_os = "linux", target_env = "gnu"))]
pub use memory::HugePages;

use crate::parallel::pool;

const EXAMPLES: &str = "\
Examples:
  facetry render bracket.step -o bracket.png
  facetry convert bracket.step -o bracket.stl --tolerance 0.05
  facetry convert parts/ -o 'out/{dir}/{stem}.obj' --report run.jsonl
  facetry render fixtures/flange.toml -D bolts=4..8 -o 'flange-{bolts}.png'
  facetry info sphere:r=1.6 --json
  facetry diff old.step new.step -o change.png
  facetry test goldens/facetry.toml";

/// Turns STEP files and parametric shapes into closed meshes and pictures, with no GPU or display.
#[derive(Parser)]
#[command(version, after_help = EXAMPLES, max_term_width = 120)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// The number of threads [default: one per core]
    #[arg(short, long, global = true, value_name = "N", help_heading = "Running")]
    jobs: Option<NonZeroU16>,
}

// Only the chosen command's options are built, since a small job takes about as long as building them all.
#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Draw a model as a picture, a line drawing or an animation
    Render(Box<render::Render>),
    /// Write a model as a mesh file
    Convert(convert::Convert),
    /// Print a model's size, volume, closure and assembly tree
    Info(info::Info),
    /// Compare two images, or two models in any formats
    Diff(diff::Diff),
    /// Check a suite of pictures against their goldens
    Test(test::Test),
    /// Draw many models on one contact sheet
    Sheet(Box<sheet::Sheet>),
    /// List the built-in textures
    Textures(textures::Textures),
    /// Print the JSON Schema of scene files
    Schema(schema::Schema),
    /// Print completions for a shell
    Completions(help::Completions),
    /// Print or write the manual pages
    #[command(alias = "manual")]
    Man(help::Manual),
}

/// How a command ended, from best to worst. The numbers are those of diff(1).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Status {
    Fine = 0,
    /// Differences were found, or a check was not met.
    Unmet = 1,
    Failed = 2,
}

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    memory::prepare();
    let cli = help::arguments();
    let result = start_threads(&cli).and_then(|()| match &cli.command {
        Command::Convert(command) => command.run(),
        Command::Info(command) => command.run(),
        Command::Render(command) => command.run(),
        Command::Diff(command) => command.run(),
        Command::Test(command) => command.run(),
        Command::Sheet(command) => command.run(),
        Command::Textures(command) => command.run(),
        Command::Schema(command) => command.run(),
        Command::Completions(command) => command.run(),
        Command::Man(command) => command.run(),
    });
    let status = result.unwrap_or_else(|error| {
        say(&error_line(&error));
        Status::Failed
    });
    ExitCode::from(status as u8)
}

/// Another thread would add an eighth to the time of the smallest jobs, so those start it only if their work calls for it.
fn start_threads(cli: &Cli) -> anyhow::Result<()> {
    pool::open(cli.jobs).context("cannot start threads")?;
    match &cli.command {
        Command::Convert(command) if command.may_be_brief() => {}
        Command::Info(command) if command.inputs.are_one_small_model() => {}
        _ => pool::wake(),
    }
    Ok(())
}

fn error_line(error: &anyhow::Error) -> String {
    format!("error: {error:#}\n")
}

/// Writes to standard error, where a failure has nowhere to be reported.
fn say(text: &str) {
    let _ = std::io::stderr().write_all(text.as_bytes());
}

/// A count with its noun, as in "1 file" and "2 files".
fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// A value as one line of JSON.
fn json_line(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).expect("only maps with other keys than strings fail") + "\n"
}
