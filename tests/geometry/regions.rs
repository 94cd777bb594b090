//! Triangulating plane regions, however their loops cross, touch or repeat.

use std::collections::BTreeMap;

use facetry::geom::{Frame, Region, Vec2, signed_area};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn area(region: &Region) -> f64 {
    let area_of = |corners: [usize; 3]| signed_area(corners.map(|corner| region.triangulation.point(corner)));
    region.triangles().map(area_of).inspect(|area| assert!(*area > 0.0)).sum()
}

#[test]
fn nested_loops_alternate_whichever_way_they_run() {
    let square = |half: f64| [(-1.0, -1.0), (1.0, -1.0), (1.0, 1.0), (-1.0, 1.0)].map(|(x, y)| Vec2::new(x, y) * half);
    let region = Region::new([square(2.0), square(3.0), square(1.0)].concat(), &[4; 3]).unwrap();
    assert_eq!((area(&region), region.conflicts.len()), (36.0 - 16.0 + 4.0, 0));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn star_is_filled_exactly(radii in prop::collection::vec(0.01..1.0_f64, 3..200)) {
        let spoke = |i: usize| Frame::WORLD.spoke(std::f64::consts::TAU * i as f64 / radii.len() as f64).0.xy();
        let points: Vec<Vec2> = radii.iter().enumerate().map(|(i, radius)| spoke(i) * *radius).collect();
        let region = Region::new(points.clone(), &[points.len()]).unwrap();
        prop_assert_eq!(region.triangles().count(), points.len() - 2);
        prop_assert!((area(&region) - signed_area(points)).abs() < 1e-12);
    }

    /// A coarse grid makes points repeat and fall in line all the time.
    #[test]
    fn scribble_reports_every_departure_from_its_outline(cells in prop::collection::vec((0..6_u8, 0..6_u8), 1..12)) {
        let points: Vec<Vec2> = cells.iter().map(|&(x, y)| Vec2::new(x.into(), y.into())).collect();
        let region = Region::new(points, &[cells.len()]).unwrap();
        prop_assert!(area(&region) <= 25.0);
        let mut uses: BTreeMap<[usize; 2], i32> = BTreeMap::new();
        for [a, b] in region.triangles().flat_map(|[a, b, c]| [[b, a], [c, b], [a, c]]).chain(region.boundary.iter().copied()) {
            *uses.entry([a.min(b), a.max(b)]).or_default() += (b as i32 - a as i32).signum();
        }
        prop_assert!(uses.values().all(|&count| count == 0) || !region.conflicts.is_empty());
    }
}
