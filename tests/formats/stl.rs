use facetry::formats::Format::{Obj, Stl};
use facetry::formats::{self, WriteOptions};

use crate::models::{assembly, encoded, shape};
use crate::{areas_by_color, assert_refused, meshed, read};

const FACET: &str = "facet normal nan 0 0\nouter loop\nvertex 0 0 0\nvertex 2 0 0\nvertex 0 1E0 0\nendloop\nendfacet\n";

#[test]
fn another_reader_agrees_with_both_writers() {
    let scene = meshed(assembly());
    let [binary, text] = [false, true].map(|ascii| {
        let mut bytes = Vec::new();
        formats::write(Stl, &scene, &WriteOptions { ascii, stem: None }, &mut bytes).unwrap();
        stl_io::read_stl(&mut std::io::Cursor::new(bytes)).unwrap()
    });
    binary.validate().unwrap();
    assert_eq!((binary.vertices.len(), binary.faces.len()), (32, 48));
    assert_eq!((binary.vertices, binary.faces), (text.vertices, text.faces));
}

#[test]
fn text_reads_alike_however_it_was_saved() {
    let clean = format!("solid\n{FACET}endsolid\nsolid empty\nendsolid empty\nsolid two words\n{FACET}endsolid");
    let utf16: Vec<u8> = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let variants = [
        clean.to_uppercase(),
        clean.replace("endloop", "endloop 1").replace("endfacet", "endfacet of a lid"),
        clean.replace("endfacet\n", "endfacet "),
        clean.replace('\n', "\r"),
        clean.replace('\n', " \t\r\n\r\n"),
        format!("\u{feff}\n{clean}"),
    ];
    for variant in variants.map(String::into_bytes).into_iter().chain([utf16]) {
        let scene = read(Stl, variant);
        assert_eq!((scene.summary().area, scene.parts.len()), (2.0, 2));
        assert!(scene.parts[1].name.eq_ignore_ascii_case("two words"));
    }
}

#[test]
fn a_binary_file_may_start_with_solid_and_have_more_bytes() {
    let mut bytes = encoded(shape("box:1,2,3"), Stl);
    bytes[..6].copy_from_slice(b"solid ");
    bytes.extend(b"\r\ntrailing");
    assert_eq!(read(Stl, bytes).summary().volume, Some(6.0));
}

#[test]
fn facet_colours_follow_the_header() {
    let painted = |header: &[u8], bits: [u16; 2]| {
        let mut bytes = encoded(shape("box:1,1,1"), Stl);
        bytes[..header.len()].copy_from_slice(header);
        (0..12).for_each(|facet| bytes[132 + 50 * facet..][..2].copy_from_slice(&bits[facet / 4 % 2].to_le_bytes()));
        areas_by_color(&read(Stl, bytes))
    };
    assert_eq!(
        painted(b"COLOR=\x01\x02\x03\xff", [0x001f, 0x8000]),
        [(Some([1, 2, 3]), 2.0), (Some([255, 0, 0]), 4.0)]
    );
    assert_eq!(painted(b"", [0x801f, 0]), [(None, 2.0), (Some([0, 0, 255]), 4.0)]);
    assert_eq!(painted(b"", [0x2020; 2]), [(None, 6.0)]);
}

#[test]
fn rounding_keeps_closure() {
    // A tetrahedron with one corner doubled, closer than 32 bits tell apart, and a zero with a sign.
    let obj = "v -0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nv 0 0 1.000000001\nv 0 0 0\n\
               f 1 3 2\nf 6 2 4\nf 2 5 4\nf 2 3 5\nf 3 1 5\nf 1 4 5\n";
    assert!(read(Obj, obj).summary().closed);
    let bytes = encoded(formats::read(Obj, obj.as_bytes(), None).unwrap(), Stl);
    let summary = read(Stl, &bytes).summary();
    assert_eq!((summary.triangles, summary.closed), (4, true));
    assert!(!bytes[84..].chunks(50).any(|facet| facet[..48].chunks(4).any(|word| word == (-0f32).to_le_bytes())));
}

#[test]
fn faults_have_a_place() {
    let binary = encoded(shape("box:1,1,1"), Stl);
    let with = |at: usize, word: [u8; 4]| [&binary[..at], &word, &binary[at + 4..]].concat();
    assert_refused(Stl, with(80, 100_000_000u32.to_le_bytes()), "12 of the 100000000 triangles");
    assert_refused(Stl, with(80, u32::MAX.to_le_bytes()), "12 of the 4294967295 triangles");
    assert_refused(Stl, with(84 + 50 + 12, f32::NAN.to_le_bytes()), "triangle 2: a coordinate is not finite");
    assert_refused(Stl, format!("solid\n{FACET}"), "line 8: the file is cut off");
    assert_refused(
        Stl,
        format!("solid\r{}endsolid", FACET.replace("2 0", "2,5 0").replace('\n', "\r")),
        "line 5: expected",
    );
    assert_refused(Stl, "solid a\nendsolid a", "no faces");
    assert_refused(Stl, "<html>".repeat(30), "no STL file");
}
