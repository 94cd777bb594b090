//! For the formats that have instances: each mesh once, in 32 bits, and where it is placed.

use nalgebra::Matrix3;
use rayon::prelude::*;

use super::WriteError;
use super::rounding::{Rounded, check_error};
use crate::geom::{Bounds, Transform};
use crate::mesh::Distinct;
use crate::scene::{Instance, MaterialId, MeshedPart, Scene};

/// A part that lies farther than this many times its size from its own origin is moved there, to keep its digits.
const FAR: f64 = 64.0;

/// A part with one set of materials, in the file's units and axes.
pub struct Body<'a> {
    pub part: &'a MeshedPart,
    pub materials: &'a [MaterialId],
    /// The map that was applied to the part's positions. It may mirror.
    pub baked: Transform,
    pub rounded: Rounded<'a>,
}

/// An instance of a body.
pub struct Placed {
    pub body: usize,
    pub node: usize,
    /// In the file's units and axes. It never shears or mirrors, which not every program follows.
    pub placement: Transform,
}

/// The bodies of a scene and their instances, for a file whose axes are `turn` of ours and whose unit is `unit` mm.
pub fn bodies<'a>(
    scene: &'a Scene,
    turn: &Matrix3<f64>,
    unit: f64,
) -> Result<(Vec<Body<'a>>, Vec<Placed>), WriteError> {
    let instances: Vec<&Instance> =
        scene.instances.iter().filter(|instance| !scene.parts[instance.part].mesh.triangles.is_empty()).collect();
    let factors: Vec<[Matrix3<f64>; 2]> = instances.iter().map(|instance| factor(&instance.placement)).collect();
    let distinct = Distinct::by(instances.len(), |index| {
        (instances[index].part, &instances[index].materials, factors[index][1].map(f64::to_bits))
    });
    let body = |&first: &u32| {
        let (instance, [_, inner]) = (instances[first as usize], factors[first as usize]);
        let part = &scene.parts[instance.part];
        let bounds = Bounds::of_mapped(&part.mesh.positions, |point| point);
        let mut baked = Transform { linear: turn * inner / unit, ..Transform::IDENTITY };
        if bounds.centre().norm() > FAR * bounds.diagonal() {
            baked.translation = -(baked.linear * bounds.centre());
        }
        Body { part, materials: &instance.materials, baked, rounded: Rounded::new(&part.mesh, &baked) }
    };
    let bodies: Vec<Body> = distinct.firsts.par_iter().map(body).collect();

    let place = |((instance, [outer, _]), &body): ((&&Instance, &[Matrix3<f64>; 2]), &u32)| {
        let (body, linear) = (body as usize, turn * outer * turn.transpose());
        let translation = turn * instance.placement.translation / unit - linear * bodies[body].baked.translation;
        Placed { body, node: instance.node, placement: Transform { linear, translation } }
    };
    let placed: Vec<Placed> = instances.iter().zip(&factors).zip(&distinct.ids).map(place).collect();
    // Most readers round placements to 32 bits as well.
    let error = |Placed { body, placement, .. }: &Placed| {
        let shift = placement.translation.map(|x| f64::from(x as f32) - x).norm();
        (bodies[*body].rounded.error * placement.stretch() + shift) * unit
    };
    check_error(scene, placed.iter().map(error).fold(0.0, f64::max))?;
    Ok((bodies, placed))
}

/// A linear map as one that only turns and scales, after one that is to be baked into the mesh.
fn factor(placement: &Transform) -> [Matrix3<f64>; 2] {
    let [x, y, z] = [0, 1, 2].map(|axis| placement.linear.column(axis).normalize());
    if [x.dot(&y), y.dot(&z), z.dot(&x)].iter().any(|cosine| cosine.abs() > 1e-6 || cosine.is_nan()) {
        return [Matrix3::identity(), placement.linear];
    }
    let mirror = Matrix3::from_diagonal(&[if placement.mirrors() { -1.0 } else { 1.0 }, 1.0, 1.0].into());
    [placement.linear * mirror, mirror]
}
