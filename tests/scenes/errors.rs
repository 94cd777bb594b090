//! Mistakes in a scene: each names its line, shows it, and says what was probably meant.

use crate::folder::Folder;
use crate::{BALL, CUBE, repository, try_model};

/// The last line of `text` is at fault.
#[track_caller]
fn assert_refused(text: &str, words: &str) {
    let error = try_model(text).map(drop).expect_err(text);
    let (number, line) = (text.lines().count(), text.lines().last().unwrap());
    assert!(
        error.starts_with(&format!("line {number}: ")) && error.ends_with(&format!("{number} | {line}")),
        "{error}\nin\n{text}"
    );
    assert!(error.contains(words), "no {words:?} in {error}");
}

#[test]
fn unknown_keys_parameters_and_names_suggest_the_nearest() {
    let cases = [
        ("radius = 2", "unknown key `radius`; did you mean `r`?"),
        ("tranlsate = [1, 0, 0]", "did you mean `translate`?"),
        ("position = [1, 0, 0]", "did you mean `translate`?"),
        ("lustre = 1", "the nearest is `"),
        ("uv_repeat = 2", "did you mean `uv-repeat`?"),
        ("material = { colour = 'red' }", "did you mean `color`?"),
        ("rotate = { angle = 90, axes = 'x' }", "did you mean `axis`?"),
        ("[[objects]]", "did you mean `object`?"),
        ("scale = '2 * R'", "unknown parameter `R`; did you mean `r`?"),
        ("scale = 'sqr(2)'", "unknown function `sqr`; did you mean `sqrt`?"),
        ("normals = 'average'", "did you mean `averaged`?"),
        ("material = 'stell'", "unknown material `stell`; did you mean `steel`?"),
        ("material = 'pain'\n[materials.paint]\nbase = 'rubbr'", "did you mean `rubber`?"),
        ("material = 'red'", "did you mean `color = \"red\"`?"),
        ("texture = 'flor'", "unknown texture `flor`; did you mean `floor`?"),
        ("color = 'blurple'", "not a colour"),
        ("[[object]]\nshape = 'sphear'", "did you mean `sphere`?"),
        (
            "[profiles]\nslot = { circle = 1 }\n[[object]]\nshape = 'extrude'\nh = 1\nprofile = 'slit'",
            "did you mean `slot`?",
        ),
        ("[render]\nshadow = true", "unknown key `shadow`; did you mean `shadows`?"),
        ("[cameras.a]\nengine = 'raytrase'", "did you mean `raytrace`?"),
        ("[lights.key]\nkind = 'ambient'\n[render]\nlight = 'kye'", "unknown light `kye`; did you mean `key`?"),
        ("h = 2", "`h` does not belong to this sphere; its own keys are r, sweep"),
    ];
    cases.iter().for_each(|(keys, words)| assert_refused(&format!("{BALL}{keys}"), words));
}

#[test]
fn wrong_types_and_values() {
    let cases = [
        ("translate = 3", "wrong type: integer `3`, expected a list"),
        ("translate = [1, 2]", "a list of 3 numbers, not of 2"),
        ("translate = [1, 2, true]", "wrong type: boolean"),
        ("translate = [\n1,\n2, [3]]", "wrong type: list"),
        ("sweep = { a = 1 }", "wrong type: table"),
        ("sweep = 1979-05-27", "wrong type"),
        ("name = 3", "wrong type: integer"),
        ("pattern = 3", "expected a list or a table"),
        ("pattern = { step = [1, 0, 0] }", "missing key `count`"),
        ("pattern = { count = 2.5 }", "whole number"),
        ("pattern = { count = 6, angle = 360 }", "leave it out for a full circle"),
        ("scale = '1 / (r - 1)'", "division by zero"),
        ("scale = '5 % 0'", "division by zero"),
        ("scale = 'sqrt(-r)'", "sqrt(-1.0) is not a finite number"),
        ("scale = '2 r'", "expected an operator at `r`"),
        ("scale = '(2'", "expected `)` at its end"),
        ("scale = 2 * r", "needs plain quotes"),
        ("[render]\ntexture = 'none.png'", "no file and no built-in"),
        ("scale = nan", "not a finite number"),
        ("scale = [1, 0, 1]", "flattens"),
        ("sweep = 400", "`sweep` must be from"),
        ("rotate = { axis = [0, 0, 0], angle = 1 }", "direction cannot be"),
        ("matrix = [[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 0], [5, 0, 0, 1]]", "last column"),
        ("tolerance = -1", "tolerance must be a length above 0"),
        ("material = { opacity = 2 }", "`opacity` must be from 0.0 to 1.0"),
        ("color = [255, 0, 0]", "from 0 to 1"),
        ("r = 2", "duplicate key"),
        ("[[object]]", "just one of `shape`, `file`"),
        ("[[object]]\nshape = 'torus'\nr = 1\ntube = 1", "runs into itself"),
        ("[[object]]\nfile = 'none.step'", "cannot read `none.step`"),
        ("[render]\nzoom = 2\nfov = 200", "fov must be from"),
        ("[lights.a]\nkind = 'point'\nat = [0, 0, 0]\nangle = 3", "`angle` does not belong"),
        ("[lights]\na = { kind = 'spot' }", "`at` is missing"),
    ];
    cases.iter().for_each(|(keys, words)| assert_refused(&format!("{BALL}{keys}"), words));
    assert_refused("[params]\na = 'b + 1'\nb = '2 * a'", "`b` depends on itself: a → b → a");
    assert_refused("[params]\nbolt-count = 3", "cannot name a parameter");
    assert_refused("future = true\nversion = 2", "needs a newer facetry");
    assert!(try_model(&format!("version = 1\n{CUBE}")).is_ok());
    assert!(try_model("[params]").unwrap_err().contains("places nothing"));
}

#[test]
fn profiles_that_are_open_or_cross() {
    let cases = [
        ("profile = [[0, 0], [4, 0], [4, 3]]", "open: it starts at (0, 0) and ends at (4, 3)"),
        ("profile = { polygon = [[0, 0], [4, 4], [4, 0], [0, 4]] }", "crosses or touches itself at (2, 2)"),
        ("profile = { polygon = [[0, 0], [4, 0], [4, 4], [2, 0], [0, 4]] }", "itself at (2, 0)"),
        ("profile = { polygon = [[0, 0], [4, 0], [2, 0], [2, 3]] }", "itself"),
        ("profile = { polygon = [[0, 0], [4, 0]] }", "itself"),
        ("profile = [[0, 0], [4, 0], [4, 1], { to = [0, 1], through = [2, -0.001] }, 'close']", "itself"),
        ("profile = [[0, 0], { bezier = [[8, 4], [-4, 4], [4, 0]] }, 'close']", "itself at (2, "),
        ("profile = [[0, 0], { spline = [[4, 4], [4, 0], [0, 4], [0, 0]] }]", "itself"),
        ("profile = [[0, 0], 'close']", "no size"),
        ("profile = [[0, 0], { to = [4, 0], radius = 1 }, 'close']", "at least 2"),
        ("profile = [[0, 0], { to = [4, 0], through = [1, 0] }, 'close']", "in one line"),
        ("profile = { rectangle = [4, 2], fillet = 1.1 }", "too short for its fillets"),
        ("profile = { circle = 5 }\nholes = [{ circle = 1, at = [4, 0] }]", "crosses or touches the outline at (5, "),
        ("profile = { circle = 5 }\nholes = [{ circle = 5 }]", "crosses or touches the outline"),
        ("profile = { circle = 5 }\nholes = [{ circle = 1, at = [9, 0] }]", "outside the outline"),
        ("profile = { circle = 5 }\nholes = [{ circle = 6 }]", "outside the outline"),
        ("profile = { circle = 5 }\nholes = [{ circle = 3 },\n{ circle = 1 }]", "within another hole"),
        (
            "profile = { circle = 5 }\nholes = [{ circle = 1, at = [3, 0], pattern = { count = 10 } }]",
            "two holes cross",
        ),
    ];
    cases
        .iter()
        .for_each(|(keys, words)| assert_refused(&format!("[[object]]\nshape = 'extrude'\nh = 1\n{keys}"), words));
    // Near misses, and a corner whose sides leave it in one direction, are sound.
    for keys in [
        "profile = { circle = 5 }\nholes = [{ circle = 4.9999 }]",
        "profile = [[0, 0], [4, 0], [4, 1], { to = [0, 1], through = [2, 0.001] }, 'close']",
        "profile = [[0, 0], [2, 0], { to = [0, 2], radius = -2 }, 'close']",
    ] {
        assert!(crate::meshed(&format!("[[object]]\nshape = 'extrude'\nh = 1\n{keys}"), None).summary().closed);
    }
}

#[test]
fn solids_that_would_run_into_themselves() {
    let loft =
        |keys: &str| format!("shape = 'loft'\nsections = [{{ z = 0, profile = {{ rectangle = 2 }} }},\n{{ {keys} }}]");
    let cases = [
        ("shape = 'revolve'\nprofile = { circle = 2, at = [1, 0] }".to_owned(), "crosses the axis, to x = -1"),
        ("shape = 'revolve'\nprofile = { circle = 1, at = [2, 0] }\nangle = 90".into(), "did you mean `sweep`?"),
        ("shape = 'pipe'\nr = 2\nbend = 2\npath = [[0, 0, 0], [9, 0, 0], [9, 9, 0]]".into(), "must be over 2"),
        ("shape = 'pipe'\nr = 2\npath = [[0, 0, 0], [9, 0, 0], [9, 5, 0]]".into(), "is 5 long, and its bends need 6"),
        ("shape = 'pipe'\nr = 2\npath = [[0, 0, 0], [9, 0, 0], [5, 0, 0]]".into(), "straight back"),
        ("shape = 'pipe'\nr = 2\npath = [[1, 0, 0], [1, 0, 0]]".into(), "two points"),
        (loft("z = 0, profile = { circle = 1 }"), "above the one before"),
        (loft("z = 1, profile = { circle = 1, sides = 5 }"), "has 5 segments, and an earlier one 4"),
        (loft("z = 1, profile = { rectangle = 3, rotate = 180 }"), "twists half round"),
        (loft("z = 1, profile = { rectangle = 3 }, holes = [{ circle = 1 }]"), "same number of holes"),
    ];
    cases.iter().for_each(|(keys, words)| assert_refused(&format!("[[object]]\n{keys}"), words));
}

#[test]
fn an_error_in_an_included_scene_names_each_file_on_the_way() {
    let include = |name: &str| format!("[[object]]\nfile = '{name}'\n");
    let folder =
        Folder::with(&[("self.toml", &include("./self.toml")), ("a.toml", &include("in/b.toml")), ("ball.toml", BALL)]);
    folder.run("info self.toml").exits(2).says("self.toml: line 2: the scene `./self.toml` includes itself");
    folder.write("in/b.toml", include("../a.toml"));
    folder
        .run("info a.toml")
        .exits(2)
        .says("a.toml: line 2: `in/b.toml`: line 2: the scene `../a.toml` includes itself");
    folder.write("in/b.toml", include("../ball.toml") + "params = { r = 0 }");
    folder
        .run("info a.toml")
        .exits(2)
        .says("`in/b.toml`: line 2: `../ball.toml`: line 6: `r` must be")
        .says("6 | r = 'r'\n");
    folder.write("in/b.toml", include("../ball.toml") + "params = { radius = 2 }");
    folder.run("info a.toml").exits(2).says("line 3: `../ball.toml`: unknown parameter `radius`; did you mean `r`?");
}

#[test]
fn a_file_reads_alike_however_it_was_saved() {
    let clean = String::from_utf8(repository("fixtures/flange.toml")).unwrap();
    let wide = |text: &str| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>();
    type Saving<'a> = &'a dyn Fn(&str) -> Vec<u8>;
    let forms: [Saving; 5] = [
        &|text| format!("\u{feff}{text}").into(),
        &|text| text.replace('\n', "\r\n").into(),
        &|text| text.replace('\n', "\r").into(),
        &|text| wide(&text.replace('\n', "\r\n")),
        &|text| [b"# 45\xb0 ", text.as_bytes()].concat(),
    ];
    let folder = Folder::with(&[("clean.toml", &clean)]);
    let expected = folder.run("convert clean.toml -o - --format stl").exits(0).stdout;
    for form in forms {
        folder.write("A.TOML", form(&clean));
        assert!(folder.run("convert A.TOML -o - --format stl").exits(0).stdout == expected);
        folder.write("A.TOML", form(&clean.replace("wall = 4", "wall = '4 / 0'")));
        folder.run("info A.TOML").exits(2).says("line 5: division by zero in `4 / 0`\n     5 | wall = '4 / 0'\n");
    }
}

#[test]
fn a_long_file_is_read_in_runs_with_the_same_meaning() {
    let objects =
        |range: std::ops::Range<usize>| range.map(|x| format!("{CUBE}translate = [{x}, 0, 0]\n")).collect::<String>();
    let places = |text: &str| {
        crate::model(text).instances.iter().map(|copy| copy.placement.translation.x as usize).collect::<Vec<_>>()
    };
    let decoy = format!("name = '''\n{}'''\n", objects(0..1000));
    for middle in ["", "[params]\nr = 1\n", "[object.material]\ncolor = 'red'\n", &decoy] {
        let text = format!("{}{middle}{}[mesh]\nangle = 30\n", objects(0..1000), objects(1000..2000));
        assert!(places(&text).into_iter().eq(0..2000));
    }
    for (wrong, words) in [("scale = 'x'", "unknown parameter"), ("scael = 1", "unknown key"), ("scale = ", "")] {
        let error = try_model(&format!("{}{wrong}\n{}", objects(0..1000), objects(0..1000))).unwrap_err();
        assert!(error.starts_with(&format!("line 4001: {words}")) && error.ends_with(wrong), "{error}");
    }
}
