//! Joining the faces' triangles into one mesh, with normals and texture coordinates.

use super::Tessellation;
use super::face::{FaceMesh, extent};
use crate::geom::{Surface, Vec2};

/// A face's own vertices and triangles, wound anticlockwise as seen from outside.
pub(super) fn finish_face(mesh: &FaceMesh, surface: &Surface, reversed: bool, attributes: bool) -> Tessellation {
    const UNUSED: u32 = u32::MAX;
    let mut out = Tessellation::default();
    let mut numbers = vec![UNUSED; mesh.points.len()];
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
    if attributes {
        add_attributes(&mut out, mesh, surface, reversed);
    }
    out
}

fn add_attributes(out: &mut Tessellation, mesh: &FaceMesh, surface: &Surface, reversed: bool) {
    let ([least, most], domain) = (extent(&mesh.points), surface.domain());
    // A slanting seam makes a closed face span a little over one period. A picture still has to meet itself.
    let span = Vec2::from_fn(|axis, _| {
        let (span, period) = ((most - least)[axis].max(f64::MIN_POSITIVE), domain[axis].length());
        if domain[axis].periodic && span > period && span < 1.5 * period { period } else { span }
    });
    for &uv in &out.parameters {
        let normal = surface.normal(uv) * if reversed { -1.0 } else { 1.0 };
        let share = (uv - least).component_div(&span);
        out.mesh.normals.push(normal.map(|c| c as f32 + 0.0).into());
        out.mesh.uvs.push([if reversed { 1.0 - share.x } else { share.x } as f32, share.y as f32]);
    }
}

/// The faces as one mesh, in order.
pub(super) fn join(faces: &[Tessellation]) -> Tessellation {
    let mut whole = Tessellation::default();
    let mesh = &mut whole.mesh;
    mesh.positions.reserve(faces.iter().map(|face| face.mesh.positions.len()).sum());
    mesh.triangles.reserve(faces.iter().map(|face| face.mesh.triangles.len()).sum());
    mesh.faces.reserve(mesh.triangles.capacity());
    for (number, face) in faces.iter().enumerate() {
        let first = mesh.positions.len() as u32;
        mesh.triangles.extend(face.mesh.triangles.iter().map(|corners| corners.map(|corner| corner + first)));
        mesh.faces.resize(mesh.triangles.len(), number as u32);
        mesh.positions.extend(&face.mesh.positions);
        mesh.normals.extend(&face.mesh.normals);
        mesh.uvs.extend(&face.mesh.uvs);
        whole.parameters.extend(&face.parameters);
    }
    whole
}
