//! Pictures of very many small instances.

use image::RgbImage;

use crate::folder::Folder;

fn draw(folder: &Folder, options: &str) -> RgbImage {
    let bytes = folder.run(&format!("render a.toml --size 600x400 -o - --format png {options}")).exits(0).stdout;
    image::load_from_memory(&bytes).unwrap().into_rgb8()
}

#[test]
fn a_crowd_covers_what_its_members_do_and_the_nearest_is_seen() {
    // From above, each red ball hides a smaller blue one.
    let balls = |keys: &str| {
        format!(
            "[[object]]\nshape = 'sphere'\n{keys}\npattern = [{{ count = 120, step = [3, 0] }}, {{ count = 80, step = [0, 3] }}]\n"
        )
    };
    let folder = Folder::with(&[(
        "a.toml",
        &(balls("r = 0.7\ncolor = 'blue'") + &balls("r = 1.2\ncolor = 'red'\ntranslate = [0, 0, 5]")),
    )]);
    let options = "--view top --shading unlit --edges none --background black --gamma 1 --tolerance 0.02";
    let picture = draw(&folder, options);
    assert!(picture.pixels().all(|pixel| pixel[2] == 0));
    let (covered, scale) = (picture.pixels().map(|pixel| f64::from(pixel[0]) / 255.0).sum::<f64>(), 368.0 / 239.4);
    crate::assert_near(covered / (9600.0 * std::f64::consts::PI * 1.44 * scale * scale), 0.99, 0.015);
    assert!(picture == draw(&folder, &format!("{options} --jobs 1")));
}

#[test]
fn a_crowd_is_drawn_as_its_triangles_are() {
    let text = "[[object]]\nshape = 'torus'\nr = 1\ntube = 0.4\nrotate = [30, 20, 0]\ncolor = 'orange'\ntolerance = 0.2\nangle = 60\n\
        pattern = [{ count = 20, step = [3, 0, 0] }, { count = 20, step = [0, 3, 0] }, { count = 15, step = [0.1, 0, 3] }]\n\
        [[object]]\nshape = 'box'\nsize = [70, 2, 30]\ntranslate = [-5, 20.5, 0]\ncolor = 'teal'";
    let folder = Folder::with(&[("a.toml", text)]);
    // In a PLY file they are one body, which is no crowd.
    folder.run("convert a.toml -o a.ply").exits(0);
    for options in ["", "--projection perspective --zoom 2", "--opacity 0.5", "--style hidden-line --hidden dashed"] {
        for name in ["a.toml", "a.ply"] {
            folder
                .run(&format!("render {name} --size 600x400 --crease 180 --color orange {options} -o {name}.png"))
                .exits(0);
        }
        folder.run("diff a.toml.png a.ply.png --threshold 0.15 --max-pixels 500").exits(0);
    }
}
