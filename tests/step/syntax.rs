//! The same model, as different systems and editors spell it.

use facetry::formats::step;
use facetry::scene::Needs;

use crate::check::{mesh, options, read, triangles};
use crate::solids::{cube, slanted_rod};
use crate::writer::File;

fn rod() -> String {
    let mut file = File::new();
    let solid = slanted_rod(&mut file, 1.0, 2.0, 0.5);
    file.finish(solid)
}

#[test]
fn spellings_give_the_same_mesh() {
    let text = rod();
    let (header, data) = text.split_once("DATA;").unwrap();
    let wrapped = data
        .replace('\n', "")
        .as_bytes()
        .chunks(17)
        .map(|line| str::from_utf8(line).unwrap())
        .collect::<Vec<_>>()
        .join("\r\n");
    let mut backwards: Vec<&str> = data.lines().filter(|line| line.starts_with('#')).collect();
    backwards.reverse();
    let spellings = [
        text.replace('\n', "\r\n"),
        text.replace('\n', "\r"),
        text.replace('\n', ""),
        format!("\u{feff}From: a colleague\n\n{text}\n\nRegards"),
        text.to_lowercase(),
        text.replace(',', " , ").replace('=', " =\n\t").replace('(', " ( "),
        text.replace(",#", ",/* #1; it's ( */#").replace(";\n#", ";/* ; */\n#"),
        text.replace("('',", "('a;\n#12=B(''c''); O'Brien /* ',"),
        text.replace("0.0,", "-0,").replace("1.0)", "+1.E0,)").replace("2.0", "0.2E+01"),
        text.replace('#', "#7000000000"),
        text.replace("END-ISO-10303-21;", ""),
        format!("{header}DATA;{wrapped}"),
        format!("{header}DATA('name',('SCHEMA'));\n{}\nENDSEC;\nEND-ISO-10303-21;", backwards.join("\n")),
    ];
    let expected = triangles(&mesh(&text, 0.01));
    for (number, spelling) in spellings.iter().enumerate() {
        assert_eq!(triangles(&mesh(spelling, 0.01)), expected, "spelling {number}");
    }
}

#[test]
fn strings_that_look_like_entities_do_not_mislead_a_parallel_scan() {
    let decoy = "x;\n#1=CARTESIAN_POINT('''',(9.,9.,9.))".repeat(20_000);
    let text = rod().replace("PRODUCT('part'", &format!("PRODUCT('{decoy}'"));
    assert_eq!(triangles(&mesh(&text, 0.01)), triangles(&mesh(&rod(), 0.01)));
}

#[test]
fn names_are_decoded() {
    let mut file = File::new();
    let solid = cube(&mut file, 1.0);
    file.product(r"Geh\X2\00E4\X0\use ''A'' 蓋", &[solid]);
    assert_eq!(read(&file.text()).parts[0].name, "Gehäuse 'A' 蓋");
    let mut bytes = file.text().into_bytes();
    let place = bytes.windows(3).position(|window| window == b"use").unwrap();
    bytes[place] = 0xff;
    assert!(step::read(&bytes, None).unwrap().mesh(&options(0.1), &Needs::default()).is_ok());
}
