//! Bad files get an error that names the place and the cause, and never a panic.

use facetry::formats::step;
use facetry::geom::Frame;
use facetry::scene::{MeshOptions, Needs};

use crate::check::{failure, mesh, read};
use crate::solids::{cube, slanted_rod};
use crate::writer::{File, Id, v};

const ASSEMBLY: &str = include_str!("../../fixtures/assembly.step");

#[track_caller]
fn assert_fails(text: &str, words: &[&str]) {
    let message = failure(text);
    assert!(words.iter().all(|word| message.contains(word)), "{message}");
}

#[test]
fn not_step_at_all() {
    assert_fails(" \n", &["empty"]);
    assert_fails("solid cube\nendsolid", &["not a STEP file"]);
}

#[test]
fn cut_off_anywhere() {
    let end = ASSEMBLY.rfind("ENDSEC").unwrap();
    for length in (20..end).step_by(211).chain(end - 80..end + 6) {
        assert_fails(&ASSEMBLY[..length], &["line ", "cut off"]);
    }
}

#[test]
fn nothing_to_mesh() {
    let mut file = File::new();
    let circle = file.placed("CIRCLE", Frame::WORLD, &[1.0]);
    let wire = file.add(format!("GEOMETRIC_CURVE_SET('',({circle}))"));
    assert_fails(&file.finish(wire), &["no solids or surfaces"]);
}

#[test]
fn bad_face_is_named_and_the_rest_can_be_had() {
    let mut file = File::new();
    let solid = slanted_rod(&mut file, 1.0, 2.0, 0.5);
    let text = file.finish(solid);
    let number = |kind: &str| text.lines().find(|line| line.contains(kind)).unwrap().split('=').next().unwrap();
    let (face, wall) = (number("ADVANCED_FACE"), text.lines().find(|line| line.contains("ADVANCED_FACE")).unwrap());

    let unknown = text.replace("CYLINDRICAL_SURFACE", "DUPIN_CYCLIDE_SURFACE");
    assert_fails(&unknown, &[&format!("face {face} "), number("CYLINDRICAL"), "DUPIN_CYCLIDE_SURFACE"]);
    let partial =
        read(&unknown).mesh(&MeshOptions { partial: true, ..MeshOptions::default() }, &Needs::default()).unwrap();
    assert_eq!((partial.missing.len(), partial.face_count()), (1, 2));

    let one_loop = wall.replacen(
        &wall[wall.find("(#").unwrap() + 1..=wall.rfind(",#").unwrap()].split_inclusive(',').next().unwrap().to_owned(),
        "",
        1,
    );
    assert_fails(&text.replace(wall, &one_loop), &[&format!("face {face} (cylinder)"), "winds round"]);
    let cylinder = text.lines().find(|line| line.contains("CYLINDRICAL")).unwrap();
    assert_fails(
        &text.replace(cylinder, &cylinder.replace(",1.0)", ",1.E12)")),
        &["edges lie 1.000e12 mm from its surface"],
    );
    assert_fails(&text.replace(&format!("\n{}=", number("ELLIPSE")), "\n#999="), &["does not have it"]);
}

#[test]
fn unsupported_solid_is_not_dropped() {
    let mut file = File::new();
    let (solid, tree) = (cube(&mut file, 1.0), file.add("CSG_SOLID('',$)"));
    file.product("part", &[solid, tree]);
    assert_fails(&file.text(), &["CSG_SOLID", &tree.to_string()]);
}

#[test]
fn references_that_go_round_in_circles() {
    let mut file = File::new();
    let solid = cube(&mut file, 1.0);
    let (one, other) = (file.product("one", &[solid]), file.product("other", &[]));
    file.place(one, other, Frame::WORLD);
    file.place(other, one, Frame::WORLD);
    assert_fails(&file.text(), &["contains itself"]);

    let mut file = File::new();
    let surface = file.add(format!("OFFSET_SURFACE('',{},1.,.F.)", Id(1)));
    let face = file.face_within(surface, true, &[]);
    let solid = file.solid(&[face]);
    assert_fails(&file.finish(solid), &["built on itself"]);
}

#[test]
fn assemblies_past_the_limits() {
    for (levels, copies, words) in [(10, 10, "over 10000000 instances"), (300, 1, "over 200 levels")] {
        let mut file = File::new();
        let solid = cube(&mut file, 1.0);
        let mut inner = file.product("part", &[solid]);
        for _ in 0..levels {
            let outer = file.product("level", &[]);
            (0..copies).for_each(|_| _ = file.place(outer, inner, Frame::WORLD));
            inner = outer;
        }
        assert_fails(&file.text(), &[words]);
    }
}

#[test]
fn weights_may_be_negative_but_not_cancel() {
    let revolved = |weight: f64| {
        let mut file = File::new();
        let points = file.points(&[v(1.0, 0.0, 0.0), v(2.0, 0.0, 1.0), v(1.0, 0.0, 2.0)]);
        let curve = file.add(format!(
            "(B_SPLINE_CURVE(2,{points},$,.F.,.F.)B_SPLINE_CURVE_WITH_KNOTS((3,3),(0.,1.),$)\
             RATIONAL_B_SPLINE_CURVE((1.,{weight:?},1.)))"
        ));
        let (origin, up) = (file.point(v(0.0, 0.0, 0.0)), file.direction(v(0.0, 0.0, 1.0)));
        let axis = file.add(format!("AXIS1_PLACEMENT('',{origin},{up})"));
        let surface = file.add(format!("SURFACE_OF_REVOLUTION('',{curve},{axis})"));
        let face = file.face_within(surface, true, &[]);
        let sheet = file.sheet(&[face]);
        file.finish(sheet)
    };
    // The middle of the curve is at x = (1 + 2 w) / (1 + w).
    let narrowest =
        |scene: facetry::Scene| scene.parts[0].mesh.positions.iter().map(|p| p.xy().norm()).fold(9.0, f64::min);
    assert!((narrowest(mesh(&revolved(-0.2), 0.001)) - 0.75).abs() < 0.002);
    [-1.0, -3.0].into_iter().for_each(|weight| assert_fails(&revolved(weight), &["weights cancel"]));
}

/// Replaces one number or reference at a time. Whatever comes of it, a solid that is meshed is closed.
#[test]
fn mutations_never_panic() {
    let is_token = |c: char| c.is_ascii_digit() || "#.-E".contains(c);
    let starts: Vec<usize> = ASSEMBLY
        .match_indices([',', '('])
        .map(|(at, _)| at + 1)
        .filter(|&at| ASSEMBLY[at..].starts_with(is_token))
        .collect();
    let values = ["0.", "-1.", "1.E12", "1.E300", "1.E-300", "$", "#1", "#57", "#300", "()", "''", "4000000000", ".F."];
    let mut meshed = 0;
    for (round, &start) in starts.iter().step_by(7).enumerate() {
        let end = start + ASSEMBLY[start..].find([',', ')']).unwrap();
        let text = format!("{}{}{}", &ASSEMBLY[..start], values[round % values.len()], &ASSEMBLY[end..]);
        let model = step::read(text.as_bytes(), None);
        if let Ok(Ok(scene)) = model.map(|model| model.mesh(&MeshOptions::default(), &Needs::default())) {
            assert!(scene.parts.iter().all(|part| !part.solid || part.mesh.open_edges().is_empty()), "at byte {start}");
            meshed += 1;
        }
    }
    assert!(meshed > 0);
}
