//! Scenes of 100,000 instances, from their text to a PNG at 1080p. The files stay in `target/tmp`.

use std::path::Path;
use std::time::Duration;

use criterion::{Criterion, criterion_group, criterion_main};
use facetry::render::{Format, Options, Renderer, Size};

const BALL: &str = "[[object]]\nshape = 'sphere'\nr = 1\n";
const BOX: &str = "[[object]]\nshape = 'box'\nsize = [1, 1, 2]\n";
const ROD: &str = "[[object]]\nshape = 'cylinder'\nr = 0.5\nh = 2\n";
const SHEET: &str = "pattern = [{ count = 400, step = [3, 0, 0] }, { count = 250, step = [0, 3, 0] }]\n";
const BLOCK: &str = "pattern = [{ count = 50, step = [3, 0, 0] }, { count = 50, step = [0, 3, 0] }, { count = 40, step = [0, 0, 3] }]\n";

/// An object that is spread through a box, with a turn, size and colour of its own.
fn scattered(number: u32) -> String {
    let [x, y, z, turn, size, color] =
        [2, 3, 5, 7, 11, 13].map(|prime| (f64::from(number) * f64::from(prime).sqrt()).fract());
    format!(
        "{}translate = [{:.3}, {:.3}, {:.3}]\nrotate = {{ axis = [1, {y:.2}, 1], angle = {:.1} }}\nscale = {:.2}\ncolor = '#{:06x}'\n",
        [BALL, BOX, ROD][number as usize % 3],
        300.0 * x,
        300.0 * y,
        100.0 * z,
        360.0 * turn,
        0.5 + size,
        (color * 16_777_215.0) as u32,
    )
}

fn crowds(criterion: &mut Criterion) {
    let bracket = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/bracket.step");
    let listed =
        (0..100_000).map(|number| format!("{BALL}translate = [{}, {}, 0]\n", number % 400 * 3, number / 400 * 3));
    let scenes = [
        ("boxes", format!("{BOX}{BLOCK}")),
        ("balls", format!("{BALL}{BLOCK}")),
        ("balls-in-perspective", format!("{BALL}{BLOCK}[render]\nprojection = 'perspective'")),
        ("balls-flat", format!("{BALL}{SHEET}")),
        ("brackets-flat", format!("[[object]]\nfile = '{}'\nscale = 0.025\n{SHEET}", bracket.display())),
        ("listed", listed.collect()),
        ("scattered", (0..100_000).map(scattered).collect()),
    ];
    for (name, text) in scenes {
        let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{name}.toml"));
        std::fs::write(&path, &text).expect("the folder can be written");
        let projection = text.contains("perspective").then_some(facetry::scene::Projection::Perspective);
        let options = Options { size: Some(Size([1920, 1080])), projection, ..Options::default() };
        let renderer = Renderer::new(&options).expect("the options are right");
        let draw = || {
            let panels = renderer.panels(facetry::load(&path).expect("the scene is sound"), &Default::default())?;
            renderer.compose(&panels)?.write(Format::Png, &mut std::io::sink())
        };
        criterion.bench_function(name, |bencher| bencher.iter(|| draw().expect("it is drawn")));
    }
}

criterion_group! {
    name = benches;
    config = Criterion::default().sample_size(10).warm_up_time(Duration::from_millis(200)).measurement_time(Duration::from_secs(1));
    targets = crowds
}
criterion_main!(benches);
