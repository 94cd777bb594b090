//! Running the binary in a folder of its own.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;

pub const FACETRY: &str = env!("CARGO_BIN_EXE_facetry");

/// A temporary working folder.
pub struct Folder(tempfile::TempDir);

/// How a program ended.
#[derive(Debug)]
pub struct Ended {
    pub status: Option<i32>,
    pub stdout: Vec<u8>,
    pub stderr: String,
}

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    #[track_caller]
    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    #[track_caller]
    pub fn text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    /// The files under a folder, with their content, in order of their paths from it.
    pub fn files(&self, under: &str) -> std::collections::BTreeMap<String, Vec<u8>> {
        let root = self.path(under);
        let files = walkdir::WalkDir::new(&root).into_iter().flatten().filter(|entry| entry.file_type().is_file());
        let name = |path: &Path| path.strip_prefix(&root).unwrap().to_string_lossy().replace('\\', "/");
        files.map(|entry| (name(entry.path()), fs::read(entry.path()).unwrap())).collect()
    }

    pub fn names(&self, under: &str) -> Vec<String> {
        self.files(under).into_keys().collect()
    }

    /// A program with its arguments. They are split at spaces, and `␣` stands for a space within one.
    pub fn command(&self, program: impl AsRef<Path>, arguments: &str) -> Command {
        let mut command = Command::new(program.as_ref());
        command.args(arguments.split_whitespace().map(|word| word.replace('␣', " "))).current_dir(self.0.path());
        command
    }

    #[track_caller]
    pub fn run(&self, arguments: &str) -> Ended {
        self.pipe(arguments, b"")
    }

    #[track_caller]
    pub fn pipe(&self, arguments: &str, input: &[u8]) -> Ended {
        Ended::of(&mut self.command(FACETRY, arguments), input)
    }

    /// What `info --json` says.
    #[track_caller]
    pub fn info(&self, arguments: &str) -> Value {
        self.run(&format!("info --json {arguments}")).exits(0).json()
    }
}

impl Ended {
    #[track_caller]
    pub fn of(command: &mut Command, input: &[u8]) -> Self {
        let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
        let mut child = child.unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
        child.stdin.take().unwrap().write_all(input).unwrap();
        let output = child.wait_with_output().unwrap();
        Self {
            status: output.status.code(),
            stdout: output.stdout,
            stderr: String::from_utf8_lossy(&output.stderr).into(),
        }
    }

    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, Some(status), "{}{}", self.stderr, self.text());
        self
    }

    /// Checks that standard output or error holds a text.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(
            self.stderr.contains(text) || self.text().contains(text),
            "no {text:?} in {}{}",
            self.stderr,
            self.text()
        );
        self
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.stdout).into()
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.stdout).unwrap()
    }
}
