//! Primitives, the bridge from truck, and plane regions, against closed forms and another mesher.

mod primitives;
mod regions;
mod truck;

use facetry::brep::Brep;
use facetry::tessellate::{Settings, Tessellation, tessellate};

fn mesh(brep: &Brep, tolerance: f64, degrees: f64) -> Tessellation {
    let meshed =
        tessellate(brep, &Settings { tolerance, angle: degrees.to_radians(), attributes: true }, &|| ()).unwrap();
    assert!(meshed.failures.is_empty(), "{:?}", meshed.failures);
    meshed
}
