//! Joining the faces' triangles into one mesh, with normals and texture coordinates.

use smallvec::{SmallVec, smallvec};

use super::Tessellation;
use super::face::{FaceMesh, extent};
use crate::geom::{Surface, Vec2};

/// Adds a face's own vertices and triangles, wound anticlockwise as seen from outside.
pub(super) fn add_face(
    out: &mut Tessellation,
    number: usize,
    mesh: &FaceMesh,
    surface: &Surface,
    reversed: bool,
    attributes: bool,
) {
    const UNUSED: u32 = u32::MAX;
    let mut numbers: SmallVec<[u32; 32]> = smallvec![UNUSED; mesh.points.len()];
    out.mesh.positions.reserve(mesh.points.len());
    out.mesh.triangles.reserve(mesh.triangles.len());
    for &[a, b, c] in &mesh.triangles {
        let corners = if reversed { [a, c, b] } else { [a, b, c] }.map(|corner| corner as usize);
        let triangle = [0, 1, 2].map(|i| {
            let mut point = mesh.points[corners[i]];
            // Each triangle at a pole has a vertex of its own there, on its own meridian.
            let pole = point.pole.filter(|_| attributes);
            if let Some(pole) = pole {
                let free = 1 - pole.axis as usize;
                point.uv[free] =
                    (mesh.points[corners[(i + 1) % 3]].uv[free] + mesh.points[corners[(i + 2) % 3]].uv[free]) / 2.0;
            }
            if pole.is_some() || numbers[corners[i]] == UNUSED {
                numbers[corners[i]] = out.mesh.positions.len() as u32;
                out.mesh.positions.push(point.position);
                out.parameters.extend(attributes.then_some(point.uv));
            }
            numbers[corners[i]]
        });
        out.mesh.triangles.push(triangle);
    }
    out.mesh.faces.resize(out.mesh.triangles.len(), number as u32);
    if attributes {
        add_attributes(out, mesh, surface, reversed);
    }
}

fn add_attributes(out: &mut Tessellation, mesh: &FaceMesh, surface: &Surface, reversed: bool) {
    let ([least, most], domain) = (extent(&mesh.points), surface.domain());
    // A slanting seam makes a closed face span a little over one period. A picture still has to meet itself.
    let span = Vec2::from_fn(|axis, _| {
        let (span, period) = ((most - least)[axis].max(f64::MIN_POSITIVE), domain[axis].length());
        if domain[axis].periodic && span > period && span < 1.5 * period { period } else { span }
    });
    for &uv in &out.parameters[out.mesh.normals.len()..] {
        let normal = surface.normal(uv) * if reversed { -1.0 } else { 1.0 };
        let share = (uv - least).component_div(&span);
        out.mesh.normals.push(normal.map(|c| c as f32 + 0.0).into());
        out.mesh.uvs.push([if reversed { 1.0 - share.x } else { share.x } as f32, share.y as f32]);
    }
}

/// Runs of faces as one mesh, in order.
pub(super) fn join(runs: Vec<Tessellation>) -> Tessellation {
    let vertices: usize = runs.iter().map(|run| run.mesh.positions.len()).sum();
    let triangles: usize = runs.iter().map(|run| run.mesh.triangles.len()).sum();
    let mut runs = runs.into_iter();
    let mut whole = runs.next().unwrap_or_default();
    let mesh = &mut whole.mesh;
    mesh.positions.reserve_exact(vertices - mesh.positions.len());
    mesh.triangles.reserve_exact(triangles - mesh.triangles.len());
    mesh.faces.reserve_exact(triangles - mesh.faces.len());
    for run in runs {
        mesh.append(run.mesh);
        whole.parameters.extend(run.parameters);
    }
    whole
}
