//! The bridge from truck-modeling's solids.

use std::sync::Arc;

use nalgebra::{Matrix3, Matrix4};
use truck_modeling as truck;

use super::{Brep, Coedge, Face, VertexId, reverse_loop};
use crate::geom::{Curve, CurveSpan, Frame, Knots, NurbsCurve, NurbsSurface, Surface, Transform, Vec3};

/// A truck solid holds something that a [`Brep`] cannot.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct UnsupportedGeometry(String);

/// The same solid as a [`Brep`]. Its first shell is the outer one.
pub fn from_truck(solid: &truck::Solid) -> Result<Brep, UnsupportedGeometry> {
    let mut brep = Brep::default();
    for shell in solid.compress().boundaries {
        let vertices: Vec<VertexId> = shell.vertices.iter().map(|vertex| brep.add_vertex(point(vertex))).collect();
        let mut edges: Vec<Coedge> = Vec::new();
        for edge in &shell.edges {
            let span = span(&edge.curve, &Transform::IDENTITY).map_err(UnsupportedGeometry)?;
            edges.push(brep.add_edge(span, [vertices[edge.vertices.0], vertices[edge.vertices.1]]));
        }
        for face in &shell.faces {
            let (surface, flipped) = surface(&face.surface).map_err(UnsupportedGeometry)?;
            let mut loops: Vec<Vec<Coedge>> = Vec::new();
            for wire in &face.boundaries {
                let mut coedges: Vec<_> =
                    wire.iter().map(|used| Coedge { forward: used.orientation, ..edges[used.index] }).collect();
                if !face.orientation {
                    reverse_loop(&mut coedges);
                }
                loops.push(coedges);
            }
            let entity = brep.faces.len() as u64 + 1;
            brep.faces.push(Face { entity, surface, reversed: face.orientation == flipped, loops });
        }
        brep.end_shell(!brep.shells.is_empty());
    }
    Ok(brep.finish())
}

fn point(point: &truck::Point3) -> Vec3 {
    Vec3::new(point.x, point.y, point.z)
}

/// Splits homogeneous control points into points and weights.
fn unweigh<'a>(points: impl IntoIterator<Item = &'a truck::Vector4>) -> (Vec<Vec3>, Vec<f64>) {
    points.into_iter().map(|p| (Vec3::new(p.x, p.y, p.z) / p.w, p.w)).unzip()
}

fn span(curve: &truck::Curve, placement: &Transform) -> Result<CurveSpan, String> {
    let (knots, (points, weights)) = match curve {
        truck::Curve::Line(line) => {
            return Ok(CurveSpan::segment(placement.point(point(&line.0)), placement.point(point(&line.1))));
        }
        truck::Curve::BSplineCurve(spline) => {
            (spline.knot_vec(), spline.control_points().iter().map(|p| (point(p), 1.0)).unzip())
        }
        truck::Curve::NurbsCurve(spline) => (spline.knot_vec(), unweigh(spline.control_points())),
        truck::Curve::IntersectionCurve(_) => return Err("an intersection curve has no exact form".into()),
    };
    let points: Vec<Vec3> = points.into_iter().map(|point| placement.point(point)).collect();
    let knots = Knots::new(knots.len() - points.len() - 1, knots.to_vec())?;
    let domain = knots.domain();
    let curve = Curve::Nurbs(Arc::new(NurbsCurve::new(knots, &points, Some(&weights))?));
    Ok(CurveSpan { curve, start: domain.min, end: domain.max })
}

/// The surface, and whether its normal is opposite to truck's.
pub fn surface(surface: &truck::Surface) -> Result<(Surface, bool), String> {
    let (knots, degrees, (points, weights)) = match surface {
        truck::Surface::Plane(plane) => {
            let [u, v] = [plane.u_axis(), plane.v_axis()].map(|axis| Vec3::new(axis.x, axis.y, axis.z));
            return Ok((Surface::Plane(Frame::new(point(&plane.origin()), u.cross(&v), u)), false));
        }
        truck::Surface::RevolutedCurve(placed) => {
            let matrix = Matrix4::from_fn(|row, column| placed.transform()[column][row]);
            let placement =
                Transform { linear: matrix.fixed_view::<3, 3>(0, 0).into(), translation: matrix.column(3).xyz() };
            let squares = placement.linear.transpose() * placement.linear;
            if (squares - Matrix3::identity() * squares[0]).abs().max() > 1e-9 * squares[0] {
                return Err("a revolved surface is scaled unevenly".into());
            }
            let (revolved, turning) = (placed.entity(), if placement.mirrors() { -1.0 } else { 1.0 });
            let axis = placement.linear * Vec3::new(revolved.axis().x, revolved.axis().y, revolved.axis().z) * turning;
            let frame = Frame::new(placement.point(point(&revolved.origin())), axis, Vec3::x());
            // truck's first parameter is the curve's and ours is the angle, unless it has swapped them.
            let curve = span(revolved.entity_curve(), &placement)?.curve;
            return Ok((Surface::Revolution { curve, frame }, placed.orientation()));
        }
        truck::Surface::BSplineSurface(spline) => (
            spline.knot_vecs(),
            spline.degrees(),
            spline.control_points().iter().flatten().map(|p| (point(p), 1.0)).unzip(),
        ),
        truck::Surface::NurbsSurface(spline) => {
            (spline.knot_vecs(), spline.degrees(), unweigh(spline.control_points().iter().flatten()))
        }
    };
    let knots = [Knots::new(degrees.0, knots.0.to_vec())?, Knots::new(degrees.1, knots.1.to_vec())?];
    Ok((Surface::Nurbs(Arc::new(NurbsSurface::new(knots, &points, Some(&weights))?)), false))
}
