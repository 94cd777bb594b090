//! Expressions, parameters and sweeps.

use facetry::scene_file::{Define, SceneFile};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::folder::Folder;
use crate::{BALL, assert_near};

/// The values that `x` takes, in a scene that also has `a = 3`.
fn values(x: &str, defines: &[&str]) -> Result<Vec<f64>, String> {
    let defines: Vec<Define> = defines.iter().map(|text| text.parse()).collect::<Result<_, _>>()?;
    let scene =
        SceneFile::parse(format!("[params]\nx = {x}\na = 3").as_bytes(), None).map_err(|error| error.to_string())?;
    let sweep = scene.sweep(&defines).map_err(|error| error.to_string())?;
    Ok(sweep.variants.iter().map(|variant| scene.value(variant, "x").unwrap()).collect())
}

#[test]
fn expressions_have_their_usual_meaning() {
    let cases = [
        ("1 + 2 * a", 7.0),
        ("(1 + 2) * a", 9.0),
        ("12 / a / 2 - 1 - 1", 0.0),
        ("-a ^ 2", -9.0),
        ("2 ** a ** 2", 512.0),
        ("2 ^ -1 * 4", 2.0),
        ("-7 % a", 2.0),
        (" .5 + 5. + 1e2 + 1E-1", 105.6),
        ("a > 2 && a <= 3 || 1 / 0", 1.0),
        ("!(a == 3) + (a != 3) + (a < 3) + (a >= 3)", 1.0),
        ("if(a - 3, 1 / (a - 3), 5) + if(true, 1, sqrt(-1))", 6.0),
        ("sin(30) + cos(90) + tan(45)", 1.5),
        ("asin(1) + acos(0.5) + atan(1) + atan2(1, -1)", 330.0),
        ("sqrt(16) + pow(2, a) + hypot(a, 4) + abs(-1)", 18.0),
        ("ln(exp(2)) + log10(1000)", 5.0),
        ("floor(-1.5) + ceil(1.2) + round(2.5)", 3.0),
        ("min(a, 1, 2) + max(a, 4)", 5.0),
        ("2 * pi", std::f64::consts::TAU),
    ];
    for (expression, value) in cases {
        assert_near(values(&format!("'{expression}'"), &[]).unwrap()[0], value, 1e-12);
    }
}

/// A text with only the brackets that it needs, how tightly it binds, and its value.
fn expression() -> impl Strategy<Value = (String, u8, f64)> {
    let leaf = prop_oneof![(1..100_u8).prop_map(|n| (n.to_string(), 9, f64::from(n))), Just(("a".to_owned(), 9, 3.0))];
    leaf.prop_recursive(6, 40, 2, |inner| {
        (inner.clone(), 0..4_usize, inner).prop_map(|(left, sign, right)| {
            let binds = 1 + sign as u8 / 2;
            let [first, second] = [(&left, binds), (&right, binds + 1)]
                .map(|((text, own, _), needed)| if *own < needed { format!("({text})") } else { text.clone() });
            let value = [left.2 + right.2, left.2 - right.2, left.2 * right.2, left.2 / right.2][sign];
            (
                format!("{first} {} {second}", ["+", "-", "*", "/"][sign]),
                binds,
                if value.is_finite() { value } else { f64::NAN },
            )
        })
    })
}

proptest! {
    #![proptest_config(Config { cases: 1000, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn random_arithmetic_agrees_with_rust((text, _, value) in expression()) {
        match values(&format!("'{text}'"), &[]) {
            Ok(found) => assert_eq!(found, [value], "{text}"),
            Err(error) => assert!(value.is_nan() && error.contains("division by zero"), "{text}: {error}"),
        }
    }

    #[test]
    fn any_text_gives_a_finite_number_or_an_error(text in r"(a|x|pi|0|1|9e307|1e-320|nan|inf|if\(|min\(|sqrt\(|\*\*|&&|[-+*/%^()<=!,.:e é−]){0,12}") {
        for found in [values(&format!("'{text}'"), &[]), values("1", &[&format!("x={text}")])] {
            assert!(found.unwrap_or_default().iter().all(|value| value.is_finite()));
        }
    }
}

#[test]
fn lists_and_ranges_give_the_numbers_that_one_would_type() {
    let cases: [(&str, &[f64]); 8] = [
        ("2", &[2.0]),
        ("max(a, 1),2 * a", &[3.0, 6.0]),
        ("[1, 2]", &[1.0, 2.0]),
        ("3..5", &[3.0, 4.0, 5.0]),
        ("5..2:2", &[5.0, 3.0]),
        ("-0.3..0.3:0.1", &[-0.3, -0.2, -0.1, 0.0, 0.1, 0.2, 0.3]),
        ("0,7..8", &[0.0, 7.0, 8.0]),
        ("false,true", &[0.0, 1.0]),
    ];
    for (list, expected) in cases {
        assert_eq!(values("1", &[&format!("x={list}")]).unwrap(), expected);
    }
    assert_eq!(values("[1, '2 * a', '7..8']", &[]).unwrap(), [1.0, 6.0, 7.0, 8.0]);
    assert_eq!(values("'a + 1'", &["a=1,5", "a=10,20"]).unwrap(), [11.0, 21.0]);
}

#[test]
fn a_sweep_writes_what_single_runs_do() {
    let text = "params = { w = 1, h = [2, 3], d = '2 * w' }\n[[object]]\nshape = 'box'\nsize = ['w', 'd', 'h']";
    let folder = Folder::with(&[("a.toml", text)]);
    folder
        .run("convert a.toml -D w=0.1..0.3:0.1 -o out/{stem}-{w}x{d}-{h}.stl --report run.jsonl")
        .exits(0)
        .says("6 done");
    let names = ["a-0.1x0.2-2", "a-0.1x0.2-3", "a-0.2x0.4-2", "a-0.2x0.4-3", "a-0.3x0.6-2", "a-0.3x0.6-3"];
    assert_eq!(folder.names("out"), names.map(|name| format!("{name}.stl")));
    folder.run("convert a.toml -Dw=0.3 --define h=2 -o one.stl").exits(0);
    assert_eq!(folder.read("one.stl"), folder.read("out/a-0.3x0.6-2.stl"));
    for line in folder.text("run.jsonl").lines() {
        let record: serde_json::Value = serde_json::from_str(line).unwrap();
        let volume: f64 = ["w", "h", "d"].iter().map(|name| record["params"][name].as_f64().unwrap()).product();
        assert_near(record["volume"].as_f64().unwrap(), volume, 1e-12);
    }
    for shard in ["1/2", "2/2"] {
        folder
            .run(&format!("convert a.toml -D w=0.1..0.3:0.1 -o shards/{{stem}}-{{w}}x{{d}}-{{h}}.stl --shard {shard}"))
            .exits(0);
    }
    assert_eq!(folder.files("shards"), folder.files("out"));
}

#[test]
fn one_bad_value_does_not_stop_a_sweep() {
    let folder = Folder::with(&[("ball.toml", BALL)]);
    folder
        .run("convert ball.toml -D r=0..2 -o out/{r}.stl")
        .exits(2)
        .says("ball.toml (r=0): line 6: `r` must be a positive");
    assert_eq!(folder.names("out"), ["1.stl", "2.stl"]);
}

#[test]
fn values_that_would_be_lost_are_refused() {
    let folder = Folder::with(&[("ball.toml", BALL)]);
    let cases = [
        ("convert ball.toml -D rr=2 -o a.stl", "unknown parameter `rr`; did you mean `r`?"),
        ("convert ball.toml -D r=1,2 -o a.stl", "needs {r}"),
        ("convert ball.toml -D r=1,2 -o {R}.stl", "did you mean `r`?"),
        ("convert ball.toml -D r=1,1.0 -o {r}.stl", "would both write"),
        ("convert ball.toml -D r -o a.stl", "NAME=VALUE"),
        ("convert ball.toml -D r=big -o a.stl", "the value given for `r`: unknown parameter `big`"),
        ("convert ball.toml -D r=1:3 -o a.stl", "FIRST..LAST"),
        ("convert ball.toml -D r=1..3:0 -o {r}.stl", "cannot be 0"),
        ("convert sphere:r=1 -D r=2 -o a.stl", "only a scene has parameters"),
        ("diff sphere:r=1 sphere:r=1 -D r=2", "only a scene has parameters"),
        ("diff ball.toml sphere:r=1 -D r=1,2", "several values"),
    ];
    for (arguments, words) in cases {
        folder.run(arguments).exits(2).says(words);
        assert_eq!(folder.names("."), ["ball.toml"]);
    }
}
