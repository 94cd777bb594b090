//! The commands in the README and the manual, run by a shell as they stand there.

use std::fs;

use crate::folder::Folder;
use crate::repository;

/// A repository with the fixtures, and with the files that the examples take for granted.
fn playground() -> Folder {
    let folder = Folder::with_fixtures();
    folder.shell(&format!("cp -R '{}' fixtures", repository("fixtures").display())).exits(0);
    let copies = "for name in part bracket old; do cp parts/bracket.step $name.step; done
        cp parts/assembly.step assembly.step; cp assembly.step new.step
        facetry render old.step -o old.png; cp old.png new.png
        git init -q; git add parts";
    folder.shell(copies).exits(0);
    folder.write("goldens/facetry.toml", "[[case]]\ninput = '../part.step'\ngolden = 'part.png'");
    folder
}

/// Runs a line with facetry in it. Only a diff may find a difference.
#[track_caller]
fn run(folder: &Folder, line: &str) {
    let ended = folder.shell(line);
    assert!(ended.status == Some(0) || ended.status == Some(1) && line.contains(" diff "), "{line}\n{}", ended.stderr);
}

#[test]
fn the_commands_of_each_page_run() {
    let pages = fs::read_dir(repository("docs")).unwrap().map(|entry| entry.unwrap().path());
    let mut count = 0;
    // The commands of the page on scenes need the files that it shows, and tests/scenes runs them.
    for page in pages.chain([repository("README.md")]).filter(|page| page.is_file() && !page.ends_with("scenes.md")) {
        let (text, folder) = (fs::read_to_string(&page).unwrap().replace("\\\n", ""), playground());
        let blocks = text.split("```").skip(1).step_by(2).filter_map(|block| block.strip_prefix("sh\n"));
        for line in blocks.filter(|block| !block.contains("#SBATCH")).flat_map(str::lines) {
            let line = line.replace("cargo run --release --", "facetry");
            if line.starts_with("facetry ") || line.contains("| facetry ") {
                run(&folder, &line);
                count += 1;
            }
        }
    }
    assert!(count >= 18, "{count}");
}

#[test]
fn what_a_page_shows_as_printed_is_printed() {
    let page = fs::read_to_string(repository("docs/ci.md")).unwrap();
    let block = page.split_once("```console\n$ ").unwrap().1.split_once("```").unwrap().0;
    let (line, printed) = block.split_once('\n').unwrap();
    assert_eq!(Folder::new().shell(line).text(), printed);
}

#[test]
fn the_schema_passes_every_example_and_refuses_mistakes() {
    let (folder, page) = (playground(), fs::read_to_string(repository("docs/scenes.md")).unwrap());
    let examples = page.split("```toml\n").skip(1).filter_map(|block| block.split("```").next());
    for (number, text) in examples.filter(|text| !text.contains("[[case]]")).enumerate() {
        folder.write(&format!("fixtures/example-{number}.toml"), text);
    }
    let mistakes = [
        "[[object]]\nradius = 1",
        "[[object]]\nshape = 'ball'",
        "[[object]]\ntranslate = 1",
        "[render]\nshadow = true",
    ];
    mistakes.iter().enumerate().for_each(|(number, text)| folder.write(&format!("bad-{number}.toml"), text));
    let script = repository("tests/interop/validate.py");
    let line =
        format!("facetry schema -o schema.json; python3 '{}' schema.json fixtures/*.toml bad-*.toml", script.display());
    assert_eq!(folder.shell(&line).exits(0).text(), "bad-0.toml\nbad-1.toml\nbad-2.toml\nbad-3.toml\n");
}

#[test]
fn the_examples_of_the_help_run() {
    let folder = playground();
    for command in ["render", "convert", "info", "diff", "test", "sheet", "man", "completions", ""] {
        let help = folder.run(&format!("{command} -h")).text();
        let examples = help.split_once("Examples:\n").unwrap().1.lines().take_while(|line| !line.is_empty());
        folder.shell("mkdir -p .local/share/bash-completion/completions").exits(0);
        examples.for_each(|line| run(&folder, &line.replace("man -l -", "grep -q '^.TH'")));
    }
}
