//! The pictures of docs/gallery.md are the golden ones: each must be what the command beside it draws.
//!
//! With `REDRAW` set, as by `make gallery`, they are replaced first.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::folder::{Ended, FACETRY};

#[test]
fn each_command_draws_its_picture() {
    let (root, drawn) = (Path::new(env!("CARGO_MANIFEST_DIR")), Path::new(env!("CARGO_TARGET_TMPDIR")).join("gallery"));
    let page = fs::read_to_string(root.join("docs/gallery.md")).unwrap();
    let between = |row: &str, start: &str, end: char| Some(row.split_once(start)?.1.split_once(end)?.0.to_owned());
    let rows: Vec<_> =
        page.lines().filter_map(|row| between(row, "](gallery/", ')').zip(between(row, "`facetry ", '`'))).collect();
    assert_eq!(rows.len(), page.matches("](gallery/").count(), "a picture has no command beside it");
    let mut differing = Vec::new();
    for (name, arguments) in rows {
        let mut command = Command::new(FACETRY);
        command
            .current_dir(root)
            .args(arguments.split(' ').map(|word| word.trim_matches('\'')))
            .arg("-o")
            .arg(drawn.join(&name));
        if arguments.starts_with("render") && !arguments.contains("--size") {
            command.args(["--size", "320x240"]);
        }
        Ended::of(&mut command, b"").exits(0);
        let (bytes, golden) = (fs::read(drawn.join(&name)).unwrap(), root.join("docs/gallery").join(&name));
        if std::env::var_os("REDRAW").is_some() {
            fs::write(&golden, &bytes).unwrap();
        }
        differing.extend((fs::read(golden).ok() != Some(bytes)).then_some(name));
    }
    assert!(
        differing.is_empty(),
        "{differing:?} differ from {}; if those are right, run `make gallery`",
        drawn.display()
    );
}
