//! Meshes whose triangles are about as small as pixels.

use std::f64::consts::TAU;

use facetry::geom::Vec3;
use facetry::mesh::Mesh;
use facetry::scene::{Geometry, Model};

use crate::models::shape;
use crate::{MASK, draw, group};

/// A sheet of 72,000 triangles over the unit square, with a point and its normal for each place.
fn grid(surface: impl Fn(f64, f64) -> (Vec3, Vec3)) -> Mesh {
    let [across, down] = [300, 120];
    let place = |at: u32| {
        surface(f64::from(at % (across + 1)) / f64::from(across), f64::from(at / (across + 1)) / f64::from(down))
    };
    let (positions, normals): (Vec<Vec3>, Vec<Vec3>) = (0..(across + 1) * (down + 1)).map(place).unzip();
    let corners = (0..across * down).map(|cell| cell + cell / across);
    let triangles: Vec<_> =
        corners.flat_map(|at| [[at, at + 1, at + across + 2], [at, at + across + 2, at + across + 1]]).collect();
    let normals = normals.into_iter().map(|normal| normal.cast().into()).collect();
    Mesh { positions, normals, faces: vec![0; triangles.len()], triangles, ..Mesh::default() }
}

/// Most of a torus, whose inside shows at its ends.
pub fn bent_tube() -> Mesh {
    grid(|u, v| {
        let ((sin, cos), (rise, out)) = (libm::sincos(0.8 * TAU * u), libm::sincos(TAU * v));
        let normal = Vec3::new(cos * out, sin * out, rise);
        (Vec3::new(cos, sin, 0.0) * 2.0 + normal, normal)
    })
}

pub fn model(mesh: Mesh) -> Model {
    Model::of_part("mesh", Geometry::Mesh(mesh), 1)
}

#[test]
fn a_dense_mesh_looks_as_its_pieces_do() {
    let (ordered, mut scattered, mut inverted) = (bent_tube(), bent_tube(), bent_tube());
    scattered.triangles = (0..72_000).map(|at| ordered.triangles[at * 7919 % 72_000]).collect();
    inverted.triangles.iter_mut().for_each(|triangle| triangle.swap(0, 1));
    inverted.normals.as_flattened_mut().iter_mut().for_each(|x| *x = -*x);
    for (name, mesh) in [("ordered", ordered), ("scattered", scattered), ("inverted", inverted)] {
        let piece = |triangles: &[[u32; 3]]| Mesh {
            triangles: triangles.into(),
            faces: vec![0; triangles.len()],
            ..mesh.clone()
        };
        let painted = |mesh: Mesh| (model(mesh), [0.0; 3], "orange", 1.0);
        let (whole, pieces) =
            (group([painted(mesh.clone())]), group(mesh.triangles.chunks(24_000).map(piece).map(painted)));
        for options in
            ["", "--zoom 2.5 --view 20:10", "--eye 3,-2,1.5 --target 0,2,0 --fov 70", "--opacity 0.6", "--shadows"]
        {
            let options = format!("--edges none --background transparent --size 600x300 {options}");
            let [one, other] = [&whole, &pieces].map(|model| draw(model.clone(), &options).image);
            let pairs = || one.pixels().zip(other.pixels());
            assert!(pairs().all(|(a, b)| a[3] == b[3]), "{name} {options}");
            // At an outline, a front and a back face can tie, and they are drawn in another order.
            let unlike = pairs().filter(|(a, b)| (0..3).any(|channel| a[channel].abs_diff(b[channel]) > 3)).count();
            assert!(unlike <= 4, "{name} {options}: {unlike}");
        }
    }
}

#[test]
fn the_smaller_of_two_coinciding_parts_is_seen_whichever_is_dense() {
    let flat = |side: f64| model(grid(|u, v| (Vec3::new(u * side, v * side, 1.0), Vec3::z())));
    for [large, small] in [[shape("box:4,4,1"), flat(3.0)], [flat(4.0), shape("box:3,3,1")]] {
        let drawn = draw(
            group([(large, [0.0; 3], "red", 1.0), (small, [0.0; 3], "blue", 1.0)]),
            &format!("{MASK} --view 33:27"),
        );
        let point = |step: u32| [0.1 + f64::from(step % 28) / 10.0, 0.1 + f64::from(step / 28) / 10.0, 1.0];
        assert!((0..28 * 28).all(|step| drawn.at(point(step)) == [0, 0, 255, 255]));
        assert_eq!(drawn.at([3.5, 3.5, 1.0]), [255, 0, 0, 255]);
    }
}
