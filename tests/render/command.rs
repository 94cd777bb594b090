//! `facetry render` and `facetry textures`, run as a user runs them.

use facetry::render::Options;

use crate::folder::Folder;

#[test]
fn bad_options_show_the_right_form_and_leave_the_output_alone() {
    let folder = Folder::new();
    folder.write("out.png", "precious");
    folder.write("cut.png", b"\x89PNG\r\n\x1a\n\0\0");
    for (options, message) in [
        ("--texture cut.png", "give a PNG or JPEG file"),
        ("--texture 22", "`facetry textures`"),
        ("--normal-map missing.png", "--normal-map missing.png"),
        ("--environment out.png", "give an HDR, EXR, PNG or JPEG file"),
        ("--section z=0", "leaves nothing"),
        ("--section w=1", "A,B,C=D"),
        ("--section 0,0,0=1", "A,B,C=D"),
        ("--eye 1,1,1 --target 1,1,1", "--eye 10,-20,5 --target 0,0,0"),
        ("--eye 0.5,1,1.5", "no direction"),
        ("--eye 1,nan,1", "three numbers"),
        ("--light point", "point:at=X,Y,Z"),
        ("--light directional:from=0,0,0", "directional:from=X,Y,Z"),
        ("--light ambient:at=1,2,3", "at= does not belong"),
        ("-o {part}.png", "only convert"),
        ("--view sideways", "AZIMUTH:ELEVATION"),
        ("--size 0x10", "from 1 to 32768"),
        ("--size 32769x10", "from 1 to 32768"),
        ("--size big", "1920x1080"),
        ("--color #12", "#rrggbb"),
        ("--opacity nan", "from 0 to 1"),
        ("--near 5 --far 2", "beyond --near"),
        ("--engine pathtrace --samples 65537", "from 1 to 65536"),
        ("--engine pathtrace --samples 0", "from 1 to 65536"),
        ("--engine raytrace --depth 257", "from 0 to 256"),
        ("--engine radiosity --patches 4000001", "from 1 to 4000000"),
        ("--engine radiosity --patches 16385 --samples 65536", "1073741824 rays at most"),
        ("--engine pathtrace --patches 10", "for --engine radiosity"),
        ("--engine raytrace --style hidden-line", "a line drawing has none"),
        ("--engine raytrace --shading gouraud", "is for raster"),
        ("--engine pathtrace --inspect zebra", "for raster and raytrace"),
        ("--engine pathtrace --environment clouds --reflectivity 1", "--material"),
        ("--engine radiosity --shininess 9", "has no highlights"),
        ("--engine pathtrace --ground --no-ground", "contradict"),
        ("--exposure 31", "from -30 to 30"),
        ("--material wood", "aluminium"),
        ("--turntable 8", ".gif or .apng"),
        ("--background transparent -o out.jpg", "JPEG has no transparency"),
        ("-o out.bmp", "png, jpg, svg, gif, apng"),
    ] {
        folder.run(&format!("render box:1,2,3 -o out.png {options}")).exits(2).says(message);
        assert_eq!(folder.text("out.png"), "precious");
    }
}

#[test]
fn outputs_take_their_format_from_their_name_and_may_name_the_view() {
    let folder = Folder::new();
    folder
        .run("render box:1,2,3 --size 64x48 --view top,30:-20 -o out/{view}.PNG -o out/sheet.jpeg -o out/sheet.svg")
        .exits(0);
    assert_eq!(folder.names("out").len(), 4);
    let piped = folder.run("render box:1,2,3 --size 64x48 --view 30:-20 -o - --format png").exits(0);
    assert_eq!(piped.stdout, folder.read("out/30_-20.PNG"));
    assert_eq!(image::open(folder.path("out/sheet.jpeg")).unwrap().width(), 64);
    assert!(folder.text("out/sheet.svg").contains(">top<"));
}

#[test]
fn a_picture_never_replaces_its_texture() {
    let folder = Folder::new();
    folder.run("render box:1,2,3 --size 64x48 -o wood.png").exits(0);
    let before = folder.read("wood.png");
    folder.run("render sphere:r=1 --texture wood.png -o wood.png").exits(2).says("may not replace an input");
    assert_eq!(folder.read("wood.png"), before);
}

#[test]
fn tiny_and_crowded_pictures_are_drawn() {
    let folder = Folder::new();
    for size in ["1x1", "2x40", "40x2", "33x257"] {
        for options in [
            "--view front,top,right,iso --axes --dimensions",
            "--ground --ao --opacity 0.5 --inspect deviation",
            "--zoom 1000 --stereo anaglyph",
        ] {
            folder.run(&format!("render cone:r=1,h=2 --size {size} {options} -o out.png")).exits(0);
        }
    }
}

#[test]
fn textures_are_listed_and_chosen_by_name_or_number() {
    let folder = Folder::new();
    assert_eq!(folder.run("textures").exits(0).says("11  floor\n").says("21  chess\n").text().lines().count(), 22);
    let picture =
        |name| folder.run(&format!("render box:1,2,3 --size 64x48 -o - --format png --texture {name}")).exits(0).stdout;
    assert_eq!(picture("11"), picture("Floor"));
    assert_ne!(picture("11"), picture("12"));
}

#[test]
fn settings_files_use_the_names_of_the_command_line() {
    let text = r#"{"view": "front,top", "size": "64x48", "texture": 11, "light": ["ambient"], "depth-cue": true}"#;
    let given = crate::line("--view front,top --size 64x48 --texture 11 --light ambient --depth-cue").options;
    assert_eq!(format!("{:?}", serde_json::from_str::<Options>(text).unwrap()), format!("{given:?}"));
}
