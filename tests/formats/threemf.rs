use std::io::{Cursor, Write};

use facetry::formats::Format::{Obj, ThreeMf};
use facetry::scene::{Material, Texture, Tiling};

use crate::{areas_by_color, assert_refused, read};

/// A tetrahedron with three unit edges along the axes. Its face in the XY plane takes the second colour.
const MESH: &str = r#"<mesh><vertices>
<vertex x="0" y="0" z="0"/><vertex x="1" y="0" z="0"/><vertex x="0" y="1" z="0"/><vertex z='1' y="0" x="0"/>
</vertices><triangles>
<triangle v1="0" v2="2" v3="1" p1="1"/><triangle v1="0" v2="1" v3="3"/><triangle v1="1" v2="2" v3="3"/>
<triangle v1="2" v2="0" v3="3"/></triangles></mesh>"#;

fn package(entries: &[(&str, impl AsRef<[u8]>)]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in entries {
        zip.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(text.as_ref()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

fn model(attributes: &str, resources: &str, build: &str) -> String {
    format!("<model {attributes}><resources>{resources}</resources><build>{build}</build></model>")
}

fn single(attributes: &str, resources: &str) -> Vec<u8> {
    package(&[("3D/3dmodel.model", &model(attributes, resources, r#"<item objectid="1"/>"#))])
}

#[test]
fn components_in_other_files_keep_their_units_and_colours() {
    let relationships = r#"<Relationships><Relationship Target="/3D/Main%20Part.model"
        Type="http://schemas.microsoft.com/3dmanufacturing/2013/01/3dmodel"/></Relationships>"#;
    let main = model(
        r#"unit="centimeter" requiredextensions="p" xmlns:p="http://schemas.microsoft.com/3dmanufacturing/production/2015/06""#,
        r#"<object id="1" name="a &amp; b"><components>
           <component p:path="/3D/objects/one.model" objectid="1"/>
           <component p:path="/3D/objects/one.model" objectid="1" transform="0 1 0 1 0 0 0 0 1 5 0 0"/>
           </components></object>"#,
        r#"<item objectid="1" transform="1 0 0 0 1 0 0 0 1 0 0 2"/>"#,
    );
    let colors = r##"<m:colorgroup id="7"><m:color color="#FF0000"/><m:color color="#0000ff00"/></m:colorgroup>"##;
    let one =
        model(r#"unit="centimeter""#, &format!(r#"{colors}<object id="1" pid="7" pindex="0">{MESH}</object>"#), "");
    let scene = read(
        ThreeMf,
        package(&[("_rels/.rels", relationships), ("3D/main part.model", &main), ("3D/Objects/one.model", &one)]),
    );
    assert!(scene.materials.iter().all(|material| material.opacity == 1.0));
    let summary = scene.summary();
    assert_eq!((scene.parts.len(), summary.instances, &*scene.nodes[0].name), (1, 2, "a & b"));
    assert_eq!((summary.bounds, summary.volume), ([[0.0, 0.0, 20.0], [60.0, 10.0, 30.0]], Some(2000.0 / 6.0)));
    assert_eq!(areas_by_color(&scene), [(Some([0, 0, 255]), 100.0), (Some([255, 0, 0]), 373.21)]);
}

#[test]
fn faults_have_a_place() {
    let object = format!(r#"<object id="1">{MESH}</object>"#);
    assert_refused(
        ThreeMf,
        single("", &object.replace(r#"v3="1""#, r#"v3="4""#)),
        "line 4: the index 4 is out of range",
    );
    assert_refused(ThreeMf, single("", &object.replace("'1'", "'NaN'")), "line 2: a vertex needs a finite");
    assert_refused(ThreeMf, single(r#"requiredextensions="b" xmlns:b="urn:beamlattice""#, &object), "urn:beamlattice");
    assert_refused(ThreeMf, single("", ""), "object 1: there is no such object");
    assert_refused(ThreeMf, single("", r#"<object id="1"><component objectid="1"/></object>"#), "within itself");
    assert_refused(ThreeMf, &single("", &object)[..200], "cut off");
    assert_refused(ThreeMf, package(&[("3D/3dmodel.model", "<model><resources>")]), "cut off");
}

#[test]
fn small_files_cannot_ask_for_much() {
    let doubling = |id: u32| {
        format!(r#"<object id="{id}">{}</object>"#, format!(r#"<component objectid="{}"/>"#, id + 1).repeat(2))
    };
    let objects: String = (1..100).map(doubling).collect();
    assert_refused(ThreeMf, single("", &format!(r#"{objects}<object id="100">{MESH}</object>"#)), "10000000 instances");

    let mut bytes = single("", "");
    let directory = bytes.windows(4).position(|word| word == b"PK\x01\x02").unwrap();
    bytes[directory + 24..][..4].copy_from_slice(&(1u32 << 30).to_le_bytes());
    assert_refused(ThreeMf, bytes, "the zip unpacks to more than 64 MB");
}

/// Pieces of a large file are parsed ahead, with no knowledge of what they lie in.
#[test]
fn a_large_file_may_have_comments_that_look_like_triangles() {
    let many = |triangle: &str| format!("{triangle}\n").repeat(30_000);
    let file = |middle: &str| {
        let vertices = many("<vertex x='0' y='0' z='0'/>") + "<vertex x='1' y='0' z='0'/><vertex x='0' y='2' z='0'/>";
        let triangles = many("<triangle v1='29999' v2='30000' v3='30001'/>");
        let mesh = format!("<vertices>{vertices}</vertices><triangles>{triangles}{middle}{triangles}</triangles>");
        single("unit='centimeter'", &format!("<object id='1'><mesh>{mesh}</mesh></object>"))
    };
    let comment = format!("<!-- {} -->", many("<triangle v1='0' v2='30000' v3='30001'/>"));
    assert_eq!(read(ThreeMf, file(&comment)).summary().area, 100.0 * 60_000.0);
    assert_refused(ThreeMf, file("<triangle v1='0' v2='1' v3='30002'/>"), "line 60001: the index 30002");
}

#[test]
fn boxes_that_touch_are_written_with_two_triangles_at_each_edge() {
    for corner in [[1.0, 1.0, 0.0], [1.0, 0.0, 0.0], [0.0; 3]] {
        let mut scene = crate::meshed("box:1,1,1".parse::<facetry::brep::Primitive>().unwrap().into());
        let mesh = &mut scene.parts[0].mesh;
        let count = mesh.positions.len() as u32;
        mesh.gather_vertices(&Vec::from_iter((0..count).chain(0..count)));
        mesh.positions[count as usize..].iter_mut().for_each(|position| *position += facetry::Vec3::from(corner));
        mesh.triangles.extend(mesh.triangles.clone().iter().map(|triangle| triangle.map(|vertex| vertex + count)));
        mesh.faces.extend(mesh.faces.clone());

        let mut bytes = Vec::new();
        facetry::formats::write(ThreeMf, &scene, &Default::default(), &mut bytes).unwrap();
        let back = facetry::formats::read(ThreeMf, &bytes, None).unwrap();
        let back = back.mesh(&Default::default(), &Default::default()).unwrap();
        let triangles = &back.parts[0].mesh.triangles;
        let sides: std::collections::BTreeSet<_> =
            triangles.iter().flat_map(|&[a, b, c]| [(a, b), (b, c), (c, a)]).collect();
        assert_eq!(sides.len(), 3 * triangles.len());
        assert!(sides.iter().all(|&(a, b)| sides.contains(&(b, a))));
        assert!((back.summary().area - 12.0).abs() < 1e-9 && (back.summary().volume.unwrap() - 2.0).abs() < 1e-9);
    }
}

#[test]
fn each_corner_keeps_its_image_and_its_place_in_it() {
    let mut model = crate::models::assembly();
    let image = |width| Some(facetry::scene::Texture::new(image::RgbaImage::new(width, 1)).into());
    // The pins, of which one is mirrored, have one image, and one face of the plate has another.
    (model.materials[0].texture, model.materials[2].texture) = (image(3), image(5));
    let corners = |scene: facetry::Scene| {
        let mut corners = Vec::new();
        for instance in &scene.instances {
            let mesh = &scene.parts[instance.part].mesh;
            for (triangle, &face) in mesh.triangles.iter().zip(&mesh.faces) {
                let texture = scene.materials[instance.materials[face as usize] as usize].texture.as_ref();
                corners.extend(triangle.map(|vertex| {
                    let place = instance.placement.point(mesh.positions[vertex as usize]).map(|x| (x * 10.0).round());
                    let wrap = texture.map(|texture| (texture.image().width(), mesh.uvs[vertex as usize]));
                    format!("{:?} {wrap:?}", place.add_scalar(0.0))
                }));
            }
        }
        corners.sort();
        corners
    };
    let expected = corners(crate::meshed(model.clone()));
    assert_eq!(expected.iter().filter(|corner| corner.contains("Some")).count(), 3 * (36 + 2));
    assert_eq!(corners(read(ThreeMf, crate::models::encoded(model, ThreeMf))), expected);
}

/// The material of a tetrahedron that has the first entry of a group. Group 2 is a green material, 3 is blue, 4 is red
/// at an alpha of 0.2, and 5 and 6 lay an image in two ways: red that is clear, at an alpha of 0.2, and opaque.
fn material_of(group: u32, more: &str) -> Material {
    let image = image::RgbaImage::from_fn(3, 1, |x, _| [255, 0, 0, [0, 51, 255][x as usize]].into());
    let resources = format!(
        r##"<basematerials id="2"><base name="glass" displaycolor="#00FF0033"/></basematerials>
        <colorgroup id="3"><color color="#0000FF"/></colorgroup><colorgroup id="4"><color color="#FF000033"/></colorgroup>
        <texture2d id="9" path="/a.png" tilestyleu="mirror" tilestylev="clamp"/>
        <texture2dgroup id="5" texid="9"><tex2coord u="0" v="0"/></texture2dgroup>
        <texture2dgroup id="6" texid="9"><tex2coord u="1" v="0"/></texture2dgroup>
        {more}<object id="1" pid="{group}">{}</object>"##,
        MESH.replace(r#" p1="1""#, "")
    );
    let (text, png) = (model("", &resources, r#"<item objectid="1"/>"#), Texture::new(image).encoded().0.into_owned());
    let file = package(&[("3D/3dmodel.model", text.into_bytes()), ("a.png", png)]);
    let model = facetry::formats::read(ThreeMf, &file, None).unwrap();
    let again = read(ThreeMf, crate::models::encoded(model.clone(), ThreeMf));
    assert_eq!(
        again.materials[0].texture.as_ref().map(|it| (it.image(), it.tiling())),
        model.materials[0].texture.as_ref().map(|it| (it.image(), it.tiling()))
    );
    model.materials[0].clone()
}

#[test]
fn layers_blend_in_linear_light_and_only_a_bare_material_is_seen_through() {
    let layered = |attributes: &str| {
        material_of(7, &format!(r#"<multiproperties id="7" {attributes}><multi pindices="0"/></multiproperties>"#))
    };
    let color = |material: Material| (material.color.unwrap().bytes(), material.opacity);
    // In sRGB, 0.2 of full light is 124 and 0.8 is 231.
    assert_eq!(color(material_of(2, "")), ([0, 255, 0], 0.2));
    assert_eq!(color(material_of(4, "")), ([255, 0, 0], 1.0));
    assert_eq!(color(layered(r#"pids="2 4""#)), ([124, 231, 0], 1.0));
    assert_eq!(color(layered(r#"pids="2 4" blendmethods="multiply""#)), ([255, 0, 0], 1.0));

    let texels = |material: Material| {
        let texture = material.texture.unwrap();
        assert_eq!((material.color, material.opacity, texture.tiling()), (None, 1.0, [Tiling::Mirror, Tiling::Clamp]));
        assert!(texture.image().pixels().all(|texel| texel[3] == 255));
        Vec::from_iter(texture.image().pixels().map(|texel| [texel[0], texel[1], texel[2]]))
    };
    assert_eq!(texels(material_of(5, "")), [[255, 0, 0]; 3]);
    assert_eq!(texels(layered(r#"pids="3 5""#)), [[0, 0, 255], [124, 0, 231], [255, 0, 0]]);
    assert_eq!(texels(layered(r#"pids="3 5 5""#))[1], [162, 0, 209]);
    assert_eq!(texels(layered(r#"pids="3 6 5""#))[1], [124, 0, 231]);
    assert_eq!(texels(layered(r#"pids="3 5" blendmethods="multiply""#)), [[0; 3]; 3]);

    let deep = format!(r#"<multiproperties id="7" pids="{}"/><object id="1" pid="7">{MESH}</object>"#, "3 ".repeat(17));
    assert_refused(ThreeMf, single("", &deep), "more than 16 layers");
}

#[test]
fn open_parts_that_close_one_another_become_one_object() {
    // Two tetrahedra that share a corner, each in two groups, and a loose triangle.
    let text = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nv -2 0 0\nv 0 -2 0\nv 0 0 -2\n\
                g a\nf 1 3 2\ng loose\nf 2 3 7\ng b\nf 1 5 6\ng c\nf 1 2 4\nf 2 3 4\nf 3 1 4\n\
                g d\nf 1 7 5\nf 5 7 6\nf 6 7 1\n";
    let names = |text: &str| {
        let model = facetry::formats::read(Obj, text.as_bytes(), None).unwrap();
        let scene = read(ThreeMf, crate::models::encoded(model, ThreeMf));
        let describe = |part: &facetry::scene::MeshedPart| {
            let volume = part.mesh.open_edges().is_empty().then(|| (6.0 * part.mesh.moments().volume).round());
            format!("{} {} {volume:?}", part.name, part.mesh.triangles.len())
        };
        Vec::from_iter(scene.parts.iter().map(describe))
    };
    assert_eq!(names(&text.replace("f 2 3 7", "f 2 6 4")), ["a 4 Some(1.0)", "loose 1 None", "b 4 Some(8.0)"]);
    // Where it hangs on an edge of the first, which of them belong together is not known.
    assert_eq!(names(text), ["a 1 None", "loose 1 None", "b 4 Some(8.0)", "c 3 None"]);
}
