//! Checks that need other programs. `make interop` runs them, and docs/testing.md lists what they need. A program
//! that is missing fails its test.

mod automation;
mod exports;
#[path = "../support/folder.rs"]
mod folder;
mod manual;
#[path = "../support/models.rs"]
mod models;

use std::path::{Path, PathBuf};

use folder::{Ended, FACETRY, Folder};

fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

impl Folder {
    /// A working folder that holds the fixtures, under `parts`.
    fn with_fixtures() -> Self {
        let folder = Self::new();
        for name in ["bracket.step", "assembly.step"] {
            folder.write(&format!("parts/{name}"), std::fs::read(repository("fixtures").join(name)).unwrap());
        }
        folder
    }

    /// Runs a script, which finds facetry on its path.
    #[track_caller]
    fn shell(&self, script: &str) -> Ended {
        let path = format!("{}:{}", Path::new(FACETRY).parent().unwrap().display(), std::env::var("PATH").unwrap());
        Ended::of(
            self.command("sh", "-ec")
                .arg(script)
                .env("PATH", path)
                .env("HOME", self.path(""))
                .env_remove("XDG_CONFIG_HOME"),
            b"",
        )
    }
}
