//! The description of a glTF file that is being written, and how it is packed with its data.
//!
//! What a large assembly has many of is typed, since a tree of JSON values takes ten times the time and memory.

use std::collections::BTreeMap;
use std::io::Write;

use serde::Serialize;
use serde_json::{Value, json};

use crate::formats::{Sink, WriteError};

/// How description and data are packed. Either way they make one file.
#[derive(Clone, Copy, PartialEq)]
pub enum Container {
    /// JSON, with the data in base64.
    Text,
    Glb,
}

/// The format forbids empty lists.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Document<'a> {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    accessors: Vec<Accessor>,
    asset: Value,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    buffer_views: Vec<View>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    buffers: Vec<Value>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub images: Vec<Value>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub materials: Vec<Value>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub meshes: Vec<Mesh<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub nodes: Vec<Node<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub samplers: Vec<Value>,
    scene: usize,
    pub scenes: Value,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub textures: Vec<Value>,
    /// The one buffer, as the pieces that are its views.
    #[serde(skip)]
    pieces: Vec<Vec<u8>>,
    #[serde(skip)]
    length: usize,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Accessor {
    pub buffer_view: usize,
    pub component_type: u32,
    pub count: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max: Option<[f64; 3]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub min: Option<[f64; 3]>,
    pub r#type: &'static str,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct View {
    buffer: usize,
    byte_length: usize,
    byte_offset: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    target: Option<u32>,
}

#[derive(Serialize)]
pub struct Mesh<'a> {
    pub name: &'a str,
    pub primitives: Vec<Primitive>,
}

#[derive(Serialize)]
pub struct Primitive {
    pub attributes: BTreeMap<&'static str, usize>,
    pub indices: usize,
    pub material: usize,
}

#[derive(Default, Serialize)]
pub struct Node<'a> {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub children: Vec<usize>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub matrix: Vec<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mesh: Option<usize>,
    pub name: &'a str,
}

impl Document<'_> {
    pub fn add_view(&mut self, mut bytes: Vec<u8>, target: Option<u32>) -> usize {
        self.buffer_views.push(View { buffer: 0, byte_length: bytes.len(), byte_offset: self.length, target });
        bytes.resize(bytes.len().next_multiple_of(4), 0);
        self.length += bytes.len();
        self.pieces.push(bytes);
        self.buffer_views.len() - 1
    }

    pub fn add_accessor(&mut self, accessor: Accessor, bytes: Vec<u8>, target: u32) -> usize {
        let buffer_view = self.add_view(bytes, Some(target));
        self.accessors.push(Accessor { buffer_view, ..accessor });
        self.accessors.len() - 1
    }

    pub fn pack(mut self, container: Container, out: &mut Sink) -> Result<(), WriteError> {
        let length = self.length;
        self.asset = json!({ "generator": "facetry", "version": "2.0" });
        self.buffers.extend((container == Container::Glb).then(|| json!({ "byteLength": length })));
        let mut text = serde_json::to_vec(&self).map_err(std::io::Error::from)?;
        if container == Container::Text {
            // The buffer is streamed in place of the closing brace.
            out.write_all(&text[..text.len() - 1])?;
            write!(out, r#","buffers":[{{"byteLength":{length},"uri":"data:application/octet-stream;base64,"#)?;
            let mut encoder = base64::write::EncoderWriter::new(out, &base64::engine::general_purpose::STANDARD);
            self.pieces.iter().try_for_each(|piece| encoder.write_all(piece))?;
            return Ok(writeln!(encoder.finish()?, r#""}}]}}"#)?);
        }
        text.resize(text.len().next_multiple_of(4), b' ');
        let total = u32::try_from(28 + text.len() + length)
            .map_err(|_| std::io::Error::other("a GLB file holds at most 4 GiB"))?;
        let word = |value: usize| (value as u32).to_le_bytes();
        out.write_all([*b"glTF", word(2), total.to_le_bytes(), word(text.len()), *b"JSON"].as_flattened())?;
        out.write_all(&text)?;
        out.write_all([word(length), *b"BIN\0"].as_flattened())?;
        Ok(self.pieces.iter().try_for_each(|piece| out.write_all(piece))?)
    }
}

#[test]
fn a_glb_file_past_4_gib_is_refused() {
    let mut document = Document::default();
    // Zeros that are never touched take no memory.
    (0..4).for_each(|_| _ = document.add_view(vec![0; 1 << 30], None));
    let error = document.pack(Container::Glb, &mut std::io::sink()).unwrap_err();
    assert!(error.to_string().contains("at most 4 GiB"), "{error}");
}
