//! Meshing the primitives beside truck-meshalgo, and reading and meshing STEP files of growing size.
//!
//! The generated files are left in Cargo's folder for temporary files, to be timed through the command line too.

// The tests' writer has more than is needed here.
#[allow(dead_code)]
#[path = "../step/solids.rs"]
mod solids;
#[allow(dead_code)]
#[path = "../step/writer.rs"]
mod writer;

use std::f64::consts::{PI, TAU};
use std::path::Path;
use std::time::Duration;

use criterion::{BenchmarkId, Criterion, criterion_group, criterion_main};
use facetry::brep::Primitive;
use facetry::formats::step;
use facetry::geom::{Frame, Vec3};
use facetry::scene::{MeshOptions, Needs};
use facetry::tessellate::{Settings, tessellate};
use truck_meshalgo::prelude::{MeshableShape, MeshedShape};
use truck_modeling::{Point3, Rad, Solid, Vector3, Wire, builder};
use writer::{File, Id, v};

const TOLERANCE: f64 = 1e-3;

/// The primitives as truck builds them.
fn truck_solids() -> [(&'static str, Solid); 5] {
    let (origin, z, whole) = (Point3::new(0.0, 0.0, 0.0), Vector3::unit_z(), Rad(7.0));
    let at = |x: f64, z: f64| builder::vertex(Point3::new(x, 0.0, z));
    let circle = |x: f64, centre: f64, axis: Vector3| -> Wire {
        builder::rsweep(&at(x, 0.0), Point3::new(centre, 0.0, 0.0), axis, whole)
    };
    let meridian: Wire = builder::rsweep(&at(0.0, 1.6), origin, Vector3::unit_y(), Rad(PI));
    let rim = at(1.0, 0.0);
    let slant: Wire = vec![builder::line(&at(0.0, 2.0), &rim), builder::line(&rim, &at(0.0, 0.0))].into();
    let disc = builder::try_attach_plane(&[circle(1.0, 0.0, z)]).expect("a circle is flat");
    let rectangle = builder::tsweep(&builder::tsweep(&at(0.0, 0.0), Vector3::unit_x()), Vector3::unit_y() * 2.0);
    [
        ("sphere:r=1.6", Solid::new(vec![builder::cone(&meridian, z, whole)])),
        ("box:1,2,3", builder::tsweep(&rectangle, z * 3.0)),
        ("cone:r=1,h=2", Solid::new(vec![builder::cone(&slant, z, whole)])),
        ("cylinder:r=1,h=2", builder::tsweep(&disc, z * 2.0)),
        (
            "torus:r=2,tube=0.5",
            Solid::new(vec![builder::rsweep(&circle(2.5, 2.0, Vector3::unit_y()), origin, z, whole)]),
        ),
    ]
}

fn primitives(criterion: &mut Criterion) {
    let settings = Settings { tolerance: TOLERANCE, angle: 20_f64.to_radians(), attributes: true };
    let mut group = criterion.benchmark_group("primitives");
    for (name, solid) in truck_solids() {
        let brep = name.parse::<Primitive>().expect("a primitive").brep();
        let ours = || tessellate(&brep, &settings, &|| ()).expect("within the limit").mesh;
        let theirs = || solid.triangulation(TOLERANCE).to_polygon();
        println!("{name}: {} triangles, and {} from truck-meshalgo", ours().triangles.len(), theirs().faces().len());
        group.bench_function(BenchmarkId::new("facetry", name), |bencher| bencher.iter(ours));
        group.bench_function(BenchmarkId::new("truck-meshalgo", name), |bencher| bencher.iter(theirs));
    }
}

/// A round plate with a square grid of holes.
fn plate(rows: u32, columns: u32) -> String {
    let centre = |i: u32| {
        v(f64::from(i % columns) - f64::from(columns) / 2.0, f64::from(i / columns) - f64::from(rows) / 2.0, 0.0) * 10.0
    };
    let holes: Vec<_> = (0..rows * columns).map(|i| (centre(i), 3.0, 0.0)).collect();
    let mut file = File::new();
    let solid = solids::drilled_disc(&mut file, 8.0 * f64::from(rows.max(columns)), 5.0, &holes);
    file.finish(solid)
}

/// A ring of triangles, each a face of its own.
fn faceted(round: usize, across: usize) -> String {
    let mut file = File::new();
    let place = |i: usize| {
        let (spoke, tube) = (
            Frame::WORLD.spoke(TAU * (i / across) as f64 / round as f64).0,
            Frame::WORLD.spoke(TAU * i as f64 / across as f64).0,
        );
        spoke * (30.0 + 10.0 * tube.x) + Vec3::z() * 10.0 * tube.y
    };
    let points: Vec<Id> = (0..round * across).map(|i| file.point(place(i))).collect();
    let mut faces = Vec::new();
    for (i, j) in (0..round).flat_map(|i| (0..across).map(move |j| (i, j))) {
        let [a, b, c, d] =
            [(i, j), (i + 1, j), (i + 1, j + 1), (i, j + 1)].map(|(i, j)| points[i % round * across + j % across]);
        faces.extend([solids::facet(&mut file, &[a, b, c]), solids::facet(&mut file, &[a, c, d])]);
    }
    let shell = file.shell(&faces);
    let solid = file.add(format!("FACETED_BREP('',{shell})"));
    file.finish(solid)
}

fn step_files(criterion: &mut Criterion) {
    let files = [
        ("bracket", include_str!("../../fixtures/bracket.step").to_owned()),
        ("plate-160", plate(10, 16)),
        ("plate-1600", plate(40, 40)),
        ("faceted-10000", faceted(100, 50)),
        ("faceted-100000", faceted(400, 125)),
    ];
    let mut group = criterion.benchmark_group("step");
    for (name, text) in files {
        std::fs::write(Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{name}.step")), &text)
            .expect("a writable folder");
        let read = || step::read(text.as_bytes(), None).expect("a valid file");
        group.bench_function(BenchmarkId::new("read", name), |bencher| bencher.iter(read));
        group.bench_function(BenchmarkId::new("read and mesh", name), |bencher| {
            bencher.iter(|| read().mesh(&MeshOptions::default(), &Needs::default()))
        });
    }
}

criterion_group! {
    name = benches;
    config = Criterion::default().sample_size(10).warm_up_time(Duration::from_millis(200)).measurement_time(Duration::from_secs(1));
    targets = primitives, step_files
}
criterion_main!(benches);
