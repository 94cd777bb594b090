//! The statements of one piece of an OBJ file. Pieces are parsed side by side, knowing nothing of each other.

use std::borrow::Cow;

use crate::formats::ReadError;
use crate::formats::text::Cursor;
use crate::geom::Vec3;

/// Stands for an index that a corner does not have.
pub const ABSENT: u32 = u32::MAX;

/// Indices of a position, a texture coordinate and a normal, from 0.
pub type Corner = [u32; 3];

/// A statement that holds for the polygons after it.
#[derive(Clone, Copy)]
pub enum Setting<'a> {
    Object(&'a [u8]),
    Group(&'a [u8]),
    Material(&'a [u8]),
    Library(&'a [u8]),
    /// 0 is none.
    Smoothing(u32),
    FreeForm,
}

#[derive(Default)]
pub struct Piece<'a> {
    pub positions: Vec<Vec3>,
    /// As the file has them, each with the number of its position.
    pub colors: Vec<(u32, [f32; 3])>,
    pub uvs: Vec<[f32; 2]>,
    pub normals: Vec<[f32; 3]>,
    pub corners: Vec<Corner>,
    /// The places in the flattened corners whose index counts from this piece's start, and may have wrapped below it.
    pub relative: Vec<u32>,
    /// For each polygon, where its corners end, and where it stands in the text.
    pub polygons: Vec<(u32, usize)>,
    /// Each with the number of polygons before it.
    pub settings: Vec<(usize, Setting<'a>)>,
}

impl<'a> Piece<'a> {
    pub fn parse(mut cursor: Cursor<'a>) -> Result<Self, ReadError> {
        let mut piece = Self::default();
        while cursor.seek_word() {
            match cursor.word() {
                b"v" | b"V" => piece.position(&mut cursor)?,
                b"f" | b"F" | b"fo" => piece.polygon(&mut cursor)?,
                [b'v' | b'V', b'n' | b'N'] => {
                    piece.normals.push([(); 3].map(|()| cursor.any_number().unwrap_or(0.0) as f32))
                }
                [b'v' | b'V', b't' | b'T'] => {
                    let u = cursor.any_number().ok_or_else(|| cursor.expected("a number"))?;
                    let uv = [u, cursor.any_number().unwrap_or(0.0)].map(|x| x as f32);
                    piece.uvs.push(uv.map(|x| if x.is_finite() { x } else { 0.0 }));
                }
                keyword => {
                    cursor.check_unknown(keyword)?;
                    piece.settings.extend(setting(keyword, cursor.rest_of_line()).map(|it| (piece.polygons.len(), it)))
                }
            }
            cursor.rest_of_line();
        }
        Ok(piece)
    }

    /// How many positions, texture coordinates and normals it has.
    pub fn counts(&self) -> [u32; 3] {
        [self.positions.len(), self.uvs.len(), self.normals.len()].map(|count| count as u32)
    }

    #[inline]
    fn position(&mut self, cursor: &mut Cursor) -> Result<(), ReadError> {
        self.positions.push(Vec3::new(cursor.number()?, cursor.number()?, cursor.number()?));
        // One more number is a weight, which polygons do not use. Three are a colour.
        if !cursor.ends_line()
            && let [Some(red), Some(green), Some(blue)] = [(); 3].map(|()| cursor.any_number())
        {
            self.colors.push((self.positions.len() as u32 - 1, [red, green, blue].map(|x| x as f32)));
        }
        Ok(())
    }

    #[inline]
    fn polygon(&mut self, cursor: &mut Cursor) -> Result<(), ReadError> {
        let (first, offset, counts) = (self.corners.len(), cursor.offset(), self.counts());
        while !cursor.ends_line() {
            let start = cursor.clone();
            let mut corner = [ABSENT; 3];
            for (kind, index) in corner.iter_mut().enumerate() {
                let backwards = cursor.take(b'-');
                match cursor.digits() {
                    Some(count @ 1..) if backwards => {
                        *index = counts[kind].wrapping_sub(count);
                        self.relative.push((3 * self.corners.len() + kind) as u32);
                    }
                    Some(number @ 1..) => *index = number - 1,
                    // Some programs write 0 for a texture coordinate or normal that is not there.
                    _ if kind > 0 => {}
                    _ => return Err(start.expected("the number of a vertex, from 1")),
                }
                if !cursor.take(b'/') {
                    break;
                }
            }
            if !cursor.ends_word() {
                return Err(start.expected("a corner such as 7, 7/2 or 7/2/5"));
            }
            self.corners.push(corner);
        }
        if self.corners.len() < first + 3 {
            return Err(cursor.expected("the third corner of a face"));
        }
        self.polygons.push((self.corners.len() as u32, offset));
        Ok(())
    }
}

fn setting<'a>(keyword: &[u8], rest: &'a [u8]) -> Option<Setting<'a>> {
    Some(match &keyword.get(..keyword.len().min(7))?.to_ascii_lowercase()[..] {
        b"o" => Setting::Object(rest),
        b"g" => Setting::Group(rest),
        b"usemtl" => Setting::Material(rest),
        b"mtllib" => Setting::Library(rest),
        b"s" if rest.eq_ignore_ascii_case(b"on") => Setting::Smoothing(1),
        b"s" => Setting::Smoothing(Cursor::new(rest, 0..rest.len()).digits().unwrap_or(0)),
        b"surf" => Setting::FreeForm,
        _ => return None,
    })
}

/// The text with blanks for each backslash that ends a line, and for that line's end. Offsets stay as they are.
pub fn join_continued_lines(text: &[u8]) -> Cow<'_, [u8]> {
    let mut joined = Cow::Borrowed(text);
    for at in memchr::memchr_iter(b'\\', text) {
        let blanks = text[at + 1..].iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
        let line_end = match text[at + 1 + blanks..] {
            [b'\r', b'\n', ..] => 2,
            [b'\r' | b'\n', ..] => 1,
            _ => continue,
        };
        // A comment may well end in the path of a folder.
        let start = memchr::memrchr2(b'\n', b'\r', &text[..at]).map_or(0, |end| end + 1);
        if !text[start..at].contains(&b'#') {
            joined.to_mut()[at..=at + blanks + line_end].fill(b' ');
        }
    }
    joined
}
