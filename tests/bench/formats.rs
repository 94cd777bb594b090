//! Reading, writing and comparing a mesh of about a million triangles, and comparing two 1080p images.

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use facetry::brep::Primitive;
use facetry::compare::{ImageDiff, ImageTolerance, ModelDiff, Surface};
use facetry::formats::{self, Format, WriteOptions};
use facetry::render::{self, Options, Size};
use facetry::scene::{MeshOptions, Model, Scene};

fn torus() -> Model {
    "torus:r=20,tube=8".parse::<Primitive>().unwrap().into()
}

fn dense(tolerance: f64) -> Scene {
    torus().mesh(&MeshOptions { tolerance: Some(tolerance), ..MeshOptions::default() }, &Format::Obj.needs()).unwrap()
}

fn files(criterion: &mut Criterion) {
    let scene = dense(1.45e-4);
    let mut group = criterion.benchmark_group("formats");
    group.sample_size(10).throughput(Throughput::Elements(scene.triangle_count() as u64));
    let binary = Format::WRITTEN.map(|format| (format, false));
    for (format, ascii) in binary.into_iter().chain([(Format::Stl, true), (Format::Ply, true)]) {
        let (name, options) =
            (format!("{format:?}{}", if ascii { " text" } else { "" }), WriteOptions { ascii, stem: None });
        let write = |out: &mut formats::Sink| formats::write(format, &scene, &options, out).unwrap();
        let mut bytes = Vec::new();
        write(&mut bytes);
        group.bench_function(format!("write {name}"), |bench| bench.iter(|| write(&mut std::io::sink())));
        group.bench_function(format!("read {name}"), |bench| {
            bench.iter(|| formats::read(format, &bytes, None).unwrap())
        });
    }
}

fn diffs(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("diff");
    group.sample_size(10);
    let (a, b) = (dense(1.45e-4), dense(1.4e-4));
    let surface = |scene| Surface::new(scene).unwrap();
    group.bench_function("models", |bench| bench.iter(|| ModelDiff::new(&surface(&a), &surface(&b), None)));

    let picture = |zoom| {
        let options = Options { size: Some(Size([1920, 1080])), zoom: Some(zoom), ..Options::default() };
        image::DynamicImage::from(render::picture(torus(), &MeshOptions::default(), &options).unwrap())
    };
    let (a, b) = (picture(1.0), picture(0.99));
    group.bench_function("images", |bench| {
        bench.iter(|| ImageDiff::new(&a, &b, &ImageTolerance::default()).unwrap().pixels)
    });
}

criterion_group!(benches, files, diffs);
criterion_main!(benches);
