//! Laying one exact face flat, in millimetres.

use super::{Corners, extent};
use crate::geom::{Surface, Vec2};
use crate::scene::MeshedPart;

/// Lengths along a parameter are summed in so many steps.
const STEPS: usize = 64;

/// Each face laid flat by itself, unmirrored as seen from outside, with the corner of its bounds at the origin.
pub(super) fn faces(part: &MeshedPart) -> Corners {
    let mesh = &part.mesh;
    let mut corners: Corners =
        mesh.triangles.iter().map(|triangle| triangle.map(|vertex| part.parameters[vertex as usize])).collect();
    let mut rest = &mut corners[..];
    for run in mesh.faces.chunk_by(PartialEq::eq) {
        let triangles = rest.split_off_mut(..run.len()).unwrap_or_default();
        // The cap of a section is not among the exact faces, and its parameters are flat already.
        if let Some(face) = part.brep.as_ref().and_then(|brep| brep.faces.get(run[0] as usize)) {
            let flat = flattening(&face.surface, extent(triangles.iter().copied()));
            let mirror = Vec2::new(if face.reversed { -1.0 } else { 1.0 }, 1.0);
            triangles.as_flattened_mut().iter_mut().for_each(|corner| *corner = flat(*corner).component_mul(&mirror));
        }
        let [least, _] = extent(triangles.iter().copied());
        triangles.as_flattened_mut().iter_mut().for_each(|corner| *corner -= least);
    }
    corners
}

/// A map from a range of parameters to the plane. It keeps all lengths on planes, cylinders, cones and upright
/// extrusions, and elsewhere those along the two middle lines.
fn flattening(surface: &Surface, [least, most]: [Vec2; 2]) -> Box<dyn Fn(Vec2) -> Vec2> {
    let middle = (least + most) / 2.0;
    match *surface {
        Surface::Plane(_) => Box::new(|uv| uv),
        Surface::Cylinder { radius, .. } => Box::new(move |uv| Vec2::new(uv.x * radius, uv.y)),
        // A sector about the apex, with the middle ruling upright.
        Surface::Cone { radius, slope, .. } if slope.abs() > 1e-6 => Box::new(move |uv| {
            let slant = (1.0 + slope * slope).sqrt();
            let (sin, cos) = libm::sincos((uv.x - middle.x) * slope / slant);
            Vec2::new(sin, cos) * ((radius + slope * uv.y) * slant / slope)
        }),
        _ => {
            let step = (most - least).add_scalar(f64::MIN_POSITIVE) / STEPS as f64;
            let lengths = [0, 1].map(|axis| {
                let mut lengths = [0.0; STEPS + 1];
                for index in 0..STEPS {
                    let mut uv = middle;
                    uv[axis] = least[axis] + (index as f64 + 0.5) * step[axis];
                    let jet = surface.eval(uv);
                    lengths[index + 1] = lengths[index] + [jet.du, jet.dv][axis].norm() * step[axis];
                }
                lengths
            });
            Box::new(move |uv| {
                Vec2::from_fn(|axis, _| {
                    let place = (uv[axis] - least[axis]) / step[axis];
                    let (index, lengths) = ((place as usize).min(STEPS - 1), &lengths[axis]);
                    lengths[index] + (lengths[index + 1] - lengths[index]) * (place - index as f64)
                })
            })
        }
    }
}
