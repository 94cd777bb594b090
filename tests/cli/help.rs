//! Help, completions and manual pages.

use crate::folder::Folder;

const COMMANDS: [&str; 6] = ["render", "convert", "info", "diff", "test", "sheet"];

#[test]
fn short_help_fits_a_screen_and_has_examples() {
    for command in COMMANDS.into_iter().chain([""]) {
        let text = Folder::new().run(&format!("{command} -h")).exits(0).says("Examples:\n  facetry ").text();
        assert!(text.lines().count() <= 48, "{text}");
    }
}

#[test]
fn long_help_completions_and_pages_have_the_options_that_short_help_leaves_out() {
    let folder = Folder::new();
    assert!(!folder.run("render -h").text().contains("--turntable"));
    for command in ["render --help", "completions bash", "completions zsh", "completions fish", "man render"] {
        folder.run(command).exits(0).says("turntable");
    }
    folder.run("man -o pages").exits(0);
    assert!(folder.text("pages/facetry.1").contains(".TH facetry 1"));
    for command in COMMANDS {
        assert_eq!(folder.read(&format!("pages/facetry-{command}.1")), folder.run(&format!("man {command}")).stdout);
    }
    folder.run("man draw").exits(2).says("no command 'draw'");
}
