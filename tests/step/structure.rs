//! Assemblies, units, names, colours and files that refer to others.

use std::f64::consts::PI;
use std::io::Write;

use facetry::formats::step;
use facetry::geom::{Bounds, Frame, Vec3};
use facetry::scene::{Color, MeshOptions, Model, Needs};

use crate::check::{assert_solid, mesh, read, triangles};
use crate::solids::{box_faces, cone, cube};
use crate::writer::{File, Id, Product, level, v};

fn at(x: f64) -> Frame {
    Frame::WORLD.moved_to(v(x, 0.0, 0.0))
}

fn cube_product(file: &mut File, name: &str) -> Product {
    let solid = cube(file, 1.0);
    file.product(name, &[solid])
}

#[track_caller]
fn assert_bounds(model: &Model, min: Vec3, max: Vec3) {
    let Bounds { min: low, max: high } = model.bounds();
    assert!((low - min).norm() + (high - max).norm() < 1e-9, "{low:?} to {high:?}");
}

#[test]
fn nested_and_repeated_assemblies_share_their_parts() {
    let mut file = File::new();
    let (part, pair, top) = (cube_product(&mut file, "block"), file.product("pair", &[]), file.product("top", &[]));
    file.place(pair, part, at(0.0));
    file.place(pair, part, at(2.0));
    file.place(top, pair, level(0.0));
    file.place(top, pair, Frame::new(v(0.0, 10.0, 5.0), Vec3::z(), Vec3::y()));
    let model = read(&file.text());
    let tree: Vec<(&str, Option<usize>)> = model.nodes.iter().map(|node| (&*node.name, node.parent)).collect();
    let expected = [
        ("top", None),
        ("pair", Some(0)),
        ("block", Some(1)),
        ("block", Some(1)),
        ("pair", Some(0)),
        ("block", Some(4)),
        ("block", Some(4)),
    ];
    assert_eq!((tree, model.parts.len(), model.instances.len()), (expected.into(), 1, 4));
    assert_eq!((model.parts[0].name.as_str(), model.provenance.system.as_deref()), ("block", Some("Test Bench")));
    assert_bounds(&model, v(-1.0, 0.0, 0.0), v(3.0, 13.0, 6.0));
}

#[test]
fn relationship_written_from_the_assembly_to_the_part() {
    let mut file = File::new();
    let (part, top, target) = (cube_product(&mut file, "block"), file.product("top", &[]), file.axes(at(5.0)));
    let operator = file.add(format!("ITEM_DEFINED_TRANSFORMATION('','',{target},{})", part.origin));
    file.relate(top, part, [top.shape, part.shape], operator);
    assert_bounds(&read(&file.text()), v(5.0, 0.0, 0.0), v(6.0, 1.0, 1.0));
}

#[test]
fn units_go_by_their_factors_and_may_be_mixed() {
    let mut file = File::new();
    let (solid, inches, metres) =
        (cone(&mut file, 1.0, 1.0, 45.0), file.context(25.4, 0.0174532925199), file.context(1000.0, 1.0));
    let (part, top) = (file.product_in("cone", &[solid], inches), file.product_in("top", &[], metres));
    file.place(top, part, level(2.0));
    assert_eq!(read(&file.text()).provenance.units, ["inch"]);
    let scene = mesh(&file.text(), 0.01);
    assert_solid(&scene, PI * 25.4 * 25.4 * 25.4 / 3.0);
    assert!((scene.bounds().min.z - 2000.0).abs() < 1e-9 && (scene.bounds().max.z - 2025.4).abs() < 1e-9);
}

#[test]
fn mapped_item_that_scales_and_mirrors() {
    let mut file = File::new();
    let solid = cone(&mut file, 1.0, 1.0, PI / 4.0);
    let part = file.product("cone", &[solid]);
    let map = file.add(format!("REPRESENTATION_MAP({},{})", part.origin, part.shape));
    let [x, y, z] = [Vec3::x(), Vec3::y(), -Vec3::z()].map(|axis| file.direction(axis));
    let origin = file.point(v(0.0, 0.0, -1.0));
    let operator = file.add(format!("CARTESIAN_TRANSFORMATION_OPERATOR_3D('','','',{x},{y},{origin},3.,{z})"));
    let item = file.add(format!("MAPPED_ITEM('',{map},{operator})"));
    file.product("top", &[item]);
    let scene = mesh(&file.text(), 1e-3);
    assert!(scene.instances.len() == 1 && scene.instances[0].placement.mirrors());
    assert_solid(&scene, 9.0 * PI);
    assert!((scene.bounds().min.z + 4.0).abs() < 1e-12 && scene.bounds().max.z == -1.0);
}

#[test]
fn shape_with_no_product_and_construction_geometry_beside_it() {
    let mut file = File::new();
    let (solid, plane) = (cube(&mut file, 2.0), file.placed("PLANE", level(9.0), &[]));
    let (set, context) = (file.add(format!("GEOMETRIC_SET('',({plane}))")), file.context(1.0, 1.0));
    file.add(format!("FACETED_BREP_SHAPE_REPRESENTATION('',({solid},{set},{plane}),{context})"));
    let scene = mesh(&file.text(), 0.1);
    assert_solid(&scene, 8.0);
    assert_eq!(scene.instances.len(), 1);
}

fn style(file: &mut File, colour: &str, transparency: Option<f64>) -> Id {
    let colour = file.add(colour);
    let fill = file.add(format!("FILL_AREA_STYLE_COLOUR('',{colour})"));
    let fill = file.add(format!("FILL_AREA_STYLE('',({fill}))"));
    let mut pieces = vec![file.add(format!("SURFACE_STYLE_FILL_AREA({fill})"))];
    if let Some(transparency) = transparency {
        let property = file.add(format!("SURFACE_STYLE_TRANSPARENT({transparency:?})"));
        pieces
            .push(file.add(format!("SURFACE_STYLE_RENDERING_WITH_PROPERTIES(.NORMAL_SHADING.,{colour},({property}))")));
    }
    let side = file.add(format!("SURFACE_SIDE_STYLE('',{})", crate::writer::list(pieces)));
    let usage = file.add(format!("SURFACE_STYLE_USAGE(.BOTH.,{side})"));
    file.add(format!("PRESENTATION_STYLE_ASSIGNMENT(({usage}))"))
}

#[test]
fn colours_of_solids_shells_faces_and_instances() {
    let mut file = File::new();
    let faces = box_faces(&mut file, Vec3::zeros(), Vec3::repeat(1.0));
    let (shell, plain) = (file.shell(&faces), cube(&mut file, 1.0));
    let solid = file.add(format!("FACETED_BREP('',{shell})"));
    let (part, other, top) =
        (file.product("painted", &[solid]), file.product("plain", &[plain]), file.product("top", &[]));
    let placements = [part, part, other].map(|part| file.place(top, part, at(0.0)));
    let styles = [
        style(&mut file, "COLOUR_RGB('',0.25,0.5,0.75)", Some(0.25)),
        style(&mut file, "DRAUGHTING_PRE_DEFINED_COLOUR('yellow')", None),
        style(&mut file, "DRAUGHTING_PRE_DEFINED_COLOUR('blue')", None),
    ];
    let base = file.add(format!("STYLED_ITEM('',({}),{solid})", styles[0]));
    file.add(format!("OVER_RIDING_STYLED_ITEM('',({}),{},{base})", styles[1], faces[1]));
    file.add(format!(
        "CONTEXT_DEPENDENT_OVER_RIDING_STYLED_ITEM('',({}),{},{base},({}))",
        styles[2], part.shape, placements[1]
    ));
    let looks = |file: &File, instance: usize, face: usize| {
        let model = read(&file.text());
        let material = &model.materials[model.instances[instance].materials[face] as usize];
        (material.color.map(|Color(rgb)| rgb), material.opacity)
    };
    assert_eq!(looks(&file, 0, 0), (Some([0.25, 0.5, 0.75]), 0.75));
    assert_eq!(looks(&file, 0, 1), (Some([1.0, 1.0, 0.0]), 0.75));
    assert_eq!(looks(&file, 1, 0), (Some([0.0, 0.0, 1.0]), 0.75));
    assert_eq!(looks(&file, 1, 1), (Some([1.0, 1.0, 0.0]), 0.75));
    assert_eq!(looks(&file, 2, 0), (None, 1.0));
    file.add(format!("STYLED_ITEM('',({}),{shell})", styles[2]));
    assert_eq!(looks(&file, 0, 0).0, Some([0.0, 0.0, 1.0]));
}

/// An assembly that places, twice, a product kept in the named file.
fn referring_to(name: &str) -> String {
    let mut file = File::new();
    let (part, top) = (file.product("stub", &[]), file.product("top", &[]));
    file.place(top, part, at(0.0));
    file.place(top, part, at(4.0));
    let document = file.add(format!("DOCUMENT_FILE('{name}','',$,$,'',$)"));
    file.add(format!("APPLIED_DOCUMENT_REFERENCE({document},'',({}))", part.definition));
    file.text()
}

#[test]
fn sibling_files_are_read_only_within_the_folder() {
    let root = tempfile::tempdir().unwrap();
    let folder = root.path().join("model");
    std::fs::create_dir(&folder).unwrap();
    let mut block = File::new();
    cube_product(&mut block, "block");
    std::fs::write(folder.join("block.stp"), block.text()).unwrap();
    std::fs::write(root.path().join("outside.stp"), block.text()).unwrap();
    let load = |name: &str| {
        let path = folder.join("top.stp");
        std::fs::write(&path, referring_to(name)).unwrap();
        let model = step::read(referring_to(name).as_bytes(), Some(&path)).map_err(|error| error.to_string())?;
        model.mesh(&MeshOptions::default(), &Needs::default()).map_err(|error| error.to_string())
    };
    for name in ["block.stp", r"C:\\designs\\block.stp"] {
        let scene = load(name).unwrap();
        assert_solid(&scene, 2.0);
        assert_eq!((scene.parts.len(), scene.bounds().max.x, &*scene.nodes[1].name), (1, 5.0, "block"));
    }
    assert!(load("../outside.stp").unwrap_err().contains("`../outside.stp` lies outside the model's folder"));
    assert!(load("missing.stp").unwrap_err().contains("`missing.stp` is missing"));
    assert!(load("top.stp").unwrap_err().contains("in a circle"));
}

#[test]
fn solid_that_hangs_from_an_aspect_of_its_product() {
    let mut file = File::new();
    let (solid, part, top) = (cube(&mut file, 1.0), file.product("block", &[]), file.product("top", &[]));
    let (context, shape) =
        (file.context(1.0, 1.0), file.add(format!("PRODUCT_DEFINITION_SHAPE('','',{})", part.definition)));
    let aspect = file.add(format!("SHAPE_ASPECT('','solid data',{shape},.F.)"));
    let property = file.add(format!("PROPERTY_DEFINITION('','',{aspect})"));
    let representation = file.add(format!("FACETED_BREP_SHAPE_REPRESENTATION('',({solid}),{context})"));
    file.add(format!("SHAPE_DEFINITION_REPRESENTATION({property},{representation})"));
    file.place(top, part, at(5.0));
    assert_bounds(&read(&file.text()), v(5.0, 0.0, 0.0), v(6.0, 1.0, 1.0));
}

#[test]
fn part_whose_shape_is_named_only_by_its_placement() {
    let mut file = File::new();
    let (part, top) = (cube_product(&mut file, "block"), cube_product(&mut file, "top"));
    file.place(top, part, at(5.0));
    let text = file.text().replacen("SHAPE_DEFINITION_REPRESENTATION", "UNKNOWN", 1);
    assert_bounds(&read(&text), Vec3::zeros(), v(6.0, 1.0, 1.0));
}

#[test]
fn gzipped_file() {
    let text = include_str!("../../fixtures/bracket.step");
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packer.write_all(text.as_bytes()).unwrap();
    let options = crate::check::options(0.1);
    let unpacked = step::read(&packer.finish().unwrap(), None).unwrap().mesh(&options, &Needs::default()).unwrap();
    assert_eq!(triangles(&unpacked), triangles(&mesh(text, 0.1)));
}
