//! An output that cannot be finished leaves its target as it was, and nothing beside it.

use crate::folder::Folder;

const JOBS: [(&str, &str); 9] = [
    ("convert", "stl"),
    ("convert", "obj"),
    ("convert", "ply"),
    ("convert", "glb"),
    ("convert", "3mf"),
    ("render", "png"),
    ("render", "jpg"),
    ("render", "gif"),
    ("render --edges mesh", "svg"),
];

/// Runs each job over an old output, after `commands`, and hands `check` the way that it ended.
fn for_each_job(commands: &str, check: impl Fn(crate::folder::Ended)) {
    for (command, extension) in JOBS {
        let (folder, name) = (Folder::new(), format!("out.{extension}"));
        folder.write(&name, "old");
        check(folder.run_after(commands, &format!("{command} torus:r=2,tube=1 -o {name}")));
        assert_eq!(folder.files("."), [(name, b"old".to_vec())].into());
    }
}

/// A write past the cap on a file's size fails as one on a full disk does.
#[test]
fn a_write_that_fails_halfway() {
    for_each_job("trap '' XFSZ && ulimit -f 4", |ended| _ = ended.exits(2).says("cannot write out."));
}

/// Unless it is ignored, the signal of that cap kills the process in the middle of a write.
#[test]
fn a_kill_in_the_middle_of_a_write() {
    for_each_job("ulimit -c 0 && ulimit -f 4", |ended| assert_eq!(ended.status, None));
}

#[test]
fn a_full_device() {
    let folder = Folder::new();
    folder.run("convert box:1,2,3 --format stl -o /dev/full").exits(2).says("No space left");
    for command in ["info box:1,2,3", "render box:1,2,3 --format png -o -", "completions bash"] {
        folder.run_after("exec > /dev/full", command).exits(2).says("No space left");
    }
}

/// Not even the superuser can write there.
#[test]
fn a_read_only_folder_keeps_the_other_outputs_as_they_were() {
    let folder = Folder::new();
    folder.write("first.stl", "old");
    folder.run("convert box:1,2,3 -o first.stl -o /proc/second.stl").exits(2).says("cannot write /proc/second.stl");
    assert_eq!(folder.files("."), [("first.stl".into(), b"old".to_vec())].into());
}

#[test]
fn a_closed_pipe_is_no_error_for_any_command() {
    let folder = Folder::new();
    for command in ["info box:1,2,3", "render box:1,2,3 --format png -o -", "textures", "man", "render --help"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let ended = folder.command(crate::FACETRY, command).stdout(writer).output().unwrap();
        assert_eq!((ended.status.code(), &ended.stderr[..]), (Some(0), &b""[..]), "{command}");
    }
}
