use std::time::{Duration, SystemTime};

use facetry::formats::Format;
use serde_json::Value;

use crate::folder::{FACETRY, Folder};
use crate::models::{encoded, shape};

/// Boxes of the volumes 1, 2 and so on, in the order of the names.
fn boxes(names: &[&str]) -> Folder {
    let folder = Folder::new();
    for (index, name) in names.iter().enumerate() {
        let model = shape(&format!("box:1,1,{}", index + 1));
        folder.write(name, encoded(model, Format::of_path(name.as_ref()).unwrap()));
    }
    folder
}

fn records(folder: &Folder, name: &str) -> Vec<Value> {
    folder.text(name).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn a_bad_file_stops_nothing_and_the_report_keeps_the_order() {
    let folder = boxes(&["in/a.STL", "in/sub dir/deep/歯車 v1.2.obj", "in/z.ply"]);
    folder.write("in/m.stl", "solid\nfacet");
    folder.write("in/notes.txt", "no model");
    folder.write("in/facetry.toml", "");
    let ended = folder.run("convert in -o out/{dir}/{stem}.stl --report run.jsonl --jobs 4").exits(2);
    ended.says("m.stl: line 2").says("4 inputs").says("3 done, 1 failed");
    assert_eq!(folder.names("out"), ["a.stl", "sub dir/deep/歯車 v1.2.stl", "z.stl"]);
    let records = records(&folder, "run.jsonl");
    let volumes: Vec<_> = records.iter().map(|record| record["volume"].as_f64()).collect();
    assert_eq!(volumes, [Some(1.0), None, Some(2.0), Some(3.0)]);
    assert!(records[0]["ok"] == true && records[0]["error"].is_null());
    assert!(records[1]["ok"] == false && records[1]["error"].as_str().unwrap().contains("line 2"));
}

#[test]
fn clashes_are_found_before_anything_is_written() {
    let folder = boxes(&["in/a.stl", "in/x/b.stl", "in/y/b.obj"]);
    folder.run("convert in -o out/{stem}.ply").exits(2).says("would both write");
    folder.run("convert in -o out.ply").exits(2).says("template");
    folder.run("convert in -o in/{dir}/{stem}.stl").exits(2).says("may not replace an input");
    folder.run("info in --report in/a.stl").exits(2).says("may not replace an input");
    assert_eq!(folder.names("").len(), 3);
}

#[test]
fn an_empty_dir_keeps_the_path_relative() {
    let folder = boxes(&["in/a.stl", "in/x/b.stl"]);
    folder.run("convert in -o {dir}/{stem}.ply").exits(0);
    assert_eq!(folder.names(""), ["a.ply", "in/a.stl", "in/x/b.stl", "x/b.ply"]);
}

#[test]
fn a_rerun_does_not_take_its_own_outputs() {
    for template in ["in/{dir}/{stem}.stl", "in/out/{dir}/{stem}.stl", "in/{stem}-{part}.stl"] {
        let folder = boxes(&["in/a.obj", "in/x/b.obj"]);
        for _ in 0..2 {
            folder.run(&format!("convert in -o {template}")).exits(0).says("2 inputs");
            assert_eq!(folder.names("in").len(), 4, "{template}");
        }
    }
}

#[test]
fn shards_are_disjoint_complete_and_stable() {
    let names: Vec<String> = (0..40).map(|number| format!("in/part{number}.stl")).collect();
    let folder = boxes(&names.iter().map(String::as_str).collect::<Vec<_>>());
    let share = |shard: usize| {
        folder.run(&format!("info in --shard {shard}/3 --report r.jsonl")).exits(0);
        records(&folder, "r.jsonl")
            .iter()
            .map(|record| record["input"].as_str().unwrap().replace('\\', "/"))
            .collect::<Vec<_>>()
    };
    let shares = [1, 2, 3].map(share);
    assert!(shares.iter().all(|share| (8..=20).contains(&share.len())), "{shares:?}");
    let (mut all, mut expected) = (shares.concat(), names.clone());
    all.sort();
    expected.sort();
    assert_eq!(all, expected);
    std::fs::remove_file(folder.path(&shares[0][0])).unwrap();
    assert_eq!(share(2), shares[1]);
    folder.run("info in --shard 0/3").exits(2).says("I from 1");
}

#[test]
fn inputs_come_from_a_list() {
    let folder = boxes(&["a b.stl", "c.stl"]);
    for list in ["c.stl\r\n\r\na b.stl\r\n", "c.stl\0a b.stl\0"] {
        let lines = folder.pipe("info --json --inputs-from -", list.as_bytes()).exits(0).text();
        let volumes: Vec<Value> =
            lines.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()["volume"].clone()).collect();
        assert_eq!(volumes, [2.0, 1.0]);
    }
}

#[test]
fn only_stale_outputs_are_made_again() {
    let folder = boxes(&["in/a.stl", "in/b.stl", "in/c.stl"]);
    let age = |name: &str, seconds| {
        let file = std::fs::File::options().write(true).open(folder.path(name)).unwrap();
        file.set_modified(SystemTime::now() - Duration::from_secs(seconds)).unwrap();
    };
    folder.write("out/a.obj", "fresh");
    folder.write("out/b.obj", "stale");
    [("in/a.stl", 100), ("in/b.stl", 100), ("out/b.obj", 200)]
        .into_iter()
        .for_each(|(name, seconds)| age(name, seconds));
    folder.run("convert in -o out/{stem}.obj --skip-up-to-date").exits(0).says("2 done, 1 up to date");
    assert_eq!(folder.text("out/a.obj"), "fresh");
    assert_eq!(folder.info("out/b.obj")["volume"], 2.0);
}

#[test]
fn after_a_kill_no_output_is_partial_and_a_rerun_finishes() {
    let folder = Folder::new();
    let ball = encoded(shape("sphere:r=1"), Format::Stl);
    (0..60).for_each(|number| folder.write(&format!("in/{number:02}.stl"), &ball));
    let arguments = "convert in -o out/{stem}.stl --ascii --skip-up-to-date";
    let mut child = folder.command(FACETRY, arguments).stderr(std::process::Stdio::null()).spawn().unwrap();
    while !folder.path("out/03.stl").exists() && child.try_wait().unwrap().is_none() {
        std::thread::yield_now();
    }
    child.kill().unwrap();
    child.wait().unwrap();
    let whole = || folder.files("out").into_iter().filter(|(name, _)| name.ends_with(".stl"));
    assert!(whole().all(|(name, bytes)| bytes.ends_with(format!("endsolid {}\n", &name[..2]).as_bytes())));
    folder.run(arguments).exits(0);
    assert_eq!(whole().count(), 60);
}

#[test]
fn a_contact_sheet_has_a_cell_for_each_input() {
    let folder = boxes(&["in/a.stl", "in/c.obj", "in/x/d.ply"]);
    folder.write("in/b.stl", "broken");
    folder.run("sheet in -o sheet.png --size 100x80 --color red --shading unlit").exits(2).says("3 done, 1 failed");
    let sheet = image::open(folder.path("sheet.png")).unwrap().into_rgb8();
    assert_eq!(sheet.dimensions(), (236, 256));
    let centres = [(62, 58), (174, 58), (62, 180), (174, 180)].map(|(x, y)| sheet.get_pixel(x - 4, y).0);
    assert_eq!(centres, [[255, 0, 0], [255; 3], [255, 0, 0], [255, 0, 0]]);
}
