//! Typed views of a glTF file's buffers. The gltf crate's own panic on sizes that do not fit, and read no quantised
//! attributes.

use gltf::json::accessor::{ComponentType, GenericComponentType, IndexComponentType};
use gltf::json::validation::Checked::Valid;
use gltf::json::{self, Index};

use super::root::Root;
use crate::formats::ReadError;
use crate::formats::scalar::{Scalar, floats};
use crate::mesh::decode_triangles;
use crate::parallel::map_many;

/// A file's description, and the content of its buffers.
pub struct Data<'a> {
    pub root: &'a Root,
    pub buffers: Vec<&'a [u8]>,
}

/// An accessor that is known to fit in its buffer.
pub struct Accessor<'a> {
    pub count: usize,
    component: Scalar,
    normalized: bool,
    /// Empty where all values are zero.
    bytes: &'a [u8],
    stride: usize,
    /// The values that replace others, each with its index, in order.
    sparse: Vec<(u32, &'a [u8])>,
}

/// The item of a list that an index names.
pub fn item<'a, T>(items: &'a [T], index: Index<T>, noun: &str) -> Result<&'a T, ReadError> {
    items
        .get(index.value())
        .ok_or_else(|| ReadError::at(format_args!("{noun} {index}"), format_args!("the file has only {}", items.len())))
}

impl Data<'_> {
    /// The bytes of a buffer view, and its stride.
    pub fn view(&self, index: Index<json::buffer::View>) -> Result<(&[u8], Option<usize>), ReadError> {
        let view = item(&self.root.buffer_views, index, "buffer view")?;
        item(&self.root.buffers, view.buffer, "buffer")?;
        let rest = self.buffers[view.buffer.value()].get(view.byte_offset.map_or(0, |offset| offset.0 as usize)..);
        let bytes = rest.and_then(|rest| rest.get(..view.byte_length.0 as usize));
        let bytes = bytes.ok_or_else(|| {
            ReadError::at(format_args!("buffer view {index}"), "it reaches past the end of its buffer")
        })?;
        Ok((bytes, view.byte_stride.map(|stride| stride.0)))
    }

    /// An accessor whose values have at least so many components.
    pub fn accessor(&self, index: Index<json::Accessor>, components: usize) -> Result<Accessor<'_>, ReadError> {
        let accessor = item(&self.root.accessors, index, "accessor")?;
        let error = |cause: &str| ReadError::at(format_args!("accessor {index}"), cause);
        let (Valid(GenericComponentType(component)), Valid(kind)) = (accessor.component_type, accessor.type_) else {
            return Err(error("its type is unknown"));
        };
        if kind.multiplicity() < components {
            return Err(error("its type does not suit its use"));
        }
        let size = component.size() * kind.multiplicity();
        let strided = |view, offset: u64, count: u64, size: usize| {
            let (bytes, stride) = self.view(view)?;
            let stride = stride.unwrap_or(size).max(size);
            let length =
                (count.saturating_sub(1) as usize).saturating_mul(stride).saturating_add(size * usize::from(count > 0));
            let bytes = bytes.get(offset as usize..).and_then(|bytes| bytes.get(..length));
            Ok((bytes.ok_or_else(|| error("its count is larger than its buffer view"))?, stride))
        };
        let (count, offset) = (accessor.count.0, accessor.byte_offset.map_or(0, |offset| offset.0));
        let (bytes, stride) = match accessor.buffer_view {
            Some(view) => strided(view, offset, count, size)?,
            None if count <= self.buffers.iter().map(|buffer| buffer.len() as u64).sum() => (&[][..], 0),
            None => return Err(error("its count is larger than the file")),
        };
        let mut sparse = Vec::new();
        if let Some(json::accessor::sparse::Sparse { count, indices, values, .. }) = &accessor.sparse {
            let Valid(IndexComponentType(kind)) = indices.component_type else {
                return Err(error("its type is unknown"));
            };
            let (indices, index_stride) = strided(indices.buffer_view, indices.byte_offset.0, count.0, kind.size())?;
            let (values, stride) = strided(values.buffer_view, values.byte_offset.0, count.0, size)?;
            sparse = indices
                .chunks(index_stride)
                .map(|bytes| scalar(kind).integer(bytes, false) as u32)
                .zip(values.chunks(stride))
                .collect();
        }
        Ok(Accessor {
            count: count as usize,
            component: scalar(component),
            normalized: accessor.normalized,
            bytes,
            stride,
            sparse,
        })
    }
}

impl Accessor<'_> {
    /// Maps the first components of the values at some indices below `count`, or of all.
    pub fn map<const N: usize, T: Send>(
        &self,
        indices: Option<&[u32]>,
        count: usize,
        map: impl Fn([f64; N]) -> T + Sync + Send,
    ) -> Vec<T> {
        if let (None, Scalar::F32, [_, ..], []) = (indices, self.component, self.bytes, &self.sparse[..]) {
            let (bytes, stride) = (self.bytes, self.stride);
            return map_many(count, move |at| map(floats(&bytes[at * stride..])));
        }
        let value = |at: usize| map(self.get(indices.map_or(at as u32, |indices| indices[at])));
        map_many(indices.map_or(count, <[u32]>::len), value)
    }

    /// Its values as the triangles of a list, and whether those use each of so many vertices and no other. `None`
    /// unless they are packed integers, as they usually are.
    pub fn triangles(&self, vertices: usize) -> Option<(Vec<[u32; 3]>, bool)> {
        let (bytes, component, count) = (self.bytes, self.component, self.count / 3);
        let is_packed = self.sparse.is_empty() && self.stride == component.size() && self.count == 3 * count;
        let triangle = move |at: usize, component: Scalar| component.triangle(&bytes[3 * at * component.size()..]);
        match component {
            Scalar::U32 if is_packed => Some(decode_triangles(count, vertices, move |at| triangle(at, Scalar::U32))),
            Scalar::U16 if is_packed => Some(decode_triangles(count, vertices, move |at| triangle(at, Scalar::U16))),
            _ => None,
        }
    }

    /// The first components of the value at an index below `count`.
    #[inline(always)]
    pub fn get<const N: usize>(&self, index: u32) -> [f64; N] {
        let mut values = [0.0; N];
        let bytes = match self.sparse.binary_search_by_key(&index, |&(index, _)| index) {
            Ok(found) => self.sparse[found].1,
            Err(_) if self.bytes.is_empty() => return values,
            Err(_) => &self.bytes[index as usize * self.stride..],
        };
        for (at, value) in values.iter_mut().enumerate() {
            *value = self.component.read(&bytes[self.component.size() * at..], false);
        }
        let full = match self.component {
            _ if !self.normalized => return values,
            Scalar::F32 => return values,
            Scalar::I8 => 127.0,
            Scalar::U8 => 255.0,
            Scalar::I16 => 32_767.0,
            _ => 65_535.0,
        };
        values.map(|value| (value / full).max(-1.0))
    }
}

fn scalar(kind: ComponentType) -> Scalar {
    match kind {
        ComponentType::I8 => Scalar::I8,
        ComponentType::U8 => Scalar::U8,
        ComponentType::I16 => Scalar::I16,
        ComponentType::U16 => Scalar::U16,
        ComponentType::U32 => Scalar::U32,
        ComponentType::F32 => Scalar::F32,
    }
}
