//! The triangles of a primitive: a list, a strip or a fan.

use gltf::json::mesh::{Mode, Primitive};
use gltf::json::validation::Checked::Valid;

use super::accessor::Accessor;
use crate::formats::ReadError;
use crate::mesh::{into_triangles, is_collapsed, keep_used};
use crate::parallel;

/// Triangles, and the vertices that they use unless those are all.
type Triangles = (Vec<[u32; 3]>, Option<Vec<u32>>);

pub fn triangles(primitive: &Primitive, indices: Option<&Accessor>, vertices: usize) -> Result<Triangles, ReadError> {
    let list = indices.filter(|_| primitive.mode == Valid(Mode::Triangles)).and_then(|list| list.triangles(vertices));
    let indices = match (list, indices) {
        (Some((triangles, true)), _) => return Ok((triangles, None)),
        (Some((triangles, false)), _) => triangles.into_flattened(),
        (None, Some(indices)) => indices.map(None, indices.count, |[index]| index as u32),
        (None, None) => (0..vertices as u32).collect(),
    };
    let bound = u32::try_from(vertices).unwrap_or(u32::MAX);
    if let Some(index) = parallel::position(&indices, |&index| index >= bound).map(|at| indices[at]) {
        return Err(ReadError::new(format!("the index {index} is out of range: it has {vertices} vertices")));
    }
    let mut triangles = into_triangles(corners(primitive, indices)?).into();
    let used = keep_used(&mut triangles, vertices);
    Ok((triangles.into_owned(), used))
}

/// Three indices for each triangle.
fn corners(primitive: &Primitive, indices: Vec<u32>) -> Result<Vec<u32>, ReadError> {
    let joined = |triangle: &dyn Fn(usize) -> [usize; 3]| {
        let triangles = (0..indices.len().saturating_sub(2)).map(|step| triangle(step).map(|at| indices[at]));
        triangles.filter(|triangle| !is_collapsed(triangle)).flatten().collect()
    };
    Ok(match primitive.mode {
        Valid(Mode::Triangles) if indices.len().is_multiple_of(3) => indices,
        Valid(Mode::Triangles) => {
            return Err(ReadError::new(format!("{} indices make no whole triangles", indices.len())));
        }
        Valid(Mode::TriangleStrip) => joined(&|step| [step, step + 1 + step % 2, step + 2 - step % 2]),
        Valid(Mode::TriangleFan) => joined(&|step| [step + 1, step + 2, 0]),
        Valid(_) => Vec::new(),
        _ => return Err(ReadError::new("its mode is unknown")),
    })
}
