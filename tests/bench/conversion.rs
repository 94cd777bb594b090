//! The best times to read and to write one file through the library, for `meshes.py`.
//!
//! `cargo bench --bench conversion -- INPUT OUTPUT [--ascii]`; without files, a fixture is written as STL.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use facetry::MeshOptions;
use facetry::formats::{self, Format, WriteOptions};

fn main() {
    let folder = tempfile::tempdir().expect("there is room for a folder");
    let mut arguments = std::env::args().skip(1).filter(|argument| !argument.starts_with("--")).map(PathBuf::from);
    let input =
        arguments.next().unwrap_or_else(|| Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/assembly.step"));
    let output = arguments.next().unwrap_or_else(|| folder.path().join("out.stl"));
    let format = Format::of_path(&output).expect("the output has a known format");
    let options = WriteOptions { ascii: std::env::args().any(|argument| argument == "--ascii"), stem: None };
    let (mut reading, mut writing) = (Duration::MAX, Duration::MAX);
    for _ in 0..3 {
        let started = Instant::now();
        let model = facetry::load(&input).expect("the input is sound");
        reading = reading.min(started.elapsed());
        let scene = model.mesh(&MeshOptions::default(), &format.needs()).expect("it can be meshed");
        let started = Instant::now();
        let mut out = BufWriter::new(File::create_new(&output).expect("the output is new"));
        formats::write(format, &scene, &options, &mut out).expect("it can be written");
        out.flush().expect("it can be written");
        drop(out);
        writing = writing.min(started.elapsed());
        std::fs::remove_file(&output).expect("it is there");
    }
    println!("read {:.2} ms\nwrite {:.2} ms", reading.as_secs_f64() * 1e3, writing.as_secs_f64() * 1e3);
}
