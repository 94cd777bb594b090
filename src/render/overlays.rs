//! Lines on a model that are not edges of its mesh: the hatching of cut faces, and needles along normals.

use super::marks::Pen;
use super::options::{Inspection, Options};
use crate::geom::{Bounds, Vec2, Vec3, unit_or_zero};
use crate::mesh::Mesh;
use crate::scene::{Instance, Scene};

/// The distance between hatch lines and the length of a needle, as shares of the model's diagonal.
const HATCH_SPACING: f64 = 1.0 / 110.0;
const NEEDLE_LENGTH: f64 = 1.0 / 45.0;

pub fn lines(options: &Options, scene: &Scene, bounds: &Bounds) -> Vec<([Vec3; 2], Pen)> {
    let mut lines = Vec::new();
    // In a small picture the lines stay some pixels apart.
    let spacing = bounds.diagonal() * HATCH_SPACING.max(7.0 / f64::from(options.size()[0].min(options.size()[1])));
    let is_cut = scene.materials.iter().any(|material| material.hatch.is_some());
    for instance in &scene.instances {
        let (mesh, placement) = (&scene.parts[instance.part].mesh, &instance.placement);
        if options.inspects(Inspection::Normals) {
            let (turn, length) = (placement.normal_matrix(), NEEDLE_LENGTH * bounds.diagonal());
            lines.extend(mesh.positions.iter().zip(&mesh.normals).map(|(&position, normal)| {
                let foot = placement.point(position);
                ([foot, foot + unit_or_zero(turn * Vec3::from(normal.map(f64::from))) * length], Pen::Blue)
            }));
        }
        // A section's cut face is the last of its part.
        if let Some(angle) =
            instance.materials.last().filter(|_| is_cut).and_then(|&id| scene.materials[id as usize].hatch)
        {
            lines.extend(
                hatch(mesh, instance, f64::from(angle).to_radians(), spacing, bounds.min)
                    .map(|ends| (ends, Pen::Faint)),
            );
        }
    }
    lines
}

/// Parallel lines across an instance's last face.
fn hatch(mesh: &Mesh, instance: &Instance, angle: f64, spacing: f64, origin: Vec3) -> impl Iterator<Item = [Vec3; 2]> {
    let cap = (0..mesh.triangles.len()).rev().take_while(|&t| mesh.faces[t] as usize + 1 == instance.materials.len());
    let cap: Vec<[Vec3; 3]> = cap.map(|t| mesh.corners(t).map(|corner| instance.placement.point(corner))).collect();
    let normal = unit_or_zero(cap.iter().map(|[a, b, c]| (b - a).cross(&(c - a))).sum());
    let right = if normal.z.abs() > 0.999 { Vec3::x() } else { unit_or_zero(Vec3::z().cross(&normal)) };
    let (up, (sin, cos)) = (normal.cross(&right), libm::sincos(angle));
    let (along, across) = (right * cos + up * sin, (up * cos - right * sin) / spacing);
    let flat = |point: Vec3| Vec2::new((point - origin).dot(&along), (point - origin).dot(&across));

    // Each line's piece in each triangle, as its number, and the distance along it and the place of each end.
    let mut pieces: Vec<(i64, [(f64, Vec3); 2])> = Vec::new();
    for mut corners in cap {
        corners.sort_by(|&a, &b| flat(a).y.total_cmp(&flat(b).y));
        let heights = corners.map(|corner| flat(corner).y);
        for line in heights[0].ceil() as i64..heights[2].ceil() as i64 {
            let crossing = |low: usize, high: usize| {
                let point =
                    corners[low].lerp(&corners[high], (line as f64 - heights[low]) / (heights[high] - heights[low]));
                (flat(point).x, point)
            };
            let mut ends = [crossing(0, 2), if (line as f64) < heights[1] { crossing(0, 1) } else { crossing(1, 2) }];
            ends.sort_by(|a, b| a.0.total_cmp(&b.0));
            pieces.push((line, ends));
        }
    }
    pieces.sort_by(|a, b| a.0.cmp(&b.0).then(a.1[0].0.total_cmp(&b.1[0].0)));
    pieces.dedup_by(|next, kept| {
        let joins = next.0 == kept.0 && next.1[0].0 <= kept.1[1].0;
        if joins && next.1[1].0 > kept.1[1].0 {
            kept.1[1] = next.1[1];
        }
        joins
    });
    pieces.into_iter().map(|(_, ends)| ends.map(|end| end.1))
}
