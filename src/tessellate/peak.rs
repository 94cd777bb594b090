//! Finding the largest distance from a few samples of it, by way of the cubic through them.

/// The cubic through four evenly spaced values, at 0, 1, 2 and 3.
fn cubic([a, b, c, d]: [f64; 4]) -> impl Fn(f64) -> f64 {
    let (slope, bend, twist) = (b - a, (c - 2.0 * b + a) / 2.0, (d - 3.0 * (c - b) - a) / 6.0);
    move |x| a + x * (slope + (x - 1.0) * (bend + (x - 2.0) * twist))
}

fn four_from(values: &[f64], first: usize) -> [f64; 4] {
    [values[first], values[first + 1], values[first + 2], values[first + 3]]
}

/// A smooth function through four or more values, evenly spaced from 0 to 1, at `x`.
pub(super) fn value_at(values: &[f64], x: f64) -> f64 {
    let place = x * (values.len() - 1) as f64;
    let first = (place as usize).saturating_sub(1).min(values.len() - 4);
    cubic(four_from(values, first))(place - first as f64)
}

/// The largest magnitude of such a function, and where it is.
pub(super) fn along(values: &[f64]) -> (f64, f64) {
    let last = values.len() - 1;
    let top = (1..last).fold(1, |top, index| if values[index].abs() > values[top].abs() { index } else { top });
    let first =
        if values[top - 1].abs() > values[top + 1].abs() { top.saturating_sub(2) } else { top - 1 }.min(last - 3);
    let cubic = cubic(four_from(values, first));
    let near_top = (-4..=4).map(|eighths| (top - first) as f64 + f64::from(eighths) / 8.0);
    let (peak, x) =
        near_top.map(|x| (cubic(x).abs(), x)).fold((0.0, 1.5), |best, next| if next.0 > best.0 { next } else { best });
    (peak, (first as f64 + x) / last as f64)
}

/// The corners' weights where a cubic over a triangle has its largest magnitude, and that magnitude. The cubic is
/// zero at the corners, and has the given values at the thirds of each side and at the centre.
pub(super) fn within(thirds: [[f64; 2]; 3], centre: f64) -> (f64, [f64; 3]) {
    // The coefficients of a²b and ab² for each side, and of abc.
    let sides = thirds.map(|[near, far]| [9.0 * near - 4.5 * far, 9.0 * far - 4.5 * near]);
    let middle = 27.0 * centre - sides.as_flattened().iter().sum::<f64>();
    let size = |a: f64, b: f64| {
        let c = 1.0 - a - b;
        let side = |[near, far]: [f64; 2], from: f64, to: f64| from * to * (near * from + far * to);
        let value = side(sides[0], a, b) + side(sides[1], b, c) + side(sides[2], c, a) + middle * a * b * c;
        if a.min(b).min(c) > 0.0 { value.abs() } else { 0.0 }
    };
    let mut best = (centre.abs(), 1.0 / 3.0, 1.0 / 3.0);
    for step in [0.2, 0.1, 0.05, 0.025] {
        let (_, a, b) = best;
        for (da, db) in [(1.0, 0.0), (0.0, 1.0), (-1.0, 1.0), (-1.0, 0.0), (0.0, -1.0), (1.0, -1.0)] {
            let (a, b) = (a + step * da, b + step * db);
            let size = size(a, b);
            if size > best.0 {
                best = (size, a, b);
            }
        }
    }
    (best.0, [best.1, best.2, 1.0 - best.1 - best.2])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_s_curve_peaks_beyond_its_samples() {
        let s_curve = |x: f64| x * (1.0 - x) * (1.0 - 2.0 * x);
        let (peak, _) = along(&[0.0, 1.0 / 3.0, 2.0 / 3.0, 1.0].map(s_curve));
        assert!((peak / (3_f64.sqrt() / 18.0) - 1.0).abs() < 0.005);
    }

    #[test]
    fn a_lopsided_bubble_is_found() {
        // 27 abc + 10 a²b, whose peak is found here by brute force.
        let f = |a: f64, b: f64| 27.0 * a * b * (1.0 - a - b) + 10.0 * a * a * b;
        let grid = (1..400).flat_map(|i| (1..400 - i).map(move |j| f(f64::from(i) / 400.0, f64::from(j) / 400.0)));
        let thirds = [[f(2.0 / 3.0, 1.0 / 3.0), f(1.0 / 3.0, 2.0 / 3.0)], [0.0; 2], [0.0; 2]];
        let (peak, _) = within(thirds, f(1.0 / 3.0, 1.0 / 3.0));
        assert!((peak / grid.fold(0.0, f64::max) - 1.0).abs() < 0.005);
    }
}
