//! Sections: a scene with one side of a plane removed, and each cut solid capped.

use std::str::FromStr;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::Deserialize;

use super::{Instance, Material, MaterialId, MeshedPart, Scene, numbers};
use crate::geom::{Bounds, Frame, Vec3};

/// A vertex this near the plane, as a share of its part's diagonal, lies on it. It is above the rounding of a mesh
/// file, so that a cut along a face does not shave it.
const SLACK: f64 = 1e-6;
/// Parts take turns, so that neighbours are told apart.
const HATCH_ANGLES: [f32; 6] = [45.0, 135.0, 30.0, 120.0, 60.0, 150.0];

/// The plane of the points p with `normal` · p = `offset`.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub struct Section {
    /// A unit vector, towards the side that the isometric camera is on.
    pub normal: Vec3,
    /// `None` for the plane through the middle of the model.
    pub offset: Option<f64>,
}

impl FromStr for Section {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (direction, offset) = text.split_once('=').map_or((text, None), |(left, right)| (left, Some(right)));
        let axis = ["x", "y", "z"].iter().position(|name| name.eq_ignore_ascii_case(direction.trim()));
        let read = || {
            let normal = axis.map(|axis| Vec3::ith(axis, 1.0)).or_else(|| numbers(direction).map(Vec3::from))?;
            let length = Some(normal.norm()).filter(|length| length.is_normal())?;
            let length = if normal.x - normal.y + normal.z < 0.0 { -length } else { length };
            let offset = match offset {
                Some(offset) => Some(numbers::<1>(offset)?[0] / length),
                None => None,
            };
            Some(Self { normal: normal / length, offset })
        };
        read().ok_or_else(|| {
            format!("'{text}' is not a plane; give z=5, z for the middle, or A,B,C=D for Ax + By + Cz = D")
        })
    }
}

from_text!(Section);

/// Why a scene cannot be cut.
#[derive(Debug, thiserror::Error)]
pub enum SectionError {
    #[error(
        "--section leaves nothing: give a plane through the model, which spans x={}..{}, y={}..{} and z={}..{}, or use \
         --section-flip",
        .0.min.x as f32, .0.max.x as f32, .0.min.y as f32, .0.max.y as f32, .0.min.z as f32, .0.max.z as f32
    )]
    Nothing(Bounds),
    #[error("--section: the cut through '{0}' crosses itself too often to be capped")]
    Tangled(String),
}

/// What becomes of an instance.
enum Fate {
    Kept,
    Removed,
    /// Its new part, and whether that has a cap.
    Cut(Box<MeshedPart>, bool),
}

impl Scene {
    /// Removes what is on the normal's side of the plane or, with `flip`, on the other. Each instance that is cut gets
    /// a part of its own, whose last face is its cap. The parts' edges are not kept.
    pub(super) fn cut(&mut self, section: &Section, flip: bool) -> Result<(), SectionError> {
        let (bounds, sign) = (self.bounds(), if flip { -1.0 } else { 1.0 });
        let offset = section.offset.unwrap_or(section.normal.dot(&bounds.centre()));
        let boxes: Vec<Bounds> =
            self.parts.iter().map(|part| Bounds::of(part.mesh.positions.iter().copied())).collect();
        let fate = |instance: &Instance| {
            let normal = instance.placement.linear.transpose() * section.normal * sign;
            let offset = (offset - section.normal.dot(&instance.placement.translation)) * sign;
            let own = &boxes[instance.part];
            let origin = own.centre() - normal * ((normal.dot(&own.centre()) - offset) / normal.norm_squared());
            cut_part(&self.parts[instance.part], own, &Frame::new(origin, normal, Vec3::x()), instance.materials.len())
        };
        let fates: Vec<Fate> = self.instances.par_iter().map(fate).collect::<Result<_, _>>()?;

        let mut whole = std::mem::take(&mut self.parts);
        let (mut numbers, mut hatched, mut angles) =
            (vec![None; whole.len()], FxHashMap::default(), (0..HATCH_ANGLES.len()).cycle());
        for (mut instance, fate) in std::mem::take(&mut self.instances).into_iter().zip(fates) {
            let mut add = |part: MeshedPart| {
                self.parts.push(part);
                self.parts.len() - 1
            };
            match fate {
                Fate::Removed => continue,
                Fate::Kept => {
                    instance.part =
                        *numbers[instance.part].get_or_insert_with(|| add(std::mem::take(&mut whole[instance.part])))
                }
                Fate::Cut(part, capped) => {
                    instance.part = add(*part);
                    if let Some(angle) = capped.then(|| angles.next()).flatten() {
                        let body = commonest(&instance.materials);
                        let cap = *hatched.entry((body, angle)).or_insert_with(|| {
                            let Material { color, opacity, ior, emission, .. } = self.materials[body as usize];
                            self.materials.push(Material {
                                color,
                                opacity,
                                ior,
                                emission,
                                hatch: Some(HATCH_ANGLES[angle]),
                                ..Material::default()
                            });
                            self.materials.len() as MaterialId - 1
                        });
                        instance.materials = [&instance.materials[..], &[cap]].concat().into();
                    }
                }
            }
            self.instances.push(instance);
        }
        if self.instances.is_empty() { Err(SectionError::Nothing(bounds)) } else { Ok(()) }
    }
}

fn cut_part(part: &MeshedPart, bounds: &Bounds, plane: &Frame, faces: usize) -> Result<Fate, SectionError> {
    let slack = SLACK * bounds.diagonal();
    let below = |points: &[Vec3]| points.iter().all(|&point| plane.local(point).z <= slack);
    if bounds.is_empty() || bounds.corners().iter().all(|&corner| plane.local(corner).z > slack) {
        return Ok(Fate::Removed);
    }
    if below(&bounds.corners()) || below(&part.mesh.positions) {
        return Ok(Fate::Kept);
    }
    let mut cut = part.mesh.cut(plane, slack);
    if cut.mesh.triangles.is_empty() {
        return Ok(Fate::Removed);
    }
    let mut parameters = cut.blend(&part.parameters, |a, b, share| a.lerp(&b, share));
    // A sheet has no inside to show. A mesh with a few cracks is still meant as a solid.
    let is_body = match &part.brep {
        Some(brep) => brep.is_closed(),
        None => part.mesh.open_edges().len() * 100 <= part.mesh.triangles.len(),
    };
    let cap = if is_body { cut.cap(plane, slack, faces as u32) } else { Some(Vec::new()) };
    let cap = cap.ok_or_else(|| SectionError::Tangled(part.name.clone()))?;
    if !parameters.is_empty() {
        parameters.extend(&cap);
    }
    let MeshedPart { exact, solid, metric_scale, .. } = *part;
    let (name, brep, meshing) = (part.name.clone(), part.brep.clone(), part.meshing.clone());
    Ok(Fate::Cut(
        Box::new(MeshedPart {
            name,
            mesh: cut.mesh,
            exact,
            solid,
            brep,
            parameters,
            meshing,
            metric_scale,
            ..MeshedPart::default()
        }),
        !cap.is_empty(),
    ))
}

fn commonest(materials: &[MaterialId]) -> MaterialId {
    let mut sorted = materials.to_vec();
    sorted.sort_unstable();
    sorted.chunk_by(PartialEq::eq).max_by_key(|run| run.len()).map_or(0, |run| run[0])
}
