//! Solids with awkward trims, at any size, place and angle, are closed and within the tolerance.

use std::f64::consts::{PI, TAU};

use facetry::geom::{Frame, Vec2, Vec3};
use facetry::scene::{MeshOptions, Needs};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::check::{assert_near, assert_solid, options, read};
use crate::solids::{cone, cut_ball, drilled_disc, elbow, slanted_rod};
use crate::writer::{File, Id, v};

/// Where a solid of about unit size is put, and how it is meshed.
#[derive(Clone, Debug)]
struct Setting {
    frame: Frame,
    /// Millimetres per unit.
    scale: f64,
    /// In the solid's units.
    tolerance: f64,
    angle: f64,
}

fn direction() -> impl Strategy<Value = Vec3> {
    let any = (-1.0..1.0, 0.0..TAU)
        .prop_map(|(z, angle): (f64, f64)| Frame::WORLD.spoke(angle).0 * (1.0 - z * z).sqrt() + Vec3::z() * z);
    prop_oneof![3 => any, 1 => (0..3_usize).prop_map(|axis| Vec3::ith(axis, 1.0))]
}

fn frame() -> impl Strategy<Value = Frame> {
    (direction(), direction()).prop_map(|(z, x)| Frame::new(Vec3::zeros(), z, x))
}

fn power_of_ten(range: std::ops::Range<f64>) -> impl Strategy<Value = f64> {
    range.prop_map(libm::exp10)
}

fn setting() -> impl Strategy<Value = Setting> {
    let parts =
        (frame(), direction(), power_of_ten(-2.0..6.0), power_of_ten(-4.0..5.0), power_of_ten(-2.7..0.5), 10.0..180.0);
    parts.prop_map(|(frame, way, distance, scale, tolerance, angle)| Setting {
        frame: frame.moved_to(way * distance),
        scale,
        tolerance,
        angle,
    })
}

impl Setting {
    /// Checks a solid against its volume, and the distance of a point from its nearest surface.
    fn check(&self, write: impl Fn(&mut File) -> Id, volume: f64, distance: impl Fn(Vec3) -> f64) {
        let mut file = File::new();
        file.frame = self.frame;
        let (solid, context) = (write(&mut file), file.context(self.scale, 1.0));
        file.product_in("part", &[solid], context);
        let options = MeshOptions { angle: Some(self.angle), ..options(self.tolerance * self.scale) };
        let scene = read(&file.text()).mesh(&options, &Needs::default()).unwrap();
        assert_solid(&scene, volume * self.scale * self.scale * self.scale);
        assert_near(&scene, |point| distance(self.frame.local(point / self.scale)) * self.scale);
    }
}

fn nearest(distances: impl IntoIterator<Item = f64>) -> f64 {
    distances.into_iter().map(f64::abs).fold(f64::INFINITY, f64::min)
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn ball_with_flats(setting in setting(), poles in frame(), cut in frame(), near in -0.95..0.95_f64, width in 0.001..1.0_f64, both: bool) {
        let far = near - width * (near + 0.99);
        let cuts = [cut.moved_to(cut.z * near), Frame::new(cut.z * far, -cut.z, cut.y)];
        let below = |height: f64| PI * (height + 1.0) * (height + 1.0) * (2.0 - height) / 3.0;
        setting.check(
            |file| cut_ball(file, 1.0, poles, &cuts[..1 + usize::from(both)]),
            below(near) - if both { below(far) } else { 0.0 },
            |p| nearest([p.norm() - 1.0, p.dot(&cut.z) - near, if both { p.dot(&cut.z) - far } else { 9.0 }]),
        );
    }

    #[test]
    fn disc_with_crowded_holes(setting in setting(), count in 2..9_u32, gap in power_of_ten(-7.0..-1.0), phases in prop::array::uniform9(0.0..TAU)) {
        // A ring of holes that all but touch each other and the rim.
        let sine = libm::sin(PI / f64::from(count));
        let (pitch, radius) = (1.0 / (1.0 + sine), sine / (1.0 + sine) - gap);
        let centre = |i: u32| Frame::WORLD.spoke(TAU * f64::from(i) / f64::from(count) + phases[8]).0 * pitch;
        let holes: Vec<_> = (0..count).map(|i| (centre(i), radius, phases[i as usize])).collect();
        setting.check(
            |file| drilled_disc(file, 1.0, 0.5, &holes),
            0.5 * PI * (1.0 - f64::from(count) * radius * radius),
            |p| nearest(holes.iter().map(|hole| (p - hole.0).xy().norm() - radius).chain([p.xy().norm() - 1.0, p.z, p.z - 0.5])),
        );
    }

    #[test]
    fn rod_cut_down_to_a_sliver(setting in setting(), slope in power_of_ten(-3.0..1.0), spare in power_of_ten(-6.0..1.0)) {
        let height = slope + spare;
        setting.check(
            |file| slanted_rod(file, 1.0, height, slope),
            PI * height,
            |p| nearest([p.xy().norm() - 1.0, p.z, (p.z - height - slope * p.x) / (1.0 + slope * slope).sqrt()]),
        );
    }

    #[test]
    fn cone_from_needle_to_disc(setting in setting(), height in power_of_ten(-2.0..1.5)) {
        setting.check(
            |file| cone(file, 1.0, height, libm::atan(1.0 / height)),
            PI * height / 3.0,
            |p| nearest([p.z, (p.xy().norm() * height + p.z - height) / (1.0 + height * height).sqrt()]),
        );
    }

    #[test]
    fn elbow_of_any_sweep(setting in setting(), minor in 0.02..0.99_f64, from in 0.0..TAU, sweep in 0.01..6.27_f64) {
        let ends = [from, from + sweep].map(|angle| Frame::WORLD.spoke(angle).1);
        setting.check(
            |file| elbow(file, 1.0, minor, from, from + sweep),
            PI * minor * minor * sweep,
            |p| nearest([Vec2::new(p.xy().norm() - 1.0, p.z).norm() - minor, p.dot(&ends[0]), p.dot(&ends[1])]),
        );
    }
}

#[test]
fn a_watch_screw_and_a_ship_mesh_alike() {
    let triangles = |scale: f64, away: f64| {
        let mut file = File::new();
        file.frame = Frame::WORLD.moved_to(v(away, away, away));
        let (solid, context) = (slanted_rod(&mut file, 1.0, 2.0, 0.5), file.context(scale, 1.0));
        file.product_in("part", &[solid], context);
        read(&file.text()).mesh(&MeshOptions::default(), &Needs::default()).unwrap().triangle_count()
    };
    assert_eq!([triangles(1e-3, 0.0), triangles(1e5, 0.0), triangles(1.0, 1e6)], [triangles(1.0, 0.0); 3]);
}
