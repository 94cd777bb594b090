//! Each limit of scenes, just past its value, and files that multiply.

use crate::folder::Folder;

const CUBE: &str = "[[object]]\nshape = 'box'\nsize = 1\n";

#[track_caller]
fn assert_refused(folder: &Folder, text: &str, options: &str, words: &str) {
    folder.write("a.toml", text);
    folder.run_capped(&format!("render a.toml --size 8x8 -o out/{{camera}}.png {options}")).exits(2).says(words);
    assert_eq!(folder.names("out"), [""; 0]);
}

fn numbered(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|number| line(number) + "\n").collect()
}

#[test]
fn one_file() {
    let extrusion = "[[object]]\nshape = 'extrude'\nh = 1\nprofile = { circle = 1e6 }\n";
    let holes = |count: usize| format!("holes = [{{ circle = 1, at = [1e5, 0], pattern = {{ count = {count} }} }}]\n");
    let zigzag = numbered(27, |index| format!("[{}, {}, 0],", index * 100, index % 2 * 100));
    let cases = [
        (format!("{CUBE}pattern = {{ count = 1000001 }}"), "limit of 1000000"),
        (format!("{CUBE}pattern = [{{ count = 1000000 }}, {{ count = 5 }}]\n{CUBE}"), "5000000 placed"),
        (format!("{CUBE}pattern = [{}]", "{ count = 1e6 },".repeat(40)), "5000000 placed"),
        (format!("{CUBE}translate = [1.1e15, 0, 0]"), "limit of 1e15"),
        (format!("{CUBE}pattern = {{ count = 3, step = [1e15, 0, 0] }}"), "limit of 1e15 mm"),
        (format!("{CUBE}scale = 0.9e-12"), "limit of 1e-12"),
        ("[[object]]\nshape = 'sphere'\nr = 1.1e12".into(), "from 1e-12 to 1e12"),
        (format!("{CUBE}scale = '{}1{}'", "(".repeat(100), ")".repeat(100)), "limit of 100"),
        (format!("{CUBE}scale = '{}1'", "-".repeat(9000)), "limit of 100"),
        (format!("{CUBE}scale = '{}1'", "1+".repeat(5000)), "limit of 10000 bytes"),
        (format!("[params]\n{}{CUBE}", numbered(1001, |index| format!("p{index} = 1"))), "limit of 1000 parameters"),
        (format!("[params]\nn = '0..10000'\n{CUBE}"), "limit of 10000 sets"),
        (format!("[params]\nn = '0..1e300:1e-300'\n{CUBE}"), "limit of 10000 sets"),
        (format!("[params]\n{}{CUBE}", numbered(70, |index| format!("p{index} = [1, 2]"))), "limit of 10000 sets"),
        (format!("{CUBE}{}", numbered(1001, |index| format!("[cameras.c{index}]"))), "limit of 1000 cameras"),
        (
            format!("{CUBE}{}", numbered(65, |index| format!("[lights.l{index}]\nkind = 'ambient'"))),
            "limit of 64 lights",
        ),
        (
            numbered(51, |level| format!("[[object{}]]", ".object".repeat(level))) + "shape = 'box'\nsize = 1",
            "limit of 50",
        ),
        (
            format!("{}1{}", format!("{}a = {{ ", "object.".repeat(70)).repeat(70) + "a = ", " }".repeat(70)),
            "limit of 50",
        ),
        (format!("a = {}", "[".repeat(100_000)), "line 1"),
        (format!("{extrusion}{}", holes(20_000)), "limit of 20000 segments"),
        (
            format!(
                "[profiles]\np = {{ circle = 1, sides = 20000 }}\n{}",
                numbered(100, |index| format!("p{index} = 'p'"))
            ),
            "limit of 2000000 segments",
        ),
        (
            format!("[[object]]\nshape = 'pipe'\nprofile = {{ circle = 1, sides = 19608 }}\npath = [{zigzag}]"),
            "limit of 1000000 faces",
        ),
    ];
    let folder = Folder::new();
    cases.iter().for_each(|(text, words)| assert_refused(&folder, text, "", words));

    let cameras = numbered(101, |index| format!("[cameras.c{index}]"));
    folder.write("a.toml", format!("[params]\nn = '1..100'\n{CUBE}{cameras}"));
    folder.run_capped("render a.toml -o out/{camera}-{n}.png").exits(2).says("limit of 10000");
    std::fs::File::create(folder.path("large.toml")).unwrap().set_len((256 << 20) + 1).unwrap();
    assert_refused(&folder, "[[object]]\nfile = 'large.toml'", "", "limit of 256 MiB");
    assert_refused(&folder, &format!("{CUBE}texture = 'large.toml'"), "", "limit of 256 MiB");
}

#[test]
fn files_that_include_one_another() {
    // Each level includes the next twice, with some values.
    let tower = |levels: usize, values: [&str; 2], last: &str| {
        let folder = Folder::new();
        for level in 0..levels {
            let include = |value| format!("[[object]]\nfile = '{}.toml'\nparams.n = '{value}'\n", level + 1);
            folder.write(&format!("{level}.toml"), format!("params.n = 1\n{}", values.map(include).concat()));
        }
        folder.write(&format!("{levels}.toml"), format!("params.n = 1\n{last}"));
        folder
    };
    let (top, distinct) = ("[[object]]\nfile = '0.toml'", ["2 * n", "2 * n + 1"]);
    assert_refused(&tower(45, ["n", "n"], CUBE), top, "", "5000000 placed");
    assert_refused(&tower(50, ["n", "n"], ""), top, "", "limit of 50");
    assert_refused(&tower(45, distinct, ""), top, "", "limit of 20000 scenes");
    assert_refused(&tower(9, distinct, &format!("#{}", " ".repeat(1 << 19))), top, "", "256 MiB");
}
