//! The reference, the fixtures and the schema.

use serde_json::Value;

use crate::folder::Folder;
use crate::repository;

fn reference() -> String {
    String::from_utf8(repository("docs/scenes.md")).unwrap()
}

#[test]
fn the_examples_of_the_reference_work() {
    let (page, folder) = (reference(), Folder::new());
    folder.write("bracket.step", repository("fixtures/bracket.step"));
    let (mut scenes, mut commands) = (Vec::new(), 0);
    for (language, text) in page.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n')) {
        if language == "toml" {
            let name = text.lines().next().and_then(|line| line.strip_prefix("# ")).expect("an example names its file");
            folder.write(name, text);
            scenes.extend((name != "facetry.toml").then_some(name));
        } else if language == "sh" {
            for line in text.lines() {
                folder.run(&line.strip_prefix("facetry ").unwrap().replace('\'', "")).exits(0);
                commands += 1;
            }
        } else {
            let right = folder.text("ball.toml");
            let wrong = Folder::with(&[("ball.toml", &right.replacen("r = \"r\"", "radius = \"r\"", 1))]);
            assert_eq!(wrong.run("info ball.toml").exits(2).stderr, text);
        }
    }
    assert!(scenes.len() > 5 && commands > 5);
    for name in scenes {
        folder.run(&format!("info {name} --check closed")).exits(0);
        folder.picture(name);
    }
}

/// Each key that a schema allows, but for the options of `render`.
fn collect_keys(schema: &Value, words: &mut Vec<String>) {
    words.extend(schema["properties"].as_object().into_iter().flat_map(|keys| keys.keys().cloned()));
    match schema {
        Value::Array(items) => items.iter().for_each(|item| collect_keys(item, words)),
        Value::Object(entries) => {
            let own = entries.iter().filter(|(key, _)| !matches!(key.as_str(), "render" | "cameras"));
            own.for_each(|(_, value)| collect_keys(value, words));
        }
        _ => {}
    }
}

#[test]
fn the_reference_has_every_key_of_the_schema() {
    let (schema, page, mut keys) = (Folder::new().run("schema").exits(0).json(), reference(), Vec::new());
    collect_keys(&schema, &mut keys);
    let code: Vec<&str> = page
        .split('`')
        .skip(1)
        .step_by(2)
        .flat_map(|code| code.split(|c: char| !c.is_alphanumeric() && c != '-'))
        .collect();
    let missing: Vec<&String> = keys.iter().filter(|key| !code.contains(&key.as_str())).collect();
    assert!(keys.len() > 80 && missing.is_empty(), "{missing:?}");
    assert_eq!(schema["properties"]["render"]["properties"]["engine"]["enum"][1], "raytrace");
}

#[test]
fn the_fixtures_are_closed_and_do_not_depend_on_threads() {
    let folder = Folder::new();
    let names = ["spheres.toml", "box.toml", "globe.toml", "map.toml", "flange.toml", "plant.toml", "map.png"];
    names.iter().for_each(|name| folder.write(name, repository(&format!("fixtures/{name}"))));
    let scenes = names[..6].join(" ");
    folder.run(&format!("info {scenes} --check closed")).exits(0);
    for jobs in ["1", "5"] {
        folder
            .run(&format!(
                "convert {scenes} -j {jobs} -o {jobs}/{{stem}}.glb -o {jobs}/{{stem}}.obj -o {jobs}/{{stem}}.3mf"
            ))
            .exits(0);
    }
    assert!(folder.files("1") == folder.files("5"));
}
