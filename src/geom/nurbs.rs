//! Non-uniform rational B-splines, evaluated by the Cox-de Boor recurrence.

use std::sync::OnceLock;

use fearless_simd::{Level, dispatch};
use nalgebra::Vector4;

use super::{Bounds, Interval, Jet, Pole, Vec2, Vec3};

/// The highest degree. CAD systems stop at 25.
const MAX_DEGREE: usize = 31;
/// Control points this near, as a share of the whole spline's size, are taken to meet.
const MEETING: f64 = 1e-5;

/// A control point times its weight, and the weight.
type Weighted = Vector4<f64>;

/// The first control point that bears on a parameter, and the values and slopes of the basis functions from it on.
type Basis<const N: usize> = (usize, [f64; N], [f64; N]);

/// The basis functions of one parameter.
#[derive(Clone, Debug)]
pub struct Knots {
    degree: usize,
    values: Vec<f64>,
    /// The distinct knots within the domain.
    breaks: Vec<f64>,
    /// For each span between breaks, the index of its first knot's last repeat.
    spans: Vec<usize>,
    /// For each span, the reciprocals of the differences of knots that the recurrence divides by.
    reciprocals: Vec<f64>,
    domain: Interval,
}

impl Knots {
    /// Takes every knot, repeats included.
    pub fn new(degree: usize, values: Vec<f64>) -> Result<Self, String> {
        if !(1..=MAX_DEGREE).contains(&degree) {
            return Err(format!("a spline's degree is {degree}, outside 1 to {MAX_DEGREE}"));
        }
        if values.len() < 2 * degree + 2 {
            return Err(format!("a spline of degree {degree} has only {} knots", values.len()));
        }
        if !values.is_sorted() {
            return Err("a spline's knots decrease".into());
        }
        let end = values.len() - degree - 1;
        let spans: Vec<usize> = (degree..end).filter(|&i| values[i] < values[i + 1]).collect();
        if spans.is_empty() {
            return Err("a spline's knots are all equal".into());
        }
        let breaks = spans.iter().map(|&i| values[i]).chain([values[end]]).collect();
        let mut reciprocals = Vec::with_capacity(spans.len() * degree * (degree + 1) / 2);
        for (&span, order) in spans.iter().flat_map(|span| (1..=degree).map(move |order| (span, order))) {
            reciprocals.extend((span + 1..span + 1 + order).map(|high| (values[high] - values[high - order]).recip()));
        }
        Ok(Self { degree, domain: Interval::open(values[degree], values[end]), values, breaks, spans, reciprocals })
    }

    pub fn degree(&self) -> usize {
        self.degree
    }

    pub fn domain(&self) -> Interval {
        self.domain
    }

    /// The ends of the polynomial pieces.
    pub fn breaks(&self) -> &[f64] {
        &self.breaks
    }

    /// The breaks at which the spline's direction may jump.
    pub fn possible_kinks(&self) -> impl Iterator<Item = f64> {
        let repeated = self.spans.windows(2).filter(|pair| pair[1] - pair[0] >= self.degree);
        repeated.map(|pair| self.values[pair[1]])
    }

    /// How many pieces lie before `t`, with a fraction for the one that holds it.
    pub fn pieces_before(&self, t: f64) -> f64 {
        let reduced = self.domain.reduce(t);
        let piece = self.piece(reduced);
        let laps = if self.domain.periodic { (t - reduced) / self.domain.length() } else { 0.0 };
        let (start, end) = (self.breaks[piece], self.breaks[piece + 1]);
        let pieces = laps * self.spans.len() as f64 + piece as f64 + (reduced - start) / (end - start);
        // One piece of a high degree has as much room for detail as several cubic ones.
        pieces * (self.degree as f64 / 3.0).max(1.0)
    }

    fn control_points(&self) -> usize {
        self.values.len() - self.degree - 1
    }

    #[inline]
    fn piece(&self, t: f64) -> usize {
        self.breaks[1..self.spans.len()].partition_point(|&knot| knot <= t)
    }

    /// The functions that bear on `t`.
    #[inline(always)]
    fn basis<const N: usize>(&self, degree: usize, t: f64) -> Basis<N> {
        let t = self.domain.reduce(t);
        let (piece, divisions) = (self.piece(t), degree * (degree + 1) / 2);
        let (first, reciprocals) = (self.spans[piece] - degree, &self.reciprocals[piece * divisions..][..divisions]);
        let knots = &self.values[first + 1..first + 1 + 2 * degree];
        let (mut values, mut slopes) = ([0.0; N], [0.0; N]);
        values[0] = 1.0;
        for order in 1..=degree {
            let (mut carried, mut carried_slope) = (0.0, 0.0);
            for i in 0..order {
                let (low, high) = (knots[degree + i - order], knots[degree + i]);
                let share = values[i] * reciprocals[order * (order - 1) / 2 + i];
                values[i] = carried + (high - t) * share;
                carried = (t - low) * share;
                if order == degree {
                    slopes[i] = carried_slope - degree as f64 * share;
                    carried_slope = degree as f64 * share;
                }
            }
            values[order] = carried;
            slopes[order] = carried_slope;
        }
        (first, values, slopes)
    }

    /// The same for any degree below 8, each of which has its loops unrolled.
    fn low_basis(&self, t: f64) -> Basis<8> {
        match self.degree {
            1 => self.basis(1, t),
            2 => self.basis(2, t),
            3 => self.basis(3, t),
            4 => self.basis(4, t),
            5 => self.basis(5, t),
            6 => self.basis(6, t),
            _ => self.basis(7, t),
        }
    }

    /// Parameters that cover the domain about evenly by pieces, from end to end.
    pub fn probes(&self, most: usize) -> Vec<f64> {
        let pieces = self.spans.len();
        let steps = (pieces * self.degree).max(4).min(most);
        let at = |step: usize| {
            let place = (step * pieces) as f64 / steps as f64;
            let piece = (place as usize).min(pieces - 1);
            self.breaks[piece] + (self.breaks[piece + 1] - self.breaks[piece]) * (place - piece as f64)
        };
        (0..=steps).map(at).collect()
    }
}

fn weigh(points: &[Vec3], weights: Option<&[f64]>, needed: usize) -> Result<Vec<Weighted>, String> {
    if points.len() != needed {
        return Err(format!("a spline has {} control points where its knots need {needed}", points.len()));
    }
    match weights {
        None => Ok(points.iter().map(|point| point.push(1.0)).collect()),
        Some(weights) if weights.len() != needed => {
            Err("a spline's weights and control points differ in number".into())
        }
        Some(weights) => Ok(points.iter().zip(weights).map(|(point, &weight)| point.push(1.0) * weight).collect()),
    }
}

/// Refuses a spline that runs off to infinity. The standard wants every weight above 0, but some systems write a wide
/// arc with a weight of 0 or below, and then only their blend must stay clear of 0.
fn check_weights(points: &[Weighted], knots: &[&Knots]) -> Result<(), String> {
    if points.iter().all(|point| point.w > 0.0) {
        return Ok(());
    }
    let mut weights: Vec<f64> = points.iter().map(|point| point.w).collect();
    // Blending along the last parameter and then turning the table round takes each parameter in turn.
    for knots in knots.iter().rev() {
        let steps = knots.probes(128);
        let between = |ends: &[f64]| [0.0, 0.25, 0.5, 0.75, 1.0].map(|share| ends[0] + (ends[1] - ends[0]) * share);
        let bases = steps.windows(2).flat_map(between).map(|t| knots.basis::<{ MAX_DEGREE + 1 }>(knots.degree, t));
        let blend = |(first, values, _): Basis<{ MAX_DEGREE + 1 }>| {
            let rows = weights.chunks(knots.control_points());
            rows.map(move |row| row[first..].iter().zip(values).map(|(weight, value)| weight * value).sum::<f64>())
        };
        weights = bases.flat_map(blend).collect();
    }
    let largest = weights.iter().fold(0.0, |largest, weight| weight.abs().max(largest));
    let is_clear = weights.iter().all(|weight| weight * weights[0].signum() > 1e-3 * largest);
    if is_clear { Ok(()) } else { Err("a spline's weights cancel, so it runs off to infinity".into()) }
}

/// The weighted sum of `points` by `values`, and by `slopes`.
#[inline(always)]
fn combine(points: &[Weighted], values: &[f64], slopes: &[f64]) -> (Weighted, Weighted) {
    let (mut sum, mut slope) = (Weighted::zeros(), Weighted::zeros());
    for (i, point) in points.iter().enumerate() {
        sum += point * values[i];
        slope += point * slopes[i];
    }
    (sum, slope)
}

/// A NURBS curve. It is periodic if its ends meet.
#[derive(Clone, Debug)]
pub struct NurbsCurve {
    knots: Knots,
    points: Vec<Weighted>,
}

impl NurbsCurve {
    pub fn new(knots: Knots, points: &[Vec3], weights: Option<&[f64]>) -> Result<Self, String> {
        let mut curve = Self { points: weigh(points, weights, knots.control_points())?, knots };
        check_weights(&curve.points, &[&curve.knots])?;
        let gap = curve.eval(curve.knots.domain.min).0 - curve.eval(curve.knots.domain.max).0;
        curve.knots.domain.periodic = gap.norm() < MEETING * Bounds::of(points.iter().copied()).diagonal();
        Ok(curve)
    }

    /// Straight segments through the points, one unit of parameter each.
    pub fn polyline(points: &[Vec3]) -> Result<Self, String> {
        let last = points.len().saturating_sub(1);
        let knots = [0].into_iter().chain(0..=last).chain([last]).map(|knot| knot as f64);
        Self::new(Knots::new(1, knots.collect())?, points, None)
    }

    pub fn knots(&self) -> &Knots {
        &self.knots
    }

    /// The point at `t` and the derivative there.
    pub fn eval(&self, t: f64) -> (Vec3, Vec3) {
        match self.knots.degree {
            3 => self.weighed(3, &self.knots.basis::<4>(3, t)),
            degree @ ..8 => self.weighed(degree, &self.knots.low_basis(t)),
            degree => self.weighed(degree, &self.knots.basis::<{ MAX_DEGREE + 1 }>(degree, t)),
        }
    }

    #[inline(always)]
    fn weighed<const N: usize>(&self, degree: usize, (first, values, slopes): &Basis<N>) -> (Vec3, Vec3) {
        let (sum, slope) = combine(&self.points[*first..][..=degree], values, slopes);
        let point = sum.xyz() / sum.w;
        (point, (slope.xyz() - point * slope.w) / sum.w)
    }
}

/// A NURBS surface. It is periodic where opposite sides meet, and has a pole where a side is one point.
#[derive(Clone, Debug)]
pub struct NurbsSurface {
    knots: [Knots; 2],
    /// Row by row; v varies within a row.
    points: Vec<Weighted>,
    poles: Vec<Pole>,
    grid: OnceLock<Vec<(Vec2, Vec3)>>,
    level: Level,
}

impl NurbsSurface {
    /// Takes the control points row by row, with v varying within a row.
    pub fn new(knots: [Knots; 2], points: &[Vec3], weights: Option<&[f64]>) -> Result<Self, String> {
        let weighted = weigh(points, weights, knots[0].control_points() * knots[1].control_points())?;
        check_weights(&weighted, &knots.each_ref())?;
        let mut surface =
            Self { knots, points: weighted, poles: Vec::new(), grid: OnceLock::new(), level: Level::new() };
        let size = Bounds::of(points.iter().copied()).diagonal();
        for axis in 0..2 {
            surface.classify_sides(axis, size);
        }
        Ok(surface)
    }

    /// Finds whether the two sides at the ends of `axis` meet each other or collapse.
    fn classify_sides(&mut self, axis: usize, size: f64) {
        let domain = self.knots[axis].domain;
        let along = self.knots[1 - axis].probes(5);
        let at =
            |value: f64, t: f64| self.eval(if axis == 0 { Vec2::new(value, t) } else { Vec2::new(t, value) }).point;
        let ends = [domain.min, domain.max];
        let sides = ends.map(|value| along.iter().map(|&t| at(value, t)).collect::<Vec<_>>());
        // A long thin strip is neither closed nor collapsed, so its width is a yardstick too.
        let section =
            |end: usize| Bounds::of([0.0, 0.3, 0.6].map(|s| at(domain.min + s * domain.length(), along[end])));
        let depth = section(along.len() / 2).diagonal().max(section(0).diagonal());
        let middle = Bounds::of(along.iter().map(|&t| at(domain.min + 0.5 * domain.length(), t))).diagonal();
        let collapsed = sides.each_ref().map(|side| Bounds::of(side.iter().copied()).diagonal());
        let collapsed = collapsed.map(|width| width <= (MEETING * size).min(0.01 * middle));
        let gap = sides[0].iter().zip(&sides[1]).map(|(a, b)| (a - b).norm()).fold(0.0, f64::max);
        self.knots[axis].domain.periodic = !collapsed[0] && gap < (10.0 * MEETING * size).min(0.01 * depth);
        for end in (0..2).filter(|&end| collapsed[end]) {
            self.poles.push(Pole { position: sides[end][0], axis, value: ends[end], is_max: end == 1 });
        }
    }

    pub fn knots(&self) -> &[Knots; 2] {
        &self.knots
    }

    pub fn poles(&self) -> &[Pole] {
        &self.poles
    }

    /// A box round the whole surface.
    pub fn hull(&self) -> Bounds {
        Bounds::of(self.points.iter().map(|point| point.xyz() / point.w))
    }

    /// Points spread over the surface with their parameters, to start searches from.
    pub fn grid(&self) -> &[(Vec2, Vec3)] {
        self.grid.get_or_init(|| {
            // Many turns of a thread need many probes along it, but then few are needed across.
            let full = self.knots.each_ref().map(|knots| knots.spans.len() * knots.degree);
            let longer = usize::from(full[1] > full[0]);
            let most = |axis: usize| if axis == longer { usize::MAX } else { (1000 / full[longer]).max(8) };
            let [us, vs] = [0, 1].map(|axis| self.knots[axis].probes(most(axis)));
            let parameters = us.iter().flat_map(|&u| vs.iter().map(move |&v| Vec2::new(u, v)));
            parameters.map(|uv| (uv, self.eval(uv).point)).collect()
        })
    }

    pub fn eval(&self, uv: Vec2) -> Jet {
        // A weighted point fills one wide vector. Its lanes are independent, so the bits stay the same.
        dispatch!(self.level, _ => self.eval_by_degree(uv))
    }

    #[inline(always)]
    fn eval_by_degree(&self, uv: Vec2) -> Jet {
        // The common degrees are spelt out so that their loops unroll.
        match self.knots.each_ref().map(Knots::degree) {
            [3, 3] => self.eval_with::<4>([3, 3], uv),
            [3, 2] => self.eval_with::<4>([3, 2], uv),
            degrees @ [..8, ..8] => {
                let (u, v) = (self.knots[0].low_basis(uv.x), self.knots[1].low_basis(uv.y));
                match degrees[1] {
                    1 => self.weighed([degrees[0], 1], &u, &v),
                    2 => self.weighed([degrees[0], 2], &u, &v),
                    3 => self.weighed([degrees[0], 3], &u, &v),
                    5 => self.weighed([degrees[0], 5], &u, &v),
                    _ => self.weighed(degrees, &u, &v),
                }
            }
            degrees => self.eval_with::<{ MAX_DEGREE + 1 }>(degrees, uv),
        }
    }

    #[inline(always)]
    fn eval_with<const N: usize>(&self, degrees: [usize; 2], uv: Vec2) -> Jet {
        self.weighed::<N>(degrees, &self.knots[0].basis(degrees[0], uv.x), &self.knots[1].basis(degrees[1], uv.y))
    }

    #[inline(always)]
    fn weighed<const N: usize>(&self, degrees: [usize; 2], u: &Basis<N>, v: &Basis<N>) -> Jet {
        let ((row, u_values, u_slopes), (column, v_values, v_slopes)) = (u, v);
        let width = self.knots[1].control_points();
        let [mut sum, mut du, mut dv] = [Weighted::zeros(); 3];
        for i in 0..=degrees[0] {
            let (point, slope) = combine(&self.points[(row + i) * width + column..][..=degrees[1]], v_values, v_slopes);
            sum += point * u_values[i];
            du += point * u_slopes[i];
            dv += slope * u_values[i];
        }
        let scale = 1.0 / sum.w;
        let point = sum.xyz() * scale;
        Jet { point, du: (du.xyz() - point * du.w) * scale, dv: (dv.xyz() - point * dv.w) * scale }
    }
}
