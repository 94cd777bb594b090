//! B-rep to mesh.
//!
//! Each edge is sampled once (`edges`), and the faces on it use those very positions, so the mesh has no cracks.
//! Each face (`face`) carries its loops into its surface's parameters (`chart`), cuts them open if they go round it
//! (`seam`), triangulates, and adds points (`refine`) until its measured distance from the surface (`gauge`) keeps
//! within the tolerance. A face may ask for finer edges (`outline`), and it and its neighbours are then amended
//! (`amend`) or meshed again.

mod amend;
mod assemble;
mod chart;
mod edges;
mod face;
mod gauge;
mod nesting;
mod orient;
mod outline;
mod patch;
mod peak;
mod polyline;
mod preview;
mod refine;
mod rows;
mod seam;
mod sizing;

use std::f64::consts::TAU;

use rustc_hash::FxHashSet;

pub use preview::extreme_points;

pub use crate::brep::FaceError;
use crate::brep::{Brep, Face};
use crate::geom::{Surface, Vec2, Vec3, position_key};
use crate::mesh::Mesh;
use crate::parallel;
use face::{FaceMesh, Setback};
use orient::Tally;
use outline::Outline;
use polyline::Polyline;

/// How often faces may ask for finer edges. Loops that still cross then do so in the file itself.
const MOST_ROUNDS: usize = 8;

/// About how many triangles are given their final form by one task.
const RUN: usize = 2048;

/// The most triangles that one part may need.
pub const MAX_TRIANGLES: usize = 50_000_000;

/// How finely to mesh, and what to keep.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// The largest distance between mesh and surface, in millimetres.
    pub tolerance: f64,
    /// The largest turn of one segment, in radians.
    pub angle: f64,
    /// Whether to compute normals, UVs and parameters.
    pub attributes: bool,
}

/// A meshed part. Its normals are analytic, and each face's UVs span the unit square.
#[derive(Clone, Debug, Default)]
pub struct Tessellation {
    pub mesh: Mesh,
    /// For each position, the parameters of its face's surface there.
    pub parameters: Vec<Vec2>,
    /// The largest distance measured between mesh and surface.
    pub deviation: f64,
    /// The faces that are missing from the mesh.
    pub failures: Vec<FaceError>,
}

/// The settings ask for more than [`MAX_TRIANGLES`].
#[derive(Clone, Debug, thiserror::Error)]
#[error("this would need more than {MAX_TRIANGLES} triangles; use a larger tolerance or angle")]
pub struct TooFine;

/// Meshes a part, and calls `face_done` once per face.
pub fn tessellate(brep: &Brep, settings: &Settings, face_done: &(dyn Fn() + Sync)) -> Result<Tessellation, TooFine> {
    // Three segments are the fewest that go round anything.
    let settings = Settings { angle: settings.angle.min(TAU / 3.0), ..*settings };
    if preview::expected_triangles(brep, &settings) > MAX_TRIANGLES as f64 {
        return Err(TooFine);
    }
    let (results, polylines) = mesh_faces(brep, &settings, face_done);
    let sag = polylines.into_iter().map(|polyline| polyline.sag).fold(0.0, f64::max);
    let mut failures = brep.unreadable.clone();
    let keep = |result: FaceResult| result.map_err(|failure| failures.push(failure)).unwrap_or_default();
    let (meshes, tallies): (Vec<FaceMesh>, Vec<Tally>) = results.into_iter().map(keep).unzip();
    let triangles: usize = meshes.iter().map(|mesh| mesh.triangles.len()).sum();
    if triangles > MAX_TRIANGLES {
        return Err(TooFine);
    }

    let (reversed, closed) = orient::outsides(brep, &meshes, &tallies, settings.tolerance);
    if !closed
        && failures.is_empty()
        && brep.is_closed()
        && let Some((face, at)) = orient::open_face(&meshes, &reversed)
    {
        failures
            .push(brep.faces[face].error(format!("it does not meet its neighbours at ({}, {}, {})", at.x, at.y, at.z)));
    }

    let work = triangles as f64 * if settings.attributes { 0.05 } else { 0.01 };
    let faces_per_run = (meshes.len() * RUN / triangles.max(1)).max(1);
    let finish = |run: usize| {
        let mut out = Tessellation::default();
        for face in run * faces_per_run..meshes.len().min((run + 1) * faces_per_run) {
            let surface = &brep.faces[face].surface;
            assemble::add_face(&mut out, face, &meshes[face], surface, reversed[face], settings.attributes);
        }
        out
    };
    let runs = parallel::map_range(meshes.len().div_ceil(faces_per_run), work, finish);
    let deviation = meshes.into_iter().map(|mesh| mesh.deviation).fold(sag, f64::max);
    Ok(Tessellation { deviation, failures, ..assemble::join(runs) })
}

type FaceResult = Result<(FaceMesh, Tally), FaceError>;

/// Every face's mesh, and the polylines of the edges that they share.
fn mesh_faces(brep: &Brep, settings: &Settings, face_done: &(dyn Fn() + Sync)) -> (Vec<FaceResult>, Vec<Polyline>) {
    let mut polylines = edges::sample_all(brep, settings);
    let mut results: Vec<FaceResult> = vec![Ok(Default::default()); brep.faces.len()];
    // Splitting must not multiply a face's segments without end.
    let most_samples: Vec<usize> = brep.faces.iter().map(|face| 16 * samples(face, &polylines) + 500).collect();
    // Each face that is to be meshed, with the mesh that it had before the last samples were added.
    let mut due: Vec<(usize, Option<Box<FaceMesh>>)> = (0..brep.faces.len()).map(|face| (face, None)).collect();
    let mut added = FxHashSet::default();
    for round in 0..=MOST_ROUNDS {
        let work = due.iter().map(|(face, _)| microseconds(&brep.faces[*face], &polylines)).sum();
        let outcomes = parallel::map_range(due.len(), work, |index| {
            let (number, before) = &due[index];
            let (face, tolerance) = (&brep.faces[*number], settings.tolerance);
            let outline = Outline { brep, polylines: &polylines, face, tolerance };
            let may_split = round < MOST_ROUNDS && samples(face, &polylines) < most_samples[*number];
            let is_new = |position: Vec3| added.contains(&position_key(position));
            let kept = before.as_deref().and_then(|mesh| amend::amended(mesh.clone(), &outline, is_new));
            let outcome = kept.map_or_else(|| face::mesh(&outline, settings, may_split), Ok);
            if round == 0 {
                face_done();
            }
            outcome.map(|mesh| (Tally::of(&mesh, brep), mesh))
        });
        let mut splits = Vec::new();
        for (&(face, _), outcome) in due.iter().zip(outcomes) {
            results[face] = match outcome {
                Ok((tally, mesh)) => Ok((mesh, tally)),
                Err(Setback::Failed(failure)) => Err(failure),
                Err(Setback::Coarse(more, draft)) => {
                    splits.extend(more);
                    Ok((*draft.unwrap_or_default(), Tally::default()))
                }
            };
        }
        if splits.is_empty() {
            break;
        }
        added = splits.iter().map(|split| position_key(split.sample.position)).collect();
        let changed = edges::split(&mut polylines, splits);
        let faces = brep.faces.iter().zip(&mut results).enumerate();
        let touched = faces.filter(|(_, (face, _))| face.coedges().any(|coedge| changed[coedge.edge.0 as usize]));
        let take = |result: &mut FaceResult| result.as_mut().ok().map(|own| std::mem::take(&mut own.0));
        due = touched
            .map(|(number, (_, result))| (number, take(result).filter(FaceMesh::is_worth_keeping).map(Box::new)))
            .collect();
    }
    (results, polylines)
}

/// About how long a face takes to mesh.
fn microseconds(face: &Face, polylines: &[Polyline]) -> f64 {
    let per_sample = match face.surface {
        Surface::Plane(_) => 0.2,
        Surface::Cylinder { .. } | Surface::Cone { .. } => 0.5,
        Surface::Torus { .. } => 3.0,
        _ => 10.0,
    };
    samples(face, polylines) as f64 * per_sample
}

fn samples(face: &Face, polylines: &[Polyline]) -> usize {
    face.coedges().map(|coedge| polylines[coedge.edge.0 as usize].samples.len()).sum()
}
