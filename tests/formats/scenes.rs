//! What happens between reading and writing: levels of tolerance, normals, texture coordinates and measures.

use facetry::formats::{self, Format};
use facetry::geom::{Transform, Vec3};
use facetry::mesh::{Distinct, Mesh};
use facetry::scene::{Instance, MeshOptions, Needs, NormalMode};

use crate::models::{assembly, assert_near, encoded, shape};
use crate::read;

fn mesh_of(text: &str, options: MeshOptions) -> Mesh {
    shape(text).mesh(&options, &Format::Obj.needs()).unwrap().parts.remove(0).mesh
}

fn with_normals(mode: NormalMode, crease: f64) -> MeshOptions {
    MeshOptions { normals: vec![mode], crease: Some(crease), tolerance: Some(0.1), ..MeshOptions::default() }
}

#[test]
fn a_part_is_meshed_once_for_each_level_that_it_needs() {
    let mut model = shape("sphere:r=1");
    let instance = model.instances.remove(0);
    let scales = [8.0, 7.0, 5.0, 1.0, -8.0];
    model.instances.extend(scales.map(|scale| Instance { placement: Transform::scaling(scale), ..instance.clone() }));
    let scene =
        model.mesh(&MeshOptions { tolerance: Some(0.01), ..MeshOptions::default() }, &Needs::default()).unwrap();
    assert_eq!(scene.instances.iter().map(|instance| instance.part).collect::<Vec<_>>(), [0, 0, 0, 1, 0]);
    assert!(scene.deviation.unwrap() <= 0.01);
    for (instance, scale) in scene.instances.iter().zip(scales) {
        let mesh = &scene.parts[instance.part].mesh;
        let sag = |triangle| 1.0 - (mesh.corners(triangle).iter().sum::<Vec3>() / 3.0).norm();
        assert!((0..mesh.triangles.len()).all(|triangle| sag(triangle) * f64::abs(scale) <= 0.01));
    }
}

#[test]
fn averaged_normals_split_at_creases_and_weigh_by_angle() {
    let sharp = mesh_of("box:1,2,30", with_normals(NormalMode::Averaged, 89.0));
    assert_eq!(Distinct::floats(&sharp.normals).firsts.len(), 6);
    // Three right angles meet at each corner, however long the sides and however they are cut.
    for crease in [90.0, 180.0] {
        let round = mesh_of("box:1,2,30", with_normals(NormalMode::Averaged, crease));
        round.normals.as_flattened().iter().for_each(|&x| assert_near(x.abs().into(), 3f64.sqrt().recip(), 1e-6));
    }
}

#[test]
fn an_exact_face_is_never_creased_and_face_normals_are_the_triangles_own() {
    let smooth = mesh_of("sphere:r=1", with_normals(NormalMode::Averaged, 0.0));
    assert_eq!(Distinct::floats(&smooth.normals).firsts.len(), Distinct::positions(&smooth.positions).firsts.len());
    let flat = mesh_of("sphere:r=1", with_normals(NormalMode::Face, 40.0));
    for (index, triangle) in flat.triangles.iter().enumerate() {
        let [a, b, c] = flat.corners(index);
        let own = (b - a).cross(&(c - a)).normalize().cast::<f32>();
        assert!(
            triangle.iter().all(|&vertex| own.dot(&nalgebra::Vector3::from(flat.normals[vertex as usize])) > 0.999_999)
        );
    }
}

#[test]
fn uv_options_follow_their_formula() {
    let options = MeshOptions {
        uv_origin: Some([1.0, 0.0]),
        uv_repeat: Some([3.0, 4.0]),
        uv_scale: Some([2.0, 0.5]),
        ..MeshOptions::default()
    };
    let mesh = mesh_of("box:1,2,3", options);
    assert!(mesh.uvs.iter().all(|uv| [-0.5, 1.0].contains(&uv[0]) && [0.0, 8.0].contains(&uv[1])));
    assert_eq!(Distinct::floats(&mesh.uvs).firsts.len(), 4);
}

#[test]
fn measures_follow_placements() {
    let summary = assembly().mesh(&MeshOptions::default(), &Needs::default()).unwrap().summary();
    assert_eq!((summary.bounds, summary.volume), ([[0.0; 3], [40.0, 20.0, 9.0]], Some(1624.0)));
    // The sheared pin has two faces of 1 × 2, two of 1 × 6, and two of 2 × √(6² + 1.5²).
    assert_near(summary.area, 1840.0 + 2.0 * 22.0 + 4.0 + 12.0 + 4.0 * 38.25f64.sqrt(), 1e-9);
}

#[test]
fn open_parts_may_close_one_another() {
    let text = "v 5 5 5\nv 6 5 5\nv 5 6 5\nv 5 5 11\ng a\nf 1 3 2\ng b\nf 2 3 4\ng c\nf 1 2 4\nf 3 1 4\n";
    assert_near(read(Format::Obj, text).summary().volume.unwrap(), 1.0, 1e-12);
    let flipped = read(Format::Obj, text.replace("1 3 2", "1 2 3")).summary();
    assert_eq!((flipped.open_edges, flipped.volume), (3, None));
}

#[test]
fn too_many_placed_triangles_are_refused_only_where_each_is_written() {
    let mut model = shape("sphere:r=1");
    model.instances = vec![model.instances[0].clone(); 20_000];
    let scene = model.clone().mesh(&MeshOptions::default(), &Needs::default()).unwrap();
    for format in [Format::Stl, Format::Obj, Format::Ply] {
        assert!(
            formats::write(format, &scene, &Default::default(), &mut Vec::new())
                .unwrap_err()
                .to_string()
                .contains("limit")
        );
    }
    assert!(encoded(model, Format::Glb).len() < 2_000_000);
}
