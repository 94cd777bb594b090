//! Giving every edge two triangles, where a solid touches itself or another along it.

use rustc_hash::FxHashMap;

use super::{Edge, Fans, Joint, Mesh};

impl Mesh {
    /// The same shape, in which each further pair of triangles at an edge has a vertex of its own on that edge. That
    /// outlasts joining equal positions. `None` where no edge has two pairs.
    pub fn with_pairs_parted(&self) -> Option<Self> {
        let fans = Fans::new(self, true);
        let ends = |edge: &Edge| {
            let [from, to] = self.side(edge.sides[0]).map(|vertex| fans.ids[vertex]);
            (from.min(to), from.max(to))
        };
        let mut edges = self.edges(&fans, 0.0, false);
        edges.retain(|edge| matches!(edge.joint, Joint::Smooth | Joint::Sharp));
        let mut crowded = edges.chunk_by(|a, b| ends(a) == ends(b)).filter(|pairs| pairs.len() > 1).peekable();
        crowded.peek()?;

        // For each side that is cut, the new vertex.
        let (mut cuts, mut sources) = (FxHashMap::default(), Vec::from_iter(0..self.positions.len() as u32));
        let mut places = Vec::new();
        for pairs in crowded {
            let [from, to] = self.side(pairs[0].sides[0]).map(|vertex| self.positions[vertex]);
            for (index, pair) in pairs.iter().enumerate().skip(1) {
                places.push(from.lerp(&to, index as f64 / pairs.len() as f64));
                cuts.extend(pair.sides.map(|side| (side, sources.len() as u32)));
                sources.push(self.side(pair.sides[0])[0] as u32);
            }
        }
        let mut mesh = Self { triangles: Vec::new(), faces: Vec::new(), ..self.clone() };
        mesh.gather_vertices(&sources);
        mesh.positions[self.positions.len()..].copy_from_slice(&places);
        for ((triangle, &face), number) in self.triangles.iter().zip(&self.faces).zip(0..) {
            let corner_and_cut =
                |corner: u32| [Some(triangle[corner as usize]), cuts.get(&(3 * number + corner)).copied()];
            let mut ring: Vec<u32> = (0..3).flat_map(corner_and_cut).flatten().collect();
            // A fan from a new vertex has no flat triangles.
            let hub = ring.iter().position(|&vertex| vertex as usize >= self.positions.len());
            ring.rotate_left(hub.unwrap_or(0));
            mesh.triangles.extend(ring[1..].windows(2).map(|rim| [ring[0], rim[0], rim[1]]));
            mesh.faces.resize(mesh.triangles.len(), face);
        }
        Some(mesh)
    }
}
