//! Curves in space, parameterised as in ISO 10303-42.

use std::f64::consts::FRAC_PI_4;
use std::sync::Arc;

use super::{Frame, Interval, NurbsCurve, Surface, Vec2, Vec3, unit_or_zero};

/// A curve in space.
#[derive(Clone, Debug)]
pub enum Curve {
    Line {
        origin: Vec3,
        direction: Vec3,
    },
    Circle {
        frame: Frame,
        radius: f64,
    },
    Ellipse {
        frame: Frame,
        radii: [f64; 2],
    },
    Hyperbola {
        frame: Frame,
        radii: [f64; 2],
    },
    Parabola {
        frame: Frame,
        focal: f64,
    },
    Nurbs(Arc<NurbsCurve>),
    /// Spans end to end, one unit of parameter each.
    Composite {
        spans: Arc<[CurveSpan]>,
        closed: bool,
    },
    /// The basis moved by `distance` along its tangent × `reference`.
    Offset {
        basis: Arc<Curve>,
        distance: f64,
        reference: Vec3,
    },
    /// The image of a path whose x and y, times `scale`, are the surface's parameters.
    OnSurface {
        surface: Arc<Surface>,
        path: Arc<Curve>,
        scale: Vec2,
    },
}

/// The part of a curve between two parameters. It runs backwards where `end` is the lesser.
#[derive(Clone, Debug)]
pub struct CurveSpan {
    pub curve: Curve,
    pub start: f64,
    pub end: f64,
}

impl Curve {
    pub fn point(&self, t: f64) -> Vec3 {
        self.eval(t).0
    }

    /// The point at `t` and the derivative there.
    pub fn eval(&self, t: f64) -> (Vec3, Vec3) {
        match self {
            Self::Line { origin, direction } => (origin + direction * t, *direction),
            Self::Circle { frame, radius } => {
                let (spoke, tangent) = frame.spoke(t);
                (frame.origin + spoke * *radius, tangent * *radius)
            }
            Self::Ellipse { frame, radii } => {
                let (sin, cos) = libm::sincos(t);
                let (x, y) = (frame.x * radii[0], frame.y * radii[1]);
                (frame.origin + x * cos + y * sin, y * cos - x * sin)
            }
            Self::Hyperbola { frame, radii } => {
                let (sinh, cosh) = (libm::sinh(t), libm::cosh(t));
                let (x, y) = (frame.x * radii[0], frame.y * radii[1]);
                (frame.origin + x * cosh + y * sinh, x * sinh + y * cosh)
            }
            Self::Parabola { frame, focal } => {
                let (x, y) = (frame.x * *focal, frame.y * *focal);
                (frame.origin + x * (t * t) + y * (2.0 * t), (x * t + y) * 2.0)
            }
            Self::Nurbs(nurbs) => nurbs.eval(t),
            Self::Composite { spans, .. } => {
                let t = self.domain().reduce(t);
                let index = (t as usize).min(spans.len() - 1);
                let span = &spans[index];
                let (point, slope) = span.curve.eval(span.at(t - index as f64));
                (point, slope * (span.end - span.start))
            }
            Self::Offset { basis, distance, reference } => {
                let at = |t: f64| {
                    let (point, tangent) = basis.eval(t);
                    point + unit_or_zero(tangent.cross(reference)) * *distance
                };
                let step = difference_step(basis.domain(), t);
                (at(t), (at(t + step) - at(t)) / step)
            }
            Self::OnSurface { surface, path, scale } => {
                let (uv, slope) = path.eval(t);
                let jet = surface.eval(uv.xy().component_mul(scale));
                (jet.point, jet.du * (slope.x * scale.x) + jet.dv * (slope.y * scale.y))
            }
        }
    }

    pub fn domain(&self) -> Interval {
        match self {
            Self::Line { .. } | Self::Hyperbola { .. } | Self::Parabola { .. } => Interval::UNBOUNDED,
            Self::Circle { .. } | Self::Ellipse { .. } => Interval::TURN,
            Self::Nurbs(nurbs) => nurbs.knots().domain(),
            Self::Composite { spans, closed } => Interval { min: 0.0, max: spans.len() as f64, periodic: *closed },
            Self::Offset { basis, .. } | Self::OnSurface { path: basis, .. } => basis.domain(),
        }
    }

    /// Rising parameters from `low` to `high` between which the curve is smooth and has no hidden detail.
    pub fn breaks(&self, low: f64, high: f64) -> Vec<f64> {
        let even = |pieces: usize| (1..pieces).map(|i| low + (high - low) * i as f64 / pieces as f64).collect();
        let inner: Vec<f64> = match self {
            Self::Line { .. } => Vec::new(),
            Self::Circle { .. } | Self::Ellipse { .. } => even(((high - low) / FRAC_PI_4).ceil().min(16.0) as usize),
            Self::Hyperbola { .. } | Self::Parabola { .. } => even(4),
            Self::Nurbs(nurbs) => self.repeats(nurbs.knots().breaks(), low, high),
            Self::Composite { spans, .. } => {
                let within = |(index, span): (usize, &CurveSpan)| {
                    let breaks = span.curve.breaks(span.start.min(span.end), span.start.max(span.end));
                    let (start, length) = (span.start, span.end - span.start);
                    breaks.into_iter().map(move |t| index as f64 + (t - start) / length)
                };
                let mut all: Vec<f64> = spans.iter().enumerate().flat_map(within).collect();
                all.sort_by(f64::total_cmp);
                self.repeats(&all, low, high)
            }
            Self::Offset { basis, .. } => return basis.breaks(low, high),
            Self::OnSurface { path, .. } => {
                let mut all: Vec<f64> = [even(16), self.repeats(&path.breaks(low, high), low, high)].concat();
                all.sort_by(f64::total_cmp);
                all
            }
        };
        let mut breaks: Vec<f64> = [low].into_iter().chain(inner).chain([high]).collect();
        breaks.dedup();
        breaks
    }

    /// The rising parameters between `low` and `high` at which the curve's direction may jump.
    pub fn possible_kinks(&self, low: f64, high: f64) -> Vec<f64> {
        match self {
            Self::Nurbs(nurbs) => {
                let kinks: Vec<f64> = [self.domain().min].into_iter().chain(nurbs.knots().possible_kinks()).collect();
                self.repeats(&kinks, low, high)
            }
            Self::Composite { .. } => self.repeats(&self.breaks(low, high), low, high),
            Self::Offset { basis, .. } | Self::OnSurface { path: basis, .. } => basis.possible_kinks(low, high),
            _ => Vec::new(),
        }
    }

    /// Those of the rising `parameters`, and of their periodic repeats, that lie well between `low` and `high`.
    fn repeats(&self, parameters: &[f64], low: f64, high: f64) -> Vec<f64> {
        let (domain, margin) = (self.domain(), 1e-7 * (high - low));
        let first_lap = low - domain.reduce(low);
        let laps = if domain.periodic { &[first_lap, first_lap + domain.length()][..] } else { &[0.0] };
        let all = laps.iter().flat_map(|lap| parameters.iter().map(move |t| t + lap));
        let mut last = low;
        all.filter(|&t| t > last + margin && t < high - margin && std::mem::replace(&mut last, t) < t).collect()
    }
}

/// A small step from `t`, within the domain, over which to take a derivative by differences.
pub(super) fn difference_step(domain: Interval, t: f64) -> f64 {
    let step = 1e-6 * if domain.is_bounded() { domain.length() } else { 1.0 + t.abs() };
    if domain.reduce(t) + step > domain.max { -step } else { step }
}

impl CurveSpan {
    /// The straight segment between two points.
    pub fn segment(from: Vec3, to: Vec3) -> Self {
        Self { curve: Curve::Line { origin: from, direction: to - from }, start: 0.0, end: 1.0 }
    }

    /// The image of the straight path between two pairs of parameters.
    pub fn on_surface(surface: Arc<Surface>, from: Vec2, to: Vec2) -> Self {
        let path = Arc::new(Self::segment(from.push(0.0), to.push(0.0)).curve);
        Self { curve: Curve::OnSurface { surface, path, scale: Vec2::repeat(1.0) }, start: 0.0, end: 1.0 }
    }

    /// The span from one parameter to another. On a closed curve it goes the way that `forward` says, and all the
    /// way round where the two are one point.
    pub fn directed(curve: Curve, start: f64, mut end: f64, forward: bool) -> Self {
        let domain = curve.domain();
        if domain.periodic {
            let (period, sign) = (domain.length(), if forward { 1.0 } else { -1.0 });
            let length = ((end - start) * sign).rem_euclid(period);
            end = start + sign * if length < 1e-9 * period { period } else { length };
        }
        Self { curve, start, end }
    }

    /// The span between two points that lie on the curve, or nearly.
    pub fn between(curve: Curve, from: Vec3, to: Vec3, forward: bool) -> Self {
        if let Curve::Line { .. } = curve {
            return Self::segment(from, to);
        }
        let domain = curve.domain();
        let (mut start, mut end) = (curve.project(from), curve.project(to));
        let against = if forward { end <= start } else { end >= start };
        if against && !domain.periodic && domain.is_bounded() {
            // On a curve that all but closes, a point in the gap may have gone to the wrong end.
            let (first, last) = if forward { (domain.min, domain.max) } else { (domain.max, domain.min) };
            let near = 0.01 * (curve.point((first + last) / 2.0) - curve.point(first)).norm();
            if (curve.point(first) - from).norm() < near {
                start = first;
            }
            if (curve.point(last) - to).norm() < near {
                end = last;
            }
        }
        Self::directed(curve, start, end, forward)
    }

    /// The curve's parameter at a fraction of the way along the span.
    pub fn at(&self, fraction: f64) -> f64 {
        self.start + (self.end - self.start) * fraction
    }

    pub fn point(&self, fraction: f64) -> Vec3 {
        self.curve.point(self.at(fraction))
    }

    /// Whether it has no length beyond rounding.
    pub fn is_point(&self) -> bool {
        let start = self.point(0.0);
        [0.4, 0.7].into_iter().all(|fraction| (self.point(fraction) - start).norm() <= 1e-12 * start.norm())
    }

    /// Makes it the other part of a closed curve, between the same two points.
    pub fn go_the_other_way(&mut self) {
        self.end -= self.curve.domain().length().copysign(self.end - self.start);
    }

    pub fn reversed(self) -> Self {
        Self { start: self.end, end: self.start, ..self }
    }
}
