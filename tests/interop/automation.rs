//! The recipes of the CI guide, run as they stand there, and the promise that makes them work.

use std::path::Path;

use crate::folder::{Ended, Folder};
use crate::repository;

/// The block of code in the CI guide that holds a text.
fn recipe(holding: &str) -> String {
    let guide = std::fs::read_to_string(repository("docs/ci.md")).unwrap();
    let mut blocks = guide.split("```").skip(1).step_by(2).filter_map(|block| Some(block.split_once('\n')?.1));
    blocks.find(|block| block.contains(holding)).unwrap().to_owned()
}

#[test]
fn git_shows_what_a_commit_changed() {
    let folder = Folder::new();
    let commit = "git add . && git -c user.name=test -c user.email=test@example.com commit -qm change";
    folder.shell(&format!("git init -q\n{}", recipe("textconv"))).exits(0);
    folder.shell(&format!("facetry convert box:1,2,3 -o 'my part.stl'\n{commit}")).exits(0);
    folder.shell(&format!("facetry convert box:1,2,4 -o 'my part.stl' -o new.glb\n{commit}")).exits(0);

    let text = folder.shell("git diff HEAD~ HEAD -- 'my part.stl'").exits(0).text();
    let changed = |sign: char| {
        text.lines().filter_map(|line| line.strip_prefix(sign)?.split(' ').next()).skip(1).collect::<Vec<_>>()
    };
    assert_eq!([changed('-'), changed('+')], [["size", "bounds", "area", "volume"]; 2], "{text}");
    assert!(text.contains("-volume     6 mm³") && text.contains("+volume     8 mm³"));

    folder.shell("git difftool -y -t facetry HEAD~ HEAD").exits(0).says("distance  1 mm").says("different: added");
    assert_eq!(image::image_dimensions(folder.path("my part.stl.diff.png")).unwrap(), (1280, 960));
}

#[test]
fn shards_under_gnu_parallel_equal_a_single_run() {
    let folder = Folder::with_fixtures();
    (1..=10)
        .for_each(|size| _ = folder.run(&format!("convert cone:r=1,h={size} -o parts/my␣cones/{size}.stl")).exits(0));
    folder.run("convert parts -o single/{dir}/{stem}.glb --report single.jsonl").exits(0);
    folder.shell(&recipe("parallel ")).exits(0);
    assert_eq!(folder.names("out").len(), 12);
    assert!(folder.files("out") == folder.files("single"));
    folder.shell("sort single.jsonl > a; cat reports/*.jsonl | sort > b; cmp a b").exits(0);
}

#[test]
fn the_workflows_pass_actionlint() {
    let folder = Folder::new();
    for holding in ["facetry test", "matrix:"] {
        let guide = std::fs::read_to_string(repository("docs/ci.md")).unwrap();
        let mut workflows = guide.split("```yaml\n").skip(1).filter_map(|rest| rest.split("```").next());
        folder.write("workflow.yml", workflows.find(|workflow| workflow.contains(holding)).unwrap());
        folder.shell("actionlint workflow.yml").exits(0);
    }
    folder.write("release.yml", include_str!("../../.github/workflows/release.yml"));
    folder.shell("actionlint release.yml").exits(0);
}

/// Slurm gives each task these two variables and runs the script as it is.
#[test]
fn the_tasks_of_a_slurm_array_equal_a_single_run() {
    let folder = Folder::with_fixtures();
    folder.run("convert parts -o single/{dir}/{stem}.glb").exits(0);
    folder.write("array.sh", recipe("#SBATCH"));
    folder
        .shell("for task in $(seq 16); do SLURM_ARRAY_TASK_ID=$task SLURM_CPUS_PER_TASK=2 sh array.sh; done")
        .exits(0);
    assert!(folder.names("out").len() >= 2 && folder.files("out") == folder.files("single"));
}

#[test]
fn the_report_swipes_in_a_browser() {
    let folder = Folder::new();
    let suite = |color: &str| {
        let case = "name = '<script>document.body.remove()</script>'\ninput = 'box:1,1,1'\ngolden = 'a.png'";
        folder
            .write("facetry.toml", format!("[[case]]\n{case}\nsize = '200x150'\nshading = 'unlit'\ncolor = '{color}'"));
    };
    suite("#00ff00");
    folder.run("test --update").exits(0);
    suite("#ff00ff");
    folder.run("test --html report.html").exits(1);

    let is_root = folder.shell("id -u").text().trim() == "0";
    let seen = |position: u32| {
        let slide = format!(
            "const it = document.querySelector('input'); it.value = {position}; it.dispatchEvent(new Event('input'))"
        );
        folder.write("page/index.html", format!("{}<script>{slide}</script>", folder.text("report.html")));
        let flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
                     --disable-component-update --disable-sync --user-data-dir=profile --screenshot=page.png";
        let mut browser = folder.command("chromium", flags);
        Ended::of(browser.args(is_root.then_some("--no-sandbox")).arg(folder.path("page/index.html")), b"").exits(0);
        let page = image::open(folder.path("page.png")).unwrap().into_rgb8();
        [[0, 255, 0], [255, 0, 255]].map(|color| page.pixels().filter(|pixel| pixel.0 == color).count() > 1000)
    };
    assert_eq!([100, 50, 0].map(seen), [[true, false], [true, true], [false, true]]);
}

#[test]
fn aarch64_writes_the_same_bytes() {
    let binary = std::env::var("FACETRY_AARCH64").expect("`make interop` builds the binary and names it here");
    let (here, there) = (Folder::with_fixtures(), Folder::with_fixtures());
    let emulate = |arguments: &str| {
        let mut qemu = there.command("qemu-aarch64", "-L /usr/aarch64-linux-gnu");
        qemu.arg(Path::new(&binary)).args(arguments.split(' '));
        qemu
    };
    for folder in [&here, &there] {
        folder.shell(&format!("cp '{}'/*.toml '{0}/map.png' .", repository("fixtures").display())).exits(0);
    }
    let outputs = "-o {stem}.stl -o {stem}.obj -o {stem}.ply -o {stem}.glb -o {stem}.3mf";
    for arguments in [
        &format!("convert parts torus:r=2,tube=1,sweep=250 {outputs} --report report.jsonl"),
        "convert parts/bracket.step -o baked.glb --bake-normals 128 --tolerance 1",
        "render parts -o {stem}.png -o {stem}.jpg -o {stem}.svg --size 400x300",
        "render parts/assembly.step -o lit.png --size 300x200 --texture marble --ground --ao --projection perspective",
        "render bracket.obj -o turn.gif --turntable 3 --size 120x90 --normals face,averaged",
        "convert plant.toml globe.toml -o {stem}.obj",
        "render flange.toml -D bolts=5,7 -o flange-{bolts}.png --size 200x150",
        "render parts/assembly.step -o rays.png --size 64x48 --engine raytrace --material glass --ground",
        "render parts/assembly.step -o paths.png --size 64x48 --engine pathtrace --samples 4 --texture marble",
        "render parts/bracket.step -o sky.png --size 48x36 --engine pathtrace --samples 4 --material steel --environment clouds",
        "render parts/bracket.step -o patches.png --size 64x48 --engine radiosity --patches 1000 --samples 8",
        "convert parts/bracket.step -o lit.ply --engine radiosity --patches 1000 --samples 8 --tolerance 1",
        "diff bracket.stl parts/assembly.step -o change.png --size 300x200 --json",
    ] {
        let (native, emulated) = (here.run(arguments), Ended::of(&mut emulate(arguments), b""));
        assert!(native.status.is_some_and(|status| status < 2), "{arguments}: {}", native.stderr);
        assert_eq!((emulated.status, emulated.text()), (native.status, native.text()), "{}", emulated.stderr);
    }
    assert_eq!(here.names(""), there.names(""));
    let differing: Vec<String> =
        here.names("").into_iter().filter(|name| here.read(name) != there.read(name)).collect();
    assert_eq!(differing, [""; 0]);
    Ended::of(emulate("test --failures failures").arg(repository("tests/goldens/facetry.toml")), b"").exits(0);
}
