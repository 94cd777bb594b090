//! Bad input and bad luck: mutated files, each limit just past its value, and outputs that cannot be written.
//!
//! The binary runs under Linux's caps on memory and processor time, so a hang or a runaway allocation fails a test.

#![cfg(target_os = "linux")]

// The shared helpers have more than is needed here.
#[allow(dead_code)]
#[path = "../support/folder.rs"]
mod folder;
mod limits;
mod limits_scenes;
mod mutations;
mod outputs;
#[allow(dead_code)]
#[path = "../step/solids.rs"]
mod solids;
#[allow(dead_code)]
#[path = "../step/writer.rs"]
mod writer;

use folder::{Ended, FACETRY, Folder};

impl Folder {
    /// Runs the binary after some commands of the shell.
    #[track_caller]
    fn run_after(&self, commands: &str, arguments: &str) -> Ended {
        let script = format!("{}␣&&␣exec␣\"$0\"␣\"$@\"", commands.replace(' ', "␣"));
        Ended::of(&mut self.command("sh", &format!("-c {script} {} {arguments}", FACETRY.replace(' ', "␣"))), b"")
    }

    /// Runs it with two threads, 1 GiB of memory and 20 seconds of processor time.
    #[track_caller]
    fn run_capped(&self, arguments: &str) -> Ended {
        self.run_after("ulimit -c 0 && ulimit -d 1048576 && ulimit -t 20", &format!("{arguments} --jobs 2"))
    }
}
