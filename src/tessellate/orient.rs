//! Deciding which side of each face is the outside.
//!
//! Files' flags are usually right, and a checksum shows that at once. Where they are not, neighbours are made to
//! agree across their edges, and a closed shell is then turned so that it encloses its material.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::face::FaceMesh;
use super::nesting;
use crate::brep::Brep;
use crate::geom::{Vec3, position_key};

/// What a face's mesh adds to its shell.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Tally {
    /// A hash of its border that changes sign with its direction, so that a closed mesh's sum to zero.
    border: u64,
    /// Six times the volume of the cone from the body's first vertex.
    volume: f64,
}

impl Tally {
    pub fn of(mesh: &FaceMesh, brep: &Brep) -> Self {
        let origin = brep.vertices.first().copied().unwrap_or_default();
        let hashes: Vec<u64> =
            mesh.points.iter().map(|point| FxBuildHasher.hash_one(position_key(point.position))).collect();
        let mut tally = Self::default();
        for corners in &mesh.triangles {
            let [a, b, c] = corners.map(|corner| hashes[corner as usize]);
            for (from, to) in [(a, b), (b, c), (c, a)] {
                tally.border = tally
                    .border
                    .wrapping_add(from.wrapping_mul(to.rotate_left(29)))
                    .wrapping_sub(to.wrapping_mul(from.rotate_left(29)));
            }
            let [a, b, c] = corners.map(|corner| mesh.points[corner as usize].position - origin);
            tally.volume += a.dot(&b.cross(&c));
        }
        tally
    }

    fn sum(tallies: &[Self], reversed: &[bool]) -> Self {
        tallies.iter().zip(reversed).fold(Self::default(), |sum, (tally, &reversed)| match reversed {
            false => Self { border: sum.border.wrapping_add(tally.border), volume: sum.volume + tally.volume },
            true => Self { border: sum.border.wrapping_sub(tally.border), volume: sum.volume - tally.volume },
        })
    }
}

/// For each face, whether its outside is opposite to its surface's normal; and whether the mesh is then closed.
pub(super) fn outsides(brep: &Brep, meshes: &[FaceMesh], tallies: &[Tally], tolerance: f64) -> (Vec<bool>, bool) {
    let mut reversed: Vec<bool> = brep.faces.iter().map(|face| face.reversed).collect();
    let mut sums = Vec::new();
    for shell in &brep.shells {
        let (meshes, tallies, reversed) =
            (&meshes[shell.faces.clone()], &tallies[shell.faces.clone()], &mut reversed[shell.faces.clone()]);
        if meshes.len() > 1 && Tally::sum(tallies, reversed).border != 0 {
            agree(meshes, reversed);
        }
        sums.push(Tally::sum(tallies, reversed));
    }
    let mut voids: Vec<bool> = brep.shells.iter().map(|shell| shell.void).collect();
    if voids.contains(&true) && sums.iter().all(|sum| sum.border == 0) {
        voids = nesting::voids(brep, meshes, tolerance);
    }
    for ((shell, sum), void) in brep.shells.iter().zip(sums).zip(voids) {
        if sum.border == 0 && (sum.volume < 0.0) != void {
            reversed[shell.faces.clone()].iter_mut().for_each(|reversed| *reversed ^= true);
        }
    }
    let closed = Tally::sum(tallies, &reversed).border == 0;
    (reversed, closed)
}

/// For each segment of any face's border: the faces on it, and whether each walks it in the order of its key.
type Borders = FxHashMap<[[u64; 3]; 2], smallvec::SmallVec<[(usize, bool); 2]>>;

fn borders(meshes: &[FaceMesh], reversed: &[bool]) -> Borders {
    let mut borders = Borders::default();
    for (face, mesh) in meshes.iter().enumerate() {
        let key = |corner: u32| position_key(mesh.points[corner as usize].position);
        for [from, to] in
            mesh.triangles.iter().flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]).map(|ends| ends.map(key))
        {
            let (users, rising) =
                (borders.entry([from.min(to), from.max(to)]).or_default(), (from < to) != reversed[face]);
            match users.iter().position(|&user| user == (face, !rising)) {
                Some(inner) => drop(users.remove(inner)),
                None => users.push((face, rising)),
            }
        }
    }
    borders
}

/// Turns the fewest faces that make each pair of neighbours walk their shared segments in opposite directions.
fn agree(meshes: &[FaceMesh], reversed: &mut [bool]) {
    let mut neighbours: Vec<Vec<(usize, bool)>> = vec![Vec::new(); meshes.len()];
    for users in borders(meshes, reversed).values() {
        if let [(one, one_rises), (other, other_rises)] = users[..] {
            neighbours[one].push((other, one_rises == other_rises));
            neighbours[other].push((one, one_rises == other_rises));
        }
    }
    neighbours.iter_mut().for_each(|list| list.sort_unstable());
    let mut turned: Vec<Option<bool>> = vec![None; meshes.len()];
    for seed in 0..meshes.len() {
        if turned[seed].is_some() {
            continue;
        }
        turned[seed] = Some(false);
        let (mut group, mut visited) = (vec![(seed, false)], 0);
        while let Some(&(face, turn)) = group.get(visited) {
            for &(neighbour, disagrees) in &neighbours[face] {
                if turned[neighbour].is_none() {
                    turned[neighbour] = Some(turn != disagrees);
                    group.push((neighbour, turn != disagrees));
                }
            }
            visited += 1;
        }
        let seed_is_wrong = 2 * group.iter().filter(|(_, turn)| *turn).count() > group.len();
        group.into_iter().for_each(|(face, turn)| reversed[face] ^= turn != seed_is_wrong);
    }
}

/// The first face with a segment that is not walked equally often each way, and one end of that segment.
pub(super) fn open_face(meshes: &[FaceMesh], reversed: &[bool]) -> Option<(usize, Vec3)> {
    let borders = borders(meshes, reversed);
    let open = borders.iter().filter(|(_, users)| 2 * users.iter().filter(|user| user.1).count() != users.len());
    let (face, key) = open.map(|(ends, users)| (users[0].0, ends[0])).min()?;
    Some((face, key.map(f64::from_bits).into()))
}
