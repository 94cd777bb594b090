//! The header of a PLY file, which lays out the rest.

use crate::formats::ReadError;
use crate::formats::scalar::Scalar;
use crate::formats::text::{self, Cursor};

#[derive(Clone, Copy, PartialEq)]
pub enum Encoding {
    Text,
    LittleEndian,
    BigEndian,
}

pub struct Property {
    /// In lower case.
    pub name: String,
    /// The type of its count, if it is a list.
    pub count: Option<Scalar>,
    pub scalar: Scalar,
}

pub struct Element {
    /// In lower case.
    pub name: String,
    pub count: usize,
    pub properties: Vec<Property>,
}

pub struct Header {
    pub encoding: Encoding,
    pub elements: Vec<Element>,
    /// The images that MeshLab's comments name.
    pub textures: Vec<String>,
    /// Where the data starts.
    pub end: usize,
}

impl Header {
    pub fn read(bytes: &[u8]) -> Result<Self, ReadError> {
        let mut cursor = Cursor::new(bytes, 0..bytes.len());
        let lower = |word: &[u8]| text::name(word).to_ascii_lowercase();
        cursor.seek_word();
        if !cursor.word().eq_ignore_ascii_case(b"ply") {
            return Err(cursor.error("this is no PLY file, which starts with `ply`"));
        }
        let (mut encoding, mut elements, mut textures) = (None, Vec::<Element>::new(), Vec::new());
        loop {
            if !cursor.seek_word() {
                return Err(cursor.expected("`end_header`"));
            }
            let keyword = lower(cursor.word());
            let start = cursor.clone();
            match keyword.as_str() {
                "end_header" => break,
                "format" => {
                    encoding = Some(match lower(cursor.word()).as_str() {
                        "ascii" => Encoding::Text,
                        "binary_little_endian" => Encoding::LittleEndian,
                        "binary_big_endian" => Encoding::BigEndian,
                        _ => return Err(start.expected("ascii, binary_little_endian or binary_big_endian")),
                    });
                }
                "element" => {
                    let name = lower(cursor.word());
                    let count = lower(cursor.clone().word()).parse().map_err(|_| cursor.expected("a count"))?;
                    elements.push(Element { name, count, properties: Vec::new() });
                }
                "property" => {
                    let is_list = cursor.clone().word().eq_ignore_ascii_case(b"list") && !cursor.word().is_empty();
                    let count = is_list.then(|| scalar(&mut cursor)).transpose()?;
                    let property = Property { count, scalar: scalar(&mut cursor)?, name: lower(cursor.word()) };
                    elements
                        .last_mut()
                        .ok_or_else(|| start.error("a property comes before any element"))?
                        .properties
                        .push(property);
                }
                "comment" if cursor.word().eq_ignore_ascii_case(b"texturefile") => {
                    textures.push(text::name(cursor.rest_of_line()))
                }
                other => cursor.check_unknown(other.as_bytes())?,
            }
            cursor.rest_of_line();
        }
        let encoding = encoding.ok_or_else(|| cursor.error("the header has no `format`"))?;
        // Binary data may start with any byte, so exactly one line end is skipped.
        cursor.ends_line();
        let (only_returns, had_return) = (!bytes[..cursor.offset()].contains(&b'\n'), cursor.take(b'\r'));
        if !(had_return && only_returns) {
            cursor.take(b'\n');
        }
        Ok(Self { encoding, elements, textures, end: cursor.offset() })
    }
}

fn scalar(cursor: &mut Cursor) -> Result<Scalar, ReadError> {
    let start = cursor.clone();
    Ok(match &cursor.word().to_ascii_lowercase()[..] {
        b"char" | b"int8" => Scalar::I8,
        b"uchar" | b"uint8" => Scalar::U8,
        b"short" | b"int16" => Scalar::I16,
        b"ushort" | b"uint16" => Scalar::U16,
        b"int" | b"int32" => Scalar::I32,
        b"uint" | b"uint32" => Scalar::U32,
        b"float" | b"float32" => Scalar::F32,
        b"double" | b"float64" => Scalar::F64,
        _ => return Err(start.expected("a type such as float or uchar")),
    })
}
