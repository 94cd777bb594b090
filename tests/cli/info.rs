use facetry::formats::Format;
use serde_json::json;

use crate::folder::Folder;
use crate::models::{assembly, assert_near, encoded};

const TRIANGLE: &str = "v 0 0 0\nv 1 0 0\nv 0 2 3\nf 1 2 3\n";

#[test]
fn a_box_has_its_closed_form() {
    let info = Folder::new().info("box:1,2,3");
    for (key, value) in [
        ("faces", json!(6)),
        ("triangles", json!(12)),
        ("instances", json!(1)),
        ("bounds", json!([[0.0, 0.0, 0.0], [1.0, 2.0, 3.0]])),
        ("area", json!(22.0)),
        ("volume", json!(6.0)),
        ("closed", json!(true)),
        ("open_edges", json!(0)),
    ] {
        assert_eq!(info[key], value, "{key}");
    }
    assert_near(info["tolerance"].as_f64().unwrap(), 14f64.sqrt() / 2000.0, 1e-12);
    assert_near(info["deviation"].as_f64().unwrap(), 0.0, 1e-12);
}

#[test]
fn an_open_mesh_fails_the_check() {
    let folder = Folder::new();
    folder.write("open.obj", TRIANGLE);
    let info = folder.run("info open.obj --json --check closed").exits(1).says("3 open edges").json();
    assert!(["volume", "tolerance", "deviation"].iter().all(|key| info.get(key).unwrap().is_null()));
    folder.run("info cone:r=1,h=2,sweep=100 --check closed").exits(0);
}

#[test]
fn a_file_wins_over_a_shape_of_the_same_spelling() {
    if cfg!(unix) {
        let folder = Folder::new();
        folder.write("box:1,2,3", TRIANGLE);
        assert_eq!(folder.info("box:1,2,3 --input-format obj")["triangles"], 1);
    }
}

#[test]
fn unit_and_up_say_what_a_mesh_means() {
    let folder = Folder::new();
    folder.write("a.obj", TRIANGLE);
    assert_eq!(folder.info("a.obj --unit cm --up y")["bounds"], json!([[0.0, -30.0, 0.0], [10.0, 0.0, 20.0]]));
    assert_eq!(folder.info("a.obj --unit in")["bounds"][1][0], 25.4);
}

#[test]
fn the_tree_counts_repeats_and_patterns_pick_from_it() {
    let folder = Folder::new();
    folder.write("rig.glb", encoded(assembly(), Format::Glb));
    let table = folder.run("info rig.glb").exits(0).says("system     facetry").says("units      metre");
    table.says(
        "tree       rig\n             plate\n             pins\n               <b>&\"pin\"</b> v 9 9 9 ../ü\\ × 3\n",
    );
    for (options, instances) in
        [("--only PINS", 3), ("--only pl*", 1), ("--hide *pin*", 1), ("--only rig --hide plate", 3)]
    {
        assert_eq!(folder.info(&format!("rig.glb {options}"))["instances"], instances, "{options}");
    }
    folder.run("info rig.glb --only bolt").exits(2).says("no part or assembly is named `bolt`");
    folder.run("info rig.glb --hide rig").exits(2).says("every part is hidden");
}

#[test]
fn each_command_describes_itself() {
    let openings = [
        ("render", "Draws"),
        ("convert", "Writes"),
        ("info", "Measures"),
        ("diff", "Compares"),
        ("test", "Checks"),
        ("sheet", "Draws"),
    ];
    for (command, opening) in openings {
        let help = Folder::new().run(&format!("{command} -h")).exits(0).says("--jobs").text();
        assert!(help.starts_with(opening), "{help}");
    }
}
