use facetry::formats::Format::Ply;

use crate::{areas_by_color, assert_refused, read};

const CORNERS: [[f64; 3]; 5] = [[0.0, 0.0, 0.0], [2.0, 0.0, 0.0], [2.0, 3.0, 0.0], [0.0, 3.0, 0.0], [9.0, 9.0, 9.0]];

/// A rectangle of 2 × 3 and a triangle that covers half of it, with a colour each, and an element that means nothing.
fn file(encoding: &str) -> Vec<u8> {
    let mut bytes = format!(
        "ply\r\nformat {encoding} 1.0\r\ncomment x\r\nelement vertex 5\r\nproperty double x\r\nproperty double y\r\n\
         property double z\r\nelement junk 1\r\nproperty list uchar short stuff\r\nelement face 2\r\n\
         property list uchar short vertex_index\r\nproperty uchar red\r\nproperty uchar green\r\nproperty uchar blue\r\n\
         end_header\r\n"
    )
    .into_bytes();
    let mut push = |text: String, little: &[u8]| match encoding {
        "ascii" => bytes.extend(format!("{text}\r\n").bytes()),
        "binary_little_endian" => bytes.extend(little),
        _ => bytes.extend(little.iter().rev()),
    };
    CORNERS.as_flattened().iter().for_each(|x| push(x.to_string(), &x.to_le_bytes()));
    for (list, color) in [(&[7i16][..], &[][..]), (&[0, 1, 2, 3], &[255u8, 0, 0]), (&[2, 1, 0], &[0, 0, 255])] {
        push(list.len().to_string(), &[list.len() as u8]);
        list.iter().for_each(|index| push(index.to_string(), &index.to_le_bytes()));
        color.iter().for_each(|&channel| push(channel.to_string(), &[channel]));
    }
    bytes
}

#[test]
fn all_encodings_read_alike() {
    for encoding in ["ascii", "binary_little_endian", "binary_big_endian"] {
        let scene = read(Ply, file(encoding));
        assert_eq!(areas_by_color(&scene), [(Some([0, 0, 255]), 3.0), (Some([255, 0, 0]), 6.0)]);
        assert_eq!(scene.summary().bounds[1], [2.0, 3.0, 0.0]);
    }
}

const HEAD: &str = "ply\nformat ascii 1.0\nelement vertex 4\nproperty float x\nproperty float y\nproperty float z\n";
const SQUARE: &str = "end_header\n0 0 0\n1 0 0\n0 1 0\n1 1 0\n";

#[test]
fn strips_keep_one_direction() {
    let text = format!("{HEAD}element tristrips 1\nproperty list int int vertex_indices\n{SQUARE}8 0 1 2 3 -1 0 1 2\n");
    assert_eq!(read(Ply, text).parts[0].mesh.moments().vector_area.z, 1.5);
}

#[test]
fn faults_have_a_place() {
    let text = |faces: &str, tail: &str| {
        format!("{HEAD}element face {faces}\nproperty list uchar int vertex_indices\n{SQUARE}{tail}")
    };
    assert_refused(Ply, text("1", "3 0 1 4"), "line 14: face 0: the index 4 is out of range");
    assert_refused(Ply, text("1", "3 0 1 -1"), "out of range");
    assert_refused(Ply, text("2", "3 0 1 2"), "the file ends");
    assert_refused(Ply, text("4000000000000", "3 0 1 2"), "too short for 4000000000000");
    assert_refused(Ply, text("0", ""), "point cloud");
    assert_refused(
        Ply,
        text("1", "3 0 1 2").replace("1 1 0", "1 nan 0"),
        "line 13: vertex 3: a coordinate is not finite",
    );
    let binary = file("binary_big_endian");
    assert_refused(Ply, &binary[..binary.len() - 1], "the file is cut off");
}

/// Plain binary triangles are read on all threads, and anything else in them sends the reader back to the start.
#[test]
fn a_large_binary_file_may_end_in_a_quad_or_a_fault() {
    let file = |last: &[i32], x: f32| {
        let header = "ply\nformat binary_big_endian 1.0\nelement vertex 4\nproperty uchar quality\nproperty float x\n\
            property float y\nproperty float z\nelement face 50001\nproperty list uchar int vertex_indices\nend_header\n";
        let mut bytes = header.as_bytes().to_vec();
        for corner in [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [1.0, 2.0, 0.0], [x, 2.0, 0.0]] {
            bytes.extend([9].into_iter().chain(corner.into_iter().flat_map(f32::to_be_bytes)));
        }
        for face in std::iter::repeat_n(&[0, 1, 2][..], 50_000).chain([last]) {
            bytes.extend([face.len() as u8].into_iter().chain(face.iter().flat_map(|index| index.to_be_bytes())));
        }
        bytes
    };
    assert_eq!(read(Ply, file(&[0, 2, 3], 0.0)).summary().area, 50_001.0);
    assert_eq!(read(Ply, file(&[0, 1, 2, 3], 0.0)).summary().area, 50_002.0);
    assert_refused(Ply, file(&[0, 2, 4], 0.0), "face 50000: the index 4 is out of range");
    assert_refused(Ply, file(&[0, 2, -1], 0.0), "face 50000: the index -1 is out of range");
    assert_refused(Ply, file(&[0, 2, 3], f32::NAN), "vertex 3: a coordinate is not finite");
}

/// Binary faces of one size are read as a table, and text row by row.
#[test]
fn a_table_of_faces_reads_as_its_text_does() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.png"), crate::png()).unwrap();
    for (sides, has_uvs) in [(3, false), (3, true), (4, false), (4, true)] {
        let read = |encoding: &str| {
            let uvs = ["", "property list uchar float texcoord\ncomment TextureFile a.png\n"][usize::from(has_uvs)];
            let mut bytes = format!(
                "{}element face 3\nproperty uchar red\nproperty list uchar int vertex_indices\n{uvs}\
                 property uchar green\nproperty uchar blue\nend_header\n",
                HEAD.replace("ascii", encoding)
            )
            .into_bytes();
            let mut push = |text: &dyn std::fmt::Display, little: &[u8]| match encoding {
                "ascii" => bytes.extend(format!("{text} ").bytes()),
                "binary_little_endian" => bytes.extend(little),
                _ => bytes.extend(little.iter().rev()),
            };
            CORNERS[..4].as_flattened().iter().for_each(|&x| push(&x, &(x as f32).to_le_bytes()));
            for face in 0..3u8 {
                [face, sides].iter().for_each(|&byte| push(&byte, &[byte]));
                (0..sides).map(|at| i32::from(face + at) % 4).for_each(|index| push(&index, &index.to_le_bytes()));
                if has_uvs {
                    push(&(2 * sides), &[2 * sides]);
                    (0..2 * sides).map(|at| f32::from(face * at)).for_each(|x| push(&x, &x.to_le_bytes()));
                }
                [7, 9].iter().for_each(|&byte| push(&byte, &[byte]));
            }
            crate::meshed(facetry::formats::read(Ply, &bytes, Some(&folder.path().join("a.ply"))).unwrap())
        };
        let text = read("ascii");
        assert_eq!((text.summary().area, text.materials.len()), (9.0 * f64::from(sides - 2), 3));
        assert_eq!(text.parts[0].mesh.uvs.is_empty(), !has_uvs);
        for binary in [read("binary_little_endian"), read("binary_big_endian")] {
            assert_eq!((&binary.parts[0].mesh, &binary.materials), (&text.parts[0].mesh, &text.materials));
        }
    }
}
