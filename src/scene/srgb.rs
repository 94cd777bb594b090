//! Bytes of sRGB to and from amounts of light, through tables: a power for each vertex or texel takes far longer.

use std::sync::LazyLock;

use super::Color;

/// sRGB rises by less than one byte within each of so many equal ranges of light.
const RANGES: usize = 4096;

#[inline]
pub fn decode(bytes: [u8; 3]) -> [f32; 3] {
    static LIGHT: LazyLock<[f32; 256]> = LazyLock::new(|| std::array::from_fn(|byte| light_at(byte as f32)));
    let light = &*LIGHT;
    bytes.map(|byte| light[usize::from(byte)])
}

/// The nearest bytes. What is not a number becomes 0.
#[inline]
pub fn encode(light: [f32; 3]) -> [u8; 3] {
    /// The light from which each byte gives way to the next, and the byte at the start of each range.
    static TABLES: LazyLock<([f32; 256], [u8; RANGES + 1])> = LazyLock::new(|| {
        let steps = std::array::from_fn(|byte| if byte < 255 { light_at(byte as f32 + 0.5) } else { f32::NAN });
        (steps, std::array::from_fn(|range| steps.partition_point(|&step| step <= range as f32 / RANGES as f32) as u8))
    });
    let (steps, starts) = &*TABLES;
    light.map(|light| {
        let start = starts[((light * RANGES as f32) as usize).min(RANGES)];
        start + u8::from(light >= steps[usize::from(start)])
    })
}

fn light_at(byte: f32) -> f32 {
    Color([byte / 255.0; 3]).linear()[0]
}

#[test]
fn the_tables_agree_with_the_formula() {
    (0..=255).for_each(|byte| assert_eq!(encode(decode([byte; 3])), [byte; 3]));
    for light in (0..=100_000).map(|step| step as f32 / 100_000.0) {
        let exact = 255.0 * Color::from_linear([light; 3]).0[0];
        assert!((f32::from(encode([light; 3])[0]) - exact).abs() < 0.5001, "{light}");
    }
    assert_eq!(encode([-1.0, f32::INFINITY, f32::NAN]), [0, 255, 0]);
}
