//! A scene as the input of each command.

use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::time::{Duration, SystemTime};

use crate::folder::{FACETRY, Folder};
use crate::{BALL, CUBE, repository};

const OUTER: &str = "params = { r = 1 }\n[[object]]\nfile = 'lib/inner.toml'\nscale = 'r'\n";
const INNER: &str = "[[object]]\nfile = 'part.stl'\ntexture = 'map.png'\n";

/// `outer.toml` and the three files that it reads.
fn nested() -> Folder {
    let folder = Folder::with(&[("outer.toml", OUTER), ("lib/inner.toml", INNER)]);
    folder.write("lib/map.png", repository("fixtures/map.png"));
    folder.run("convert box:1,2,3 -o lib/part.stl").exits(0);
    folder
}

#[test]
fn a_shape_in_a_scene_is_the_shape() {
    let folder = Folder::with(&[("ball.toml", BALL)]);
    let stl = |input: &str| {
        folder
            .pipe(
                &format!("convert {input} -o - --format stl"),
                if input.starts_with('-') { BALL.as_bytes() } else { b"" },
            )
            .exits(0)
            .stdout
    };
    assert!(stl("ball.toml -D r=2") == stl("sphere:r=2") && stl("- --input-format toml -D r=2") == stl("sphere:r=2"));
    folder.run("diff ball.toml sphere:r=2 -D r=2").exits(0);
    folder.pipe("diff - sphere:r=2 --input-format toml", BALL.as_bytes()).exits(1).says("distance  1");
    assert_eq!(
        folder.pipe("info - --input-format toml -D r=1,2 --json", BALL.as_bytes()).exits(0).text().lines().count(),
        2
    );
}

#[test]
fn a_sheet_has_a_cell_for_each_set_of_values() {
    let folder =
        Folder::with(&[("a.toml", &format!("{BALL}color = ['r', 0, 0]\n[render]\nshading = 'unlit'\nsize = '9x9'"))]);
    folder.run("sheet a.toml -D r=0.2,1 --size 100x100 -o a.png").exits(0);
    let sheet = image::load_from_memory(&folder.read("a.png")).unwrap().into_rgb8();
    assert_eq!([62, 174].map(|x| sheet.get_pixel(x, 62).0), [[51, 0, 0], [255, 0, 0]]);
}

#[test]
fn a_suite_takes_params_and_cameras() {
    let suite = "[defaults]\nsize = '96x72'\nparams = { r = 2 }\n\
        [[case]]\ninput = '*.toml'\ngolden = 'g/{stem}-{camera}-{r}.png'\nparams = { r = [3, 4] }\n\
        [[case]]\ninput = 'ball.toml'\nbounds = [[-2, -2, -2], [2, 2, 2]]\ncamera = 'b'\ngolden = 'g/b.png'\n\
        [[case]]\ninput = 'box:1,1,1'\nvolume = 1";
    let scene = format!("{BALL}[cameras.a]\nview = 'top'\n[cameras.b]\ncolor = 'red'");
    let folder = Folder::with(&[("in/facetry.toml", suite), ("in/ball.toml", &scene)]);
    folder.run("test in/facetry.toml --update").exits(0);
    assert_eq!(folder.names("in/g"), ["b.png", "ball-a-3.png", "ball-a-4.png", "ball-b-3.png", "ball-b-4.png"]);
    folder.run("test in/facetry.toml").exits(0).says("6 cases");
    folder.write("b.png", folder.picture("sphere:r=2 --color red"));
    folder.run("diff b.png in/g/b.png").exits(0);
    folder.write("in/ball.toml", scene.replace("red", "blue"));
    folder.run("test in/facetry.toml").exits(1).says("3 failed");
    folder.write("in/ball.toml", scene.replace("color", "colour"));
    folder.run("test in/facetry.toml").exits(2).says("did you mean `color`?");
    folder.run("info in/facetry.toml").exits(2).says("`facetry test` runs it");
}

#[test]
fn scenes_join_batches_but_are_not_searched_for() {
    let folder = Folder::with(&[("in/a.toml", CUBE), ("in/bad.toml", "[[object"), ("in/ball.toml", BALL)]);
    folder.run("convert box:1,1,1 -o in/part.stl").exits(0);
    folder.run("convert in -o found/{stem}.obj").exits(0);
    assert_eq!(folder.names("found"), ["part.obj"]);
    folder
        .run("convert in/a.toml in/bad.toml in/ball.toml in/part.stl -o named/{stem}.stl")
        .exits(2)
        .says("3 done, 1 failed");
    assert_eq!(folder.names("named"), ["a.stl", "ball.stl", "part.stl"]);
}

#[test]
fn no_output_replaces_a_file_that_a_scene_names() {
    let folder = nested();
    folder.write("facetry.toml", "[[case]]\ninput = 'outer.toml'\ngolden = 'lib/map.png'");
    let before = folder.files(".");
    for arguments in [
        "convert outer.toml -o lib/../lib/part.stl",
        "convert outer.toml -o lib/{part}.stl",
        "convert outer.toml -o lib/inner.toml --format stl",
        "convert outer.toml -o a.stl --report lib/inner.toml",
        "render outer.toml -o lib/map.png",
        "sheet outer.toml -o lib/map.png",
        "diff outer.toml box:1,1,1 -o lib/map.png",
        "test --update",
    ] {
        folder.run(arguments).exits(2).says("an input");
        assert!(folder.files(".") == before, "{arguments}");
    }
    // Nor does another input's output.
    folder.write("part.toml", CUBE);
    folder.run("convert part.toml outer.toml -o lib/{stem}.stl").exits(2).says("an input");
    assert_eq!(folder.read("lib/part.stl"), before["lib/part.stl"]);
}

#[test]
fn an_output_is_stale_after_any_file_or_value_changes() {
    let folder = nested();
    let stamp = |name: &str, age: u64| {
        let file = std::fs::File::options().write(true).open(folder.path(name)).unwrap();
        file.set_modified(SystemTime::now() - Duration::from_secs(age)).unwrap();
    };
    let skips = |more: &str| {
        folder.run(&format!("convert outer.toml --skip-up-to-date --report run.jsonl {more}")).exits(0);
        folder.text("run.jsonl").matches("\"skipped\":true").count()
    };
    let files = ["outer.toml", "lib/inner.toml", "lib/part.stl", "lib/map.png"];
    assert_eq!(skips("-o a.stl"), 0);
    for changed in files {
        files.iter().for_each(|name| stamp(name, 100));
        stamp("a.stl", 50);
        assert_eq!(skips("-o a.stl"), 1);
        stamp(changed, 10);
        assert_eq!(skips("-o a.stl"), 0, "{changed}");
    }
    assert_eq!([skips("-o a.stl"), skips("-o a.stl -D r=2")], [1, 0]);
    assert_eq!([skips("-o {r}.stl -D r=1,2"), skips("-o {r}.stl -D r=1..3")], [0, 2]);
}

#[test]
fn watch_runs_again_after_each_save_and_outlives_an_error() {
    struct Running(std::process::Child);

    impl Drop for Running {
        fn drop(&mut self) {
            let _ = self.0.kill().and_then(|()| self.0.wait());
        }
    }

    let folder = nested();
    let mut command = folder.command(FACETRY, "render outer.toml --watch --size 96x72 -o a.png");
    let mut running = Running(command.stderr(Stdio::piped()).spawn().unwrap());
    let (sender, lines) = std::sync::mpsc::channel();
    let stderr = BufReader::new(running.0.stderr.take().unwrap());
    std::thread::spawn(move || stderr.lines().map_while(Result::ok).try_for_each(|line| sender.send(line)));
    let wait_for = |done: &dyn Fn(&str) -> bool| while !done(&lines.recv_timeout(Duration::from_secs(60)).unwrap()) {};
    let wait_for_picture = || {
        let expected = folder.picture("outer.toml");
        wait_for(&|line| line.starts_with("watching") && folder.read("a.png") == expected);
        expected
    };

    let first = wait_for_picture();
    folder.write("lib/inner.toml", format!("{INNER}scael = 2"));
    wait_for(&|line| line.contains("did you mean `scale`?"));
    assert!(folder.read("a.png") == first);
    folder.write("lib/inner.toml", format!("{INNER}scale = [3, 1, 1]"));
    let second = wait_for_picture();
    folder.run("convert cone:r=1,h=2 -o lib/part.stl").exits(0);
    assert!(first != second && second != wait_for_picture());

    folder.pipe("info - --input-format toml --watch", CUBE.as_bytes()).exits(2).says("standard input");
}
