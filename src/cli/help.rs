//! Short help, shell completions and manual pages, all made from the arguments.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::error::ErrorKind;
use clap::{Args, Command, CommandFactory, Parser};
use clap_complete::Shell;

use super::{Cli, Status, output};

/// For each command, the options that `-h` shows so as to fit a screen, and its examples. Without a list it shows all.
const TOPICS: [(&str, &str, &str); 8] = [
    (
        "render",
        "output size background view color texture engine tolerance define",
        "render bracket.step -o bracket.png
         render bracket.step --view front,top,right --style hidden-line -o drawing.svg
         render bracket.step --engine pathtrace --material brass -o studio.png",
    ),
    (
        "convert",
        "output ascii tolerance angle normals report skip_up_to_date define unit only",
        "convert bracket.step -o bracket.stl -o bracket.glb --tolerance 0.05
         convert assembly.step -o 'print/{part}.3mf'
         convert parts/ -o 'out/{dir}/{stem}.obj' --report run.jsonl",
    ),
    ("info", "json check tolerance unit only", "info bracket.step\ninfo parts/ --json --check closed"),
    (
        "diff",
        "output json max_distance threshold max_pixels ignore_antialiasing tolerance",
        "diff old.step new.step -o change.png\ndiff old.png new.png --threshold 0.1",
    ),
    ("test", "", "test goldens/facetry.toml --update\ntest goldens/facetry.toml --html report.html"),
    ("sheet", "output columns size background view style color", "sheet parts/ -o parts.png --columns 6"),
    ("completions", "", "completions bash > ~/.local/share/bash-completion/completions/facetry"),
    ("man", "", "man render | man -l -\nman -o ~/.local/share/man/man1"),
];

/// The process's arguments. It exits where they are wrong or ask for help.
pub fn arguments() -> Cli {
    Cli::try_parse().unwrap_or_else(|error| match error.kind() {
        // Only help pays for building every command.
        ErrorKind::DisplayHelp => described().try_get_matches().err().unwrap_or(error).exit(),
        _ => error.exit(),
    })
}

/// The whole command line, with its topics.
fn described() -> Command {
    let mut whole = Cli::command();
    whole.build();
    whole.mut_subcommands(|command| {
        let Some((name, shown, examples)) = TOPICS.iter().find(|topic| topic.0 == command.get_name()) else {
            return command;
        };
        let examples: String = examples.lines().map(|line| format!("\n  facetry {}", line.trim())).collect();
        let command =
            command.after_help(format!("Examples:{examples}")).after_long_help(format!("Examples:{examples}"));
        if shown.is_empty() {
            return command;
        }
        let command = command.mut_args(|argument| {
            let is_shown =
                argument.is_positional() || shown.split(' ').chain(["jobs"]).any(|id| argument.get_id() == id);
            argument.hide_short_help(!is_shown)
        });
        command.after_help(format!("Examples:{examples}\n\n`facetry {name} --help` lists every option."))
    })
}

/// Prints the script that completes facetry's commands and options in a shell.
#[derive(Args)]
pub struct Completions {
    shell: Shell,
}

impl Completions {
    pub fn run(&self) -> Result<Status> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut described(), "facetry", &mut script);
        output::save("-".as_ref(), &script).map(|()| Status::Fine)
    }
}

/// Prints a manual page as roff, or writes them all.
#[derive(Args)]
pub struct Manual {
    /// The command whose page to print [default: facetry's own]
    command: Option<String>,
    /// Write every page into this folder
    #[arg(short, long, value_name = "FOLDER", conflicts_with = "command")]
    output: Option<PathBuf>,
}

impl Manual {
    pub fn run(&self) -> Result<Status> {
        let whole = described();
        let write = |command: &Command, path: &dyn Fn(String) -> PathBuf| {
            let page = clap_mangen::Man::new(command.clone()).source(whole.render_version().trim());
            let mut text = Vec::new();
            page.render(&mut text)?;
            output::save(&path(page.get_filename()), &text)
        };
        if let Some(folder) = &self.output {
            let mut commands = whole.get_subcommands().filter(|command| command.get_name() != "help").chain([&whole]);
            commands.try_for_each(|command| write(command, &|name| folder.join(name)))?;
        } else {
            let named = |name| whole.find_subcommand(name).with_context(|| format!("there is no command '{name}'"));
            write(self.command.as_ref().map_or(Ok(&whole), named)?, &|_| "-".into())?;
        }
        Ok(Status::Fine)
    }
}
