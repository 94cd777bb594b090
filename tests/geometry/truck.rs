//! Solids built with truck-modeling, meshed by us and by truck-meshalgo.

use std::f64::consts::PI;

use facetry::brep::from_truck;
use facetry::geom::Vec3;
use facetry::mesh::TriangleTree;
use truck_meshalgo::prelude::{CalcVolume, MeshableShape, MeshedShape};
use truck_modeling::{Point3, Rad, Solid, Vector3, Wire, builder};

const TOLERANCE: f64 = 2e-3;

fn check(solid: &Solid, volume: f64) {
    let brep = from_truck(solid).unwrap();
    let ours = crate::mesh(&brep, TOLERANCE, 20.0).mesh;
    let moments = ours.moments();
    assert!(brep.is_closed() && ours.open_edges().is_empty());
    assert!((moments.volume - volume).abs() < TOLERANCE * moments.area, "{} should be {volume}", moments.volume);
    // The bridge's own flags must be right, without the mesher's repair.
    for (corners, &face) in ours.triangles.iter().zip(&ours.faces) {
        let (face, at) = (
            &brep.faces[face as usize],
            corners.iter().map(|&corner| ours.positions[corner as usize]).sum::<Vec3>() / 3.0,
        );
        let flagged = face.surface.normal(face.surface.project(at)) * if face.reversed { -1.0 } else { 1.0 };
        assert!(flagged.dot(&Vec3::from(ours.normals[corners[0] as usize].map(f64::from))) > 0.0);
    }

    let theirs = solid.triangulation(TOLERANCE).to_polygon();
    assert!((theirs.volume() - moments.volume).abs() < 2.0 * TOLERANCE * moments.area);
    let tree = TriangleTree::new(ours.positions, &ours.triangles);
    for point in theirs.face_iter().flatten().map(|corner| theirs.positions()[corner.pos]) {
        assert!(
            tree.nearest(Vec3::new(point.x, point.y, point.z), 0, |_| false).distance_squared.sqrt()
                <= TOLERANCE * 1.001
        );
    }
}

/// A disc of radius 1 in the XZ plane, about (3, 0, 0), that faces +Y.
fn disc() -> truck_modeling::Face {
    let rim: Wire = builder::rsweep(
        &builder::vertex(Point3::new(4.0, 0.0, 0.0)),
        Point3::new(3.0, 0.0, 0.0),
        Vector3::unit_y(),
        Rad(7.0),
    );
    builder::try_attach_plane(&[rim]).unwrap()
}

#[test]
fn extruded_box_and_slanted_cylinder() {
    let edge = builder::tsweep(&builder::vertex(Point3::new(0.0, 0.0, 0.0)), Vector3::unit_x());
    check(&builder::tsweep(&builder::tsweep(&edge, Vector3::unit_y() * 2.0), Vector3::unit_z() * 3.0), 6.0);
    check(&builder::tsweep(&disc(), Vector3::new(0.5, 2.0, 0.0)), 2.0 * PI);
}

#[test]
fn revolved_disc_whole_in_part_and_moved() {
    let turned = |angle: f64| builder::rsweep(&disc(), Point3::new(0.0, 0.0, 0.0), Vector3::unit_z(), Rad(angle));
    check(&turned(7.0), 6.0 * PI * PI);
    check(&turned(2.0), 6.0 * PI);
    let moved = builder::rotated(&turned(2.0), Point3::new(1.0, 2.0, 3.0), Vector3::new(0.6, 0.0, 0.8), Rad(1.0));
    check(&moved, 6.0 * PI);
}
