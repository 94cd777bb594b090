//! A seeded mutator for every reader, with the mesher, a writer and the rasteriser behind it.
//!
//! `MUTANTS` says how many to make of each sample, and `SAMPLES` names a folder of other files to start from.

use std::io::{Read, Write};
use std::ops::Range;
use std::path::Path;

use facetry::geom::Frame;

use crate::folder::Folder;
use crate::solids;
use crate::writer::{File, level, v};

const NUMBERS: &str = "0 0. -1 1 2 3 31 255 65536 2147483648 4294967295 99999999999999999999 0.5 -1.E9 1.E6 1.E12 \
    1.E-12 1.E38 1.E300 1.E-300 nan inf $ * () '' .F.";
const WORDS: [u32; 8] = [0, 1, 0xffff, 0x7fff_ffff, u32::MAX, 0x7f80_0000, 0x7fc0_0000, 0x7f7f_ffff];

/// SplitMix64.
struct Random(u64);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        (mixed ^ mixed >> 31) as usize % bound
    }

    /// The number, reference, flag or word at a random place.
    fn token(&mut self, bytes: &[u8]) -> Range<usize> {
        let belongs = |byte: &u8| byte.is_ascii_alphanumeric() || b"#.-+_".contains(byte);
        let from = self.below(bytes.len());
        let within = from + bytes[from..].iter().position(belongs).unwrap_or(0);
        let start = bytes[..within].iter().rposition(|byte| !belongs(byte)).map_or(0, |before| before + 1);
        start..within + bytes[within..].iter().take_while(|byte| belongs(byte)).count()
    }

    /// The same, of those that pass a test if one is soon found.
    fn token_that(&mut self, bytes: &[u8], test: impl Fn(&[u8], Option<&u8>) -> bool) -> Range<usize> {
        let mut tries = std::iter::repeat_with(|| self.token(bytes)).take(200);
        tries.find(|token| test(&bytes[token.clone()], bytes.get(token.end))).unwrap_or(0..0)
    }

    fn mutate(&mut self, bytes: &mut Vec<u8>) {
        let is_number = |token: &[u8], _: Option<&u8>| token.first().is_some_and(|byte| b"0123456789-".contains(byte));
        let is_use = |token: &[u8], next: Option<&u8>| token.starts_with(b"#") && next != Some(&b'=');
        let numbers: Vec<&str> = NUMBERS.split_whitespace().collect();
        let at = self.below(bytes.len());
        let is_text = !bytes[at..].iter().take(64).any(|&byte| byte < b'\t');
        let (range, new): (Range<usize>, Vec<u8>) = match self.below(16) {
            0 => (at..bytes.len().min(at + self.below(200)), b" ".into()),
            1 => (at..at, bytes[at..bytes.len().min(at + self.below(200))].repeat(1 + self.below(3))),
            2 => (at..at + 1, vec![self.below(256) as u8]),
            _ if !is_text => {
                (at & !3..bytes.len().min((at & !3) + 4), WORDS[self.below(WORDS.len())].to_le_bytes().into())
            }
            3 | 4 => (self.token(bytes), bytes[self.token(bytes)].into()),
            5..=7 => (self.token_that(bytes, is_use), bytes[self.token_that(bytes, is_use)].into()),
            8 => (self.token_that(bytes, is_use), b"$".into()),
            9 | 10 => (self.token_that(bytes, is_number), bytes[self.token_that(bytes, is_number)].into()),
            _ => (self.token_that(bytes, is_number), numbers[self.below(numbers.len())].into()),
        };
        bytes.splice(range, new);
        bytes.extend(bytes.is_empty().then_some(0));
    }

    /// A sample with a few changes. Those of a zip are made within its entries, or its checksums would stop them all.
    fn mutant(&mut self, sample: &[u8]) -> Vec<u8> {
        let Ok(mut archive) = zip::ZipArchive::new(std::io::Cursor::new(sample)) else {
            let mut bytes = sample.to_vec();
            (0..1 + self.below(3)).for_each(|_| self.mutate(&mut bytes));
            return bytes;
        };
        let mut out = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
        for index in 0..archive.len() {
            let (mut entry, mut bytes) = (archive.by_index(index).unwrap(), Vec::new());
            entry.read_to_end(&mut bytes).unwrap();
            let name = entry.name().unwrap();
            out.start_file(&*name, zip::write::SimpleFileOptions::default()).unwrap();
            out.write_all(&if name.ends_with(".model") && !bytes.is_empty() { self.mutant(&bytes) } else { bytes })
                .unwrap();
        }
        out.finish().unwrap().into_inner()
    }
}

/// Solids on every kind of surface.
fn curved_step() -> String {
    let mut file = File::new();
    let mut bodies = vec![
        solids::cut_ball(&mut file, 2.0, Frame::WORLD, &[level(1.0)]),
        solids::cone(&mut file, 1.0, 2.0, 0.4),
        solids::slanted_rod(&mut file, 1.0, 2.0, 0.5),
        solids::elbow(&mut file, 3.0, 1.0, 0.0, 2.0),
        solids::cube(&mut file, 1.0),
    ];
    let row =
        |file: &mut File, y: f64| file.points(&[v(1.0, y, 0.0), v(2.0, y, y * y), v(3.0, y, 1.0), v(4.0, y, 0.0)]);
    let rows = [0.0, 1.0, 2.0].map(|y| row(&mut file, y));
    let (flags, grid) = (".UNSPECIFIED.,.F.,.F.", rows.join(","));
    let patch = file
        .add(format!("B_SPLINE_SURFACE_WITH_KNOTS('',2,2,({grid}),{flags},.F.,(3,3),(3,1,3),(0.,1.),(0.,1.,2.),$)"));
    let curve = file.add(format!("B_SPLINE_CURVE_WITH_KNOTS('',3,{},{flags},(4,4),(0.,1.),$)", rows[0]));
    let (origin, up, along) =
        (file.point(v(0.0, 0.0, 0.0)), file.direction(v(0.0, 0.0, 1.0)), file.vector(v(0.0, 1.0, 0.0)));
    let axis = file.add(format!("AXIS1_PLACEMENT('',{origin},{up})"));
    let others = [
        format!("OFFSET_SURFACE('',{patch},0.1,.F.)"),
        format!("SURFACE_OF_REVOLUTION('',{curve},{axis})"),
        format!("SURFACE_OF_LINEAR_EXTRUSION('',{curve},{along})"),
    ];
    for surface in others.map(|text| file.add(text)).into_iter().chain([patch]) {
        let trimmed = file.add(format!("RECTANGULAR_TRIMMED_SURFACE('',{surface},0.,1.,0.,1.,.T.,.T.)"));
        bodies.push(file.add(format!("GEOMETRIC_SET('',({trimmed}))")));
    }
    file.product("curved", &bodies);
    file.text()
}

fn own_samples() -> Folder {
    let folder = Folder::new();
    folder.write("assembly.step", include_str!("../../fixtures/assembly.step"));
    folder.write("curved.step", curved_step());
    let coarse = "convert assembly.step --tolerance 2 --angle 90";
    folder.run(&format!("{coarse} -o a.stl -o a.obj -o a.ply -o a.glb -o a.gltf -o a.3mf")).exits(0);
    folder.run(&format!("{coarse} -o text.stl -o text.ply --ascii")).exits(0);
    folder.write("flange.toml", include_str!("../../fixtures/flange.toml"));
    folder.write("map.toml", include_str!("../../fixtures/map.toml"));
    for (number, example) in include_str!("../../docs/scenes.md").split("```toml\n").skip(1).enumerate() {
        let text = example.split("```").next().unwrap();
        if text.contains("[[object]]") && !text.contains("file =") {
            folder.write(&format!("example-{number}.toml"), text);
        }
    }
    folder.run("info . --json").exits(0);
    folder
}

#[test]
fn mutants_give_a_result_or_an_error() {
    let own = own_samples();
    let samples = std::env::var("SAMPLES").map_or_else(|_| own.files("."), |folder| own.files(&folder));
    let count = std::env::var("MUTANTS").map_or(120, |count| count.parse().unwrap());
    let is_model = |name: &str, bytes: &[u8]| {
        (facetry::formats::Format::of_path(name.as_ref()).is_some() || name.ends_with(".toml")) && !bytes.is_empty()
    };
    let (mut finds, mut meshed, mut refused) = (Vec::new(), 0, 0);
    for (name, sample) in samples.iter().filter(|(name, bytes)| is_model(name, bytes)) {
        let (folder, name) = (Folder::new(), name.replace(['/', ' '], "-"));
        for seed in 0..count {
            let (mut random, file) = (Random(seed), format!("{seed}-{name}"));
            // Most changes to a scene stop at its syntax, and the rest would never reach the mesher.
            let is_sound = |bytes: &Vec<u8>| {
                seed % 4 == 0 || !name.ends_with(".toml") || toml::from_slice::<toml::Table>(bytes).is_ok()
            };
            let mutant = std::iter::repeat_with(|| random.mutant(sample)).take(1000).find(is_sound).unwrap_or_default();
            folder.write(&file, &mutant);
            let job = ["info", "convert -o out.glb", "render -o out.png --size 96x64"][seed as usize % 3];
            let ended = folder.run_capped(&format!("{job} {file}"));
            match ended.status {
                Some(0) => meshed += 1,
                Some(2) if ended.stderr.contains("error: ") => refused += 1,
                status => {
                    let kept = Path::new(env!("CARGO_TARGET_TMPDIR")).join(&file);
                    std::fs::write(&kept, mutant).unwrap();
                    finds.push(format!("{job} {}: {status:?} {}", kept.display(), ended.stderr));
                }
            }
            std::fs::remove_file(folder.path(&file)).unwrap();
        }
    }
    assert!(finds.is_empty(), "{}", finds.join("\n"));
    println!("{meshed} mutants were read and {refused} refused");
    assert!(meshed > 0 && refused > 0);
}

/// The default tolerance follows the size of the faces, not that of their edges.
#[test]
fn a_ball_with_a_pinhole_is_measured_within_the_caps() {
    let mut file = File::new();
    let ball = solids::cut_ball(&mut file, 100.0, Frame::WORLD, &[level(100.0 - 1e-7)]);
    let folder = Folder::new();
    folder.write("a.step", file.finish(ball));
    let volume = folder.run_capped("info a.step --json").exits(0).json()["volume"].as_f64().unwrap();
    assert!((volume / 4_188_790.0 - 1.0).abs() < 0.01, "{volume}");
}

#[test]
fn a_torus_with_a_huge_tube_is_refused_within_the_caps() {
    let mut file = File::new();
    let (edge, torus) = (file.circle_edge(level(1e8), 1.0), file.placed("TOROIDAL_SURFACE", Frame::WORLD, &[0.0, 1e8]));
    let face = file.face(torus, true, &[&[(edge, false)]]);
    let sheet = file.sheet(&[face]);
    let folder = Folder::new();
    folder.write("a.step", file.finish(sheet));
    folder.run_capped("info a.step --tolerance 0.01").exits(2).says("more than 50000000 triangles");
}
