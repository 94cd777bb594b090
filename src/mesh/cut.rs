//! Cutting a mesh with a plane, and capping the cut.

use rustc_hash::FxHashMap;

use super::{Distinct, Mesh, unit_normal, unpaired_edges};
use crate::geom::{Bounds, Frame, Region, Vec2, Vec3, position_key, round_pairs};

/// What a cut leaves of a mesh.
pub struct Cut {
    pub mesh: Mesh,
    /// For each vertex before those of the cap, two of the old mesh and how far it lies from the first to the second.
    pub sources: Vec<(u32, u32, f64)>,
}

impl Mesh {
    /// The part of the mesh below the XY plane of a frame. Vertices within `slack` of the plane count as on it.
    pub fn cut(&self, plane: &Frame, slack: f64) -> Cut {
        let height =
            |&position: &Vec3| Some(plane.local(position).z).filter(|height| height.abs() > slack).unwrap_or(0.0);
        let heights: Vec<f64> = self.positions.iter().map(height).collect();
        let (mut mesh, mut sources) = (Self::default(), Vec::new());
        let (mut kept, mut crossings) = (vec![None; heights.len()], FxHashMap::default());
        for (triangle, &face) in self.triangles.iter().zip(&self.faces) {
            if triangle.iter().all(|&vertex| heights[vertex as usize] >= 0.0) {
                continue;
            }
            let mut polygon = smallvec::SmallVec::<[u32; 4]>::new();
            for (&from, &to) in round_pairs(triangle) {
                let mut add = |source| {
                    sources.push(source);
                    sources.len() as u32 - 1
                };
                let (start, end) = (heights[from as usize], heights[to as usize]);
                if start <= 0.0 {
                    polygon.push(*kept[from as usize].get_or_insert_with(|| add((from, from, 0.0))));
                }
                if start * end < 0.0 {
                    // Measured from the kept end, so that the faces on both sides get the very same position.
                    let source =
                        if start < 0.0 { (from, to, start / (start - end)) } else { (to, from, end / (end - start)) };
                    polygon.push(*crossings.entry((source.0, source.1)).or_insert_with(|| add(source)));
                }
            }
            mesh.triangles.extend((2..polygon.len()).map(|corner| [polygon[0], polygon[corner - 1], polygon[corner]]));
            mesh.faces.resize(mesh.triangles.len(), face);
        }
        let mut cut = Cut { mesh, sources };
        cut.mesh.positions = cut.blend(&self.positions, |a, b, share| a + (b - a) * share);
        let wide = |normal: [f32; 3]| Vec3::from(normal.map(f64::from));
        cut.mesh.normals =
            cut.blend(&self.normals, |a, b, share| if a == b { a } else { unit_normal(wide(a).lerp(&wide(b), share)) });
        cut.mesh.uvs = cut.blend(&self.uvs, |a, b, share| [0, 1].map(|i| a[i] + (b[i] - a[i]) * share as f32));
        cut.mesh.colors = cut.blend(&self.colors, |a, b, share| {
            [0, 1, 2].map(|i| (f64::from(a[i]) * (1.0 - share) + f64::from(b[i]) * share).round() as u8)
        });
        cut
    }
}

impl Cut {
    /// A value for each vertex, from those of the old mesh; none where it had none.
    pub fn blend<T: Copy>(&self, values: &[T], mix: impl Fn(T, T, f64) -> T) -> Vec<T> {
        let sources = if values.is_empty() { &[][..] } else { &self.sources };
        sources.iter().map(|&(from, to, share)| mix(values[from as usize], values[to as usize], share)).collect()
    }

    /// Closes the loops that lie in the plane with one new face. Returns its vertices in the plane's coordinates, or
    /// `None` if the loops are a hopeless tangle.
    pub fn cap(&mut self, plane: &Frame, slack: f64, face: u32) -> Option<Vec<Vec2>> {
        let mesh = &mut self.mesh;
        // Twice the slack takes in the rounding of the new vertices.
        let on_plane: Vec<bool> =
            mesh.positions.iter().map(|&position| plane.local(position).z >= -2.0 * slack).collect();
        let sides = mesh.triangles.iter().flat_map(|&[a, b, c]| [[b, a], [c, b], [a, c]]);
        let rim: Vec<u32> = sides.filter(|ends| ends.iter().all(|&end| on_plane[end as usize])).flatten().collect();
        let welded = Distinct::by(rim.len(), |index| position_key(mesh.positions[rim[index] as usize]));
        let vertices: Vec<u32> = welded.firsts.iter().map(|&first| rim[first as usize]).collect();
        let flat: Vec<Vec2> =
            vertices.iter().map(|&vertex| plane.local(mesh.positions[vertex as usize]).xy()).collect();
        let outlines = loops(vertices.len(), welded.ids.as_chunks().0.iter().copied());
        let order = outlines.concat();
        if order.is_empty() {
            return Some(Vec::new());
        }

        let lengths: Vec<usize> = outlines.iter().map(Vec::len).collect();
        let region = Region::new(order.iter().map(|&point| flat[point as usize]).collect(), &lengths)?;
        let own = region.triangles().filter(|corners| corners.iter().all(|&corner| corner < order.len()));
        let mut triangles: Vec<[u32; 3]> = own.map(|corners| corners.map(|corner| order[corner])).collect();
        // Where loops touch or cross, the region's outline strays from them. Fans over the difference keep it closed.
        let wanted = outlines.iter().flat_map(|outline| round_pairs(outline).map(|(&a, &b)| [a, b]));
        let difference: Vec<[u32; 2]> =
            wanted.chain(triangles.iter().flat_map(|&[a, b, c]| [[b, a], [c, b], [a, c]])).collect();
        for gap in loops(vertices.len(), difference.iter().copied()) {
            triangles.extend((2..gap.len()).map(|corner| [gap[0], gap[corner - 1], gap[corner]]));
        }

        let (first, bounds) = (mesh.positions.len() as u32, Bounds::of(flat.iter().map(|point| point.push(0.0))));
        mesh.gather_vertices(&(0..first).chain(vertices).collect::<Vec<u32>>());
        mesh.normals.iter_mut().skip(first as usize).for_each(|normal| *normal = unit_normal(plane.z));
        for (uv, point) in mesh.uvs.iter_mut().skip(first as usize).zip(&flat) {
            *uv = (point - bounds.min.xy())
                .component_div(&(bounds.max - bounds.min).xy().add_scalar(f64::MIN_POSITIVE))
                .cast()
                .into();
        }
        mesh.triangles.extend(triangles.iter().map(|corners| corners.map(|corner| first + corner)));
        mesh.faces.resize(mesh.triangles.len(), face);
        Some(flat)
    }
}

/// The closed loops of the directed edges that no opposite one cancels. No loop passes a vertex twice.
fn loops(vertices: usize, edges: impl Iterator<Item = [u32; 2]> + Clone) -> Vec<Vec<u32>> {
    let mut onward = vec![Vec::new(); vertices];
    unpaired_edges(vertices, edges).into_iter().for_each(|[from, to]| onward[from as usize].push(to));
    let (mut loops, mut place) = (Vec::new(), vec![None; vertices]);
    for start in 0..vertices as u32 {
        let mut path = vec![start];
        place[start as usize] = Some(0);
        while let Some(&at) = path.last() {
            match onward[at as usize].pop().map(|next| (next, place[next as usize])) {
                Some((next, None)) => {
                    place[next as usize] = Some(path.len());
                    path.push(next);
                }
                Some((_, Some(index))) => {
                    loops.push(path[index..].to_vec());
                    path.drain(index + 1..).for_each(|vertex| place[vertex as usize] = None);
                }
                None => {
                    place[at as usize] = None;
                    path.pop();
                }
            }
        }
    }
    loops
}
