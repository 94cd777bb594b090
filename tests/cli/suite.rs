use facetry::formats::Format;

use crate::folder::{Ended, FACETRY, Folder};
use crate::models::{encoded, shape};

const SUITE: &str = r#"
[defaults]
size = "96x72"

[[case]]
input = "parts/**/*.stl"
golden = "golden/{dir}/{stem}-{view}.png"
views = ["iso", "front"]

[[case]]
name = "<ball> & \"chain\""
input = "sphere:r=1"
golden = "golden/ball.png"
background = "transparent"
normals = "face"
texture = 11
uv_repeat = [2, 1]
"#;

fn put(folder: &Folder, name: &str, text: &str) {
    folder.write(&format!("suite/parts/{name}.stl"), encoded(shape(text), Format::Stl));
}

/// A suite whose goldens are up to date. It lies below the working folder.
fn updated() -> Folder {
    let folder = Folder::new();
    folder.write("suite/facetry.toml", SUITE);
    put(&folder, "block", "box:1,2,3");
    put(&folder, "more/rod", "cylinder:r=1,h=4");
    folder.run("test suite/facetry.toml").exits(1).says("is missing; --update writes it").says("5 cases: 5 failed");
    assert!(folder.names("").iter().all(|name| !name.ends_with(".png")));
    folder.run("test suite/facetry.toml --update").exits(0).says("5 updated");
    folder
}

#[test]
fn goldens_are_the_pictures_of_render() {
    let folder = updated();
    let names = ["ball.png", "block-front.png", "block-iso.png", "more/rod-front.png", "more/rod-iso.png"];
    assert_eq!(folder.names("suite/golden"), names);
    folder.run("test suite/facetry.toml").exits(0).says("5 passed");
    let options = "--size 96x72 --background transparent --normals face --texture floor --uv-repeat 2,1";
    folder.run(&format!("render sphere:r=1 -o ball.png {options}")).exits(0);
    folder.run("diff ball.png suite/golden/ball.png").exits(0);
}

#[test]
fn a_failure_leaves_a_picture_until_it_is_mended() {
    let folder = updated();
    let before = folder.files("suite/golden");
    put(&folder, "block", "cone:r=1,h=3");
    folder.run("test suite/facetry.toml").exits(1).says("pixels changed").says("2 failed, 3 passed");
    folder.run("test suite/facetry.toml --filter rod --filter *ball*").exits(0).says("3 passed");
    folder.run("test suite/facetry.toml --filter nothing").exits(2).says("no case");
    assert_eq!(folder.files("suite/golden"), before);
    assert_eq!(folder.names("suite/facetry-failures"), ["golden_block-front.png", "golden_block-iso.png"]);
    let shown = image::open(folder.path("suite/facetry-failures/golden_block-iso.png")).unwrap().into_rgb8();
    let golden = image::open(folder.path("suite/golden/block-iso.png")).unwrap().into_rgb8();
    assert!(shown.width() > 3 * 96 && image::imageops::crop_imm(&shown, 12, 12, 96, 72).to_image() == golden);
    put(&folder, "block", "box:1,2,3");
    folder.run("test suite/facetry.toml").exits(0);
    assert!(!folder.path("suite/facetry-failures").exists());
}

#[test]
fn a_change_of_size_alone_fails() {
    let folder = updated();
    put(&folder, "block", "box:2,4,6");
    let ended = folder
        .run("test suite/facetry.toml")
        .exits(1)
        .says("the bounds are (0, 0, 0) to (2, 4, 6), not (0, 0, 0) to (1, 2, 3)");
    assert!(!ended.text().contains("pixels"));
}

#[test]
fn update_touches_only_what_changed_and_lists_the_unused() {
    let folder = updated();
    let modified = |name: &str| folder.path("suite/golden").join(name).metadata().unwrap().modified().unwrap();
    let before = modified("ball.png");
    put(&folder, "block", "box:1,2,4");
    std::fs::remove_file(folder.path("suite/parts/more/rod.stl")).unwrap();
    let ended = folder.run("test suite/facetry.toml --update").exits(0).says("2 updated, 1 passed");
    let unused: Vec<_> =
        ended.text().lines().filter(|line| line.starts_with("unused")).map(|line| line.replace('\\', "/")).collect();
    assert_eq!(unused, ["unused   suite/golden/more/rod-front.png", "unused   suite/golden/more/rod-iso.png"]);
    assert_eq!(modified("ball.png"), before);
    assert_eq!(folder.names("suite/golden").len(), 5);
}

#[test]
fn a_case_may_have_a_tolerance_and_assertions() {
    let folder = Folder::new();
    let run = |keys: &str, arguments: &str| {
        folder.write("facetry.toml", format!("\u{feff}[[case]]\r\ninput = 'box:1,2,3'\r\nsize = '64x48'\r\n{keys}"));
        folder.run(&format!("test {arguments}"))
    };
    run("golden = 'a.png'\ncolor = '#808080'", "--update").exits(0);
    run("golden = 'a.png'\ncolor = '#828282'", "").exits(1);
    run("golden = 'a.png'\ncolor = '#828282'\nthreshold = 0.05", "").exits(0);
    run("closed = true\nvolume = 6\nbounds = [[0, 0, 0], [1, 2, 3]]", "").exits(0);
    run("volume = 6.1", "").exits(1).says("the volume is 6 mm³, not 6.1");
    run("volume = 6.1\nvolume-tolerance = 0.2", "").exits(0);
    run("bounds = [[-1, 0, 0], [1, 2, 3]]", "").exits(1).says("the bounds are");
    run("closed = false", "").exits(1).says("it is closed");
    run("golden = 'a.png'\nveiw = 'top'", "").exits(2).says("line 5: unknown key `veiw`; did you mean `view`?");
    run("golden = 'a.png'\nview = 'up'", "").exits(2).says("line 5: invalid value 'up'");
    run("golden = 'a.png'", "--failures .").exits(2).says("written twice");
    run("", "").exits(2).says("line 1: the case needs a `golden`");
    run("golden = 'a.png'\ntexture = 'a.png'", "--update").exits(2).says("it is an input");
}

#[test]
fn reports_keep_names_as_text_and_put_failures_first() {
    let folder = updated();
    folder.write("suite/facetry.toml", SUITE.replace("\"face\"", "\"analytic\""));
    folder.write("suite/parts/more/rod.stl", "broken");
    folder.run("test suite/facetry.toml --junit r.xml --html r.html").exits(2).says("2 errors, 1 failed, 2 passed");

    let (xml, mut names, mut elements) = (folder.text("r.xml"), Vec::new(), Vec::new());
    let mut reader = quick_xml::Reader::from_str(&xml);
    loop {
        match reader.read_event().unwrap() {
            quick_xml::events::Event::Eof => break,
            quick_xml::events::Event::Start(element) => {
                elements.push(element.name().0.to_owned());
                let name = element.try_get_attribute("name").unwrap();
                names.extend(name.map(|name| quick_xml::escape::unescape(&name.value).unwrap().into_owned()));
            }
            _ => {}
        }
    }
    assert_eq!(
        elements.join(" "),
        "testsuites testsuite testcase testcase testcase error testcase error testcase failure"
    );
    assert_eq!(names.last().unwrap(), "<ball> & \"chain\"");
    let html = folder.text("r.html");
    assert!(!html.contains("<ball>") && !html.contains("http"));
    assert!(html.find("class=\"failed\"").unwrap() < html.find("class=\"passed\"").unwrap());
}

#[test]
fn the_projects_own_goldens_pass() {
    let suite = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/goldens/facetry.toml");
    let folder = Folder::new();
    let mut command = folder.command(FACETRY, "test --failures");
    Ended::of(command.args([concat!(env!("CARGO_TARGET_TMPDIR"), "/golden-failures"), suite]), b"").exits(0);
}
