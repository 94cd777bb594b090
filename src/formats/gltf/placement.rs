//! Where a glTF node puts its mesh, in our units and axes.

use gltf::json::{self, Index};
use nalgebra::{Matrix3, Matrix4, Quaternion, UnitQuaternion};
use serde_json::Value;

use super::METRE;
use super::accessor::Data;
use crate::formats::{MAX_INSTANCES, ReadError, Up};
use crate::geom::{Transform, Vec3};

/// A node's own placement.
pub fn placement(node: &json::Node) -> Transform {
    if let Some(matrix) = node.matrix {
        let matrix = Matrix4::from_column_slice(&matrix.map(f64::from));
        return converted(matrix.fixed_view::<3, 3>(0, 0).into_owned(), matrix.fixed_view::<3, 1>(0, 3).into_owned());
    }
    let vector = |values: Option<[f32; 3]>, default: f32| values.unwrap_or([default; 3]).map(f64::from);
    composed(vector(node.translation, 0.0), node.rotation.unwrap_or_default().0.map(f64::from), vector(node.scale, 1.0))
}

/// The copies that `EXT_mesh_gpu_instancing` makes within a node, if it does, in a model that has so many instances.
pub fn copies(data: &Data, node: &Value, instances: usize) -> Result<Option<Vec<Transform>>, ReadError> {
    let attributes = &node["extensions"]["EXT_mesh_gpu_instancing"]["attributes"];
    let accessor = |name: &str, components| {
        let index = attributes[name].as_u64().map(|index| Index::new(index.try_into().unwrap_or(u32::MAX)));
        index.map(|index| data.accessor(index, components)).transpose()
    };
    let all = [accessor("TRANSLATION", 3)?, accessor("ROTATION", 4)?, accessor("SCALE", 3)?];
    let Some(count) = all.iter().flatten().map(|accessor| accessor.count).min() else { return Ok(None) };
    if (instances + count) as u64 > MAX_INSTANCES {
        return Err(ReadError::new(format!("its copies make more than {MAX_INSTANCES} instances")));
    }
    let [translation, rotation, scale] = &all;
    let copy = |at: u32| {
        composed(
            translation.as_ref().map_or([0.0; 3], |values| values.get(at)),
            rotation.as_ref().map_or([0.0, 0.0, 0.0, 1.0], |values| values.get(at)),
            scale.as_ref().map_or([1.0; 3], |values| values.get(at)),
        )
    };
    Ok(Some((0..count as u32).map(copy).collect()))
}

fn composed(translation: [f64; 3], rotation: [f64; 4], scale: [f64; 3]) -> Transform {
    let rotation = UnitQuaternion::new_normalize(Quaternion::from(rotation)).to_rotation_matrix();
    converted(rotation * Matrix3::from_diagonal(&scale.into()), translation.into())
}

fn converted(linear: Matrix3<f64>, translation: Vec3) -> Transform {
    let turn = Up::Y.to_z().linear;
    Transform { linear: turn * linear * turn.transpose(), translation: turn * translation * METRE }
}
