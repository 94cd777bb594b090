//! Drawing a meshed scene at 1080p and encoding it as PNG: plain at several sizes of mesh, and with each feature.

use std::path::Path;
use std::time::Duration;

use clap::Parser;
use criterion::{Criterion, criterion_group, criterion_main};
use facetry::brep::Primitive;
use facetry::formats;
use facetry::render::{Format, Options, Renderer};
use facetry::scene::{MeshOptions, Model};

const FEATURES: [&str; 15] = [
    "",
    "--projection perspective",
    "--view front,top,right,iso",
    "--stereo anaglyph",
    "--style hidden-line --hidden dashed",
    "--edges mesh",
    "--section x",
    "--light area:at=70,-60,120,size=60,60",
    "--shadows",
    "--ground",
    "--ambient-occlusion",
    "--opacity 0.4",
    "--texture floor",
    "--environment clouds",
    "--inspect deviation",
];

#[derive(Parser)]
struct Line {
    #[command(flatten)]
    options: Options,
    #[command(flatten)]
    mesh: MeshOptions,
}

fn time(criterion: &mut Criterion, name: &str, model: &Model, text: &str, format: Format) {
    let line = Line::parse_from("render --size 1920x1080".split(' ').chain(text.split_whitespace()));
    let renderer = Renderer::new(&line.options).expect("the options are right");
    let panels = renderer.panels(model.clone(), &line.mesh).expect("the model can be meshed");
    let name = format!("{name} {text} {format:?}, {} triangles", panels[0].scene.triangle_count());
    criterion.bench_function(&name, |bencher| {
        bencher.iter(|| {
            renderer
                .compose(&panels)
                .and_then(|picture| picture.write(format, &mut std::io::sink()))
                .expect("it is drawn")
        });
    });
}

fn spheres(criterion: &mut Criterion) {
    let sphere = "sphere:r=1".parse::<Primitive>().expect("it is a shape").into();
    for tolerance in [1e-3, 6e-5, 4e-6] {
        time(criterion, "sphere", &sphere, &format!("--tolerance {tolerance}"), Format::Png);
    }
}

fn features(criterion: &mut Criterion) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/assembly.step");
    let bytes = std::fs::read(&path).expect("the fixture is there");
    let assembly = formats::read(formats::Format::Step, &bytes, Some(&path)).expect("the fixture is sound");
    FEATURES.iter().for_each(|feature| time(criterion, "assembly", &assembly, feature, Format::Png));
    time(criterion, "assembly", &assembly, "", Format::Jpg);
    time(criterion, "assembly", &assembly, "--style hidden-line", Format::Svg);
}

criterion_group! {
    name = benches;
    config = Criterion::default().sample_size(10).warm_up_time(Duration::from_millis(200)).measurement_time(Duration::from_secs(1));
    targets = spheres, features
}
criterion_main!(benches);
