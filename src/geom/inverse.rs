//! From a point to the parameters of the nearest point on a curve or surface.

use super::{Curve, Surface, Vec2, Vec3, fraction_along};

/// Gauss-Newton steps before a search settles for what it has. It takes about three from a fair start.
const MOST_STEPS: usize = 40;
/// A search ends when its next step would move the point by less than this share of the distance that is left.
const SETTLED: f64 = 1e-3;

/// The least distance that coordinates of this size can resolve, with room for an evaluation's rounding.
fn resolution(point: Vec3) -> f64 {
    1e-13 * point.abs().max()
}

impl Curve {
    /// The parameter of the nearest point.
    pub fn project(&self, point: Vec3) -> f64 {
        match self {
            Self::Line { origin, direction } => (point - origin).dot(direction) / direction.norm_squared(),
            Self::Circle { frame, .. } => frame.angle_of(point),
            Self::Ellipse { frame, radii } => {
                let local = frame.local(point);
                self.project_near(point, libm::atan2(local.y / radii[1], local.x / radii[0])).0
            }
            Self::Hyperbola { frame, radii } => {
                self.project_near(point, libm::asinh(frame.local(point).y / radii[1])).0
            }
            Self::Parabola { frame, focal } => self.project_near(point, frame.local(point).y / (2.0 * focal)).0,
            Self::Offset { basis, .. } if !self.domain().is_bounded() => {
                self.project_near(point, basis.project(point)).0
            }
            Self::OnSurface { surface, path, scale } if !self.domain().is_bounded() => {
                self.project_near(point, path.project(surface.project(point).component_div(scale).push(0.0))).0
            }
            _ => self.search(point),
        }
    }

    /// The nearest point of a bounded curve, from the chords that pass nearest.
    fn search(&self, point: Vec3) -> f64 {
        let domain = self.domain();
        // Most points asked about are an edge's ends, and most edges use their whole curve.
        let ends = [domain.min, domain.max].map(|t| (t, self.eval(t)));
        let at_end =
            |(_, (end, slope)): &(f64, (Vec3, Vec3))| (end - point).norm() < 1e-8 * slope.norm() * domain.length();
        if let Some((t, _)) = ends.into_iter().find(at_end) {
            return t;
        }
        let probes: Vec<(f64, Vec3)> = self.probes().into_iter().map(|t| (t, self.point(t))).collect();
        let starts = probes.windows(2).map(|pair| {
            let [(t0, a), (t1, b)] = [pair[0], pair[1]];
            let fraction = fraction_along(point, a, b);
            ((a.lerp(&b, fraction) - point).norm(), t0 + (t1 - t0) * fraction)
        });
        let found = nearest::<_, 3>(starts).map(|start| self.project_near(point, start));
        found.min_by(|a, b| a.1.total_cmp(&b.1)).map_or(domain.min, |(t, _)| t)
    }

    /// Parameters spread over the curve closely enough to start searches from.
    fn probes(&self) -> Vec<f64> {
        let domain = self.domain();
        let breaks = if domain.is_bounded() { self.breaks(domain.min, domain.max) } else { vec![-1.0, 1.0] };
        let degree = if let Self::Nurbs(nurbs) = self { nurbs.knots().degree() as u32 } else { 3 };
        let steps = degree.max(if breaks.len() < 4 { 8 } else { 2 });
        let within = |pair: &[f64]| {
            let (low, high) = (pair[0], pair[1]);
            (0..steps).map(move |i| low + (high - low) * f64::from(i) / f64::from(steps))
        };
        breaks.windows(2).flat_map(within).chain(breaks.last().copied()).collect()
    }

    /// The parameter of the nearest point downhill from `start`, and its distance.
    pub fn project_near(&self, point: Vec3, start: f64) -> (f64, f64) {
        let domain = self.domain();
        let (mut t, (mut foot, mut slope)) = (start, self.eval(start));
        let mut reach = 1.0;
        for _ in 0..MOST_STEPS {
            let gap = point - foot;
            let next = domain.clamp(t + reach * gap.dot(&slope) / slope.norm_squared());
            let moves = (next - t).abs() * slope.norm() > SETTLED * gap.norm() + resolution(point);
            if !moves {
                break;
            }
            let tried = self.eval(next);
            if (point - tried.0).norm_squared() < gap.norm_squared() {
                (t, (foot, slope), reach) = (next, tried, 1.0);
            } else {
                reach /= 4.0;
            }
        }
        (t, (point - foot).norm())
    }
}

impl Surface {
    /// The parameters of the nearest point.
    pub fn project(&self, point: Vec3) -> Vec2 {
        let starts: Vec<(f64, Vec2)> = match self {
            Self::Plane(frame) => return frame.local(point).xy(),
            Self::Cylinder { frame, .. } => return Vec2::new(frame.angle_of(point), frame.local(point).z),
            Self::Cone { frame, radius, slope } => {
                let (from_axis, height) = frame.radius_and_height(point);
                let v = (height + (from_axis - radius) * slope) / (1.0 + slope * slope);
                return Vec2::new(frame.angle_of(point), v);
            }
            Self::Torus { frame, major, .. } => {
                let (from_axis, height) = frame.radius_and_height(point);
                return Vec2::new(frame.angle_of(point), libm::atan2(height, from_axis - major));
            }
            Self::Offset { basis, .. } => vec![(0.0, basis.project(point))],
            Self::Nurbs(nurbs) => {
                nurbs.grid().iter().map(|(uv, probe)| ((probe - point).norm_squared(), *uv)).collect()
            }
            Self::Extrusion { curve, direction } => {
                let start = |u: f64| {
                    let offset = point - curve.point(u);
                    let v = offset.dot(direction) / direction.norm_squared();
                    ((offset - direction * v).norm(), Vec2::new(u, v))
                };
                curve.probes().into_iter().map(start).collect()
            }
            Self::Revolution { curve, frame } => {
                let start = |v: f64| {
                    let uv = Vec2::new(frame.angle_of(point) - frame.angle_of(curve.point(v)), v);
                    ((self.point(uv) - point).norm(), uv)
                };
                curve.probes().into_iter().map(start).collect()
            }
        };
        let mut best = (Vec2::zeros(), f64::INFINITY);
        let size = starts.first().map_or(0.0, |(_, uv)| (self.point(*uv) - point).norm());
        for start in nearest::<_, 6>(starts.into_iter()) {
            let found = self.project_near(point, self.off_poles(start));
            if found.1 < best.1 {
                best = found;
            }
            if best.1 <= 1e-7 * size {
                break;
            }
        }
        best.0
    }

    /// A start for a search: at a pole one parameter does nothing, so the search could not leave it the right way.
    fn off_poles(&self, mut uv: Vec2) -> Vec2 {
        for pole in self.poles() {
            let length = self.domain()[pole.axis].length();
            if uv[pole.axis] == pole.value && length.is_finite() {
                uv[pole.axis] += if pole.is_max { -0.01 } else { 0.01 } * length;
            }
        }
        uv
    }

    /// The parameters of the nearest point downhill from `start`, and its distance.
    pub fn project_near(&self, point: Vec3, start: Vec2) -> (Vec2, f64) {
        let domain = self.domain();
        let (mut uv, mut jet) = (start, self.eval(start));
        let mut reach = 1.0;
        for _ in 0..MOST_STEPS {
            let gap = point - jet.point;
            let mut step = jet.step_towards(gap);
            for (axis, other, along, across) in [(0, 1, jet.dv, jet.du), (1, 0, jet.du, jet.dv)] {
                let allowed = domain[axis].clamp(uv[axis] + step[axis]) - uv[axis];
                if (allowed - step[axis]).abs() > 1e-3 * step[axis].abs() && along.norm_squared() > 0.0 {
                    // Held at a side of the domain, it can still slide along that side.
                    step[axis] = allowed;
                    step[other] = (gap - across * allowed).dot(&along) / along.norm_squared();
                }
            }
            let within = |axis: usize| {
                let most = domain[axis].length() / 4.0;
                domain[axis].clamp(uv[axis] + reach * step[axis].max(-most).min(most))
            };
            let next = Vec2::new(within(0), within(1));
            let moves =
                (jet.du * (next.x - uv.x) + jet.dv * (next.y - uv.y)).norm() > SETTLED * gap.norm() + resolution(point);
            if !moves {
                break;
            }
            let tried = self.eval(next);
            if (point - tried.point).norm_squared() < gap.norm_squared() {
                (uv, jet, reach) = (next, tried, 1.0);
            } else {
                reach /= 4.0;
            }
        }
        (uv, (point - jet.point).norm())
    }
}

/// The `N` candidates with the least distances, nearest first.
fn nearest<T: Copy, const N: usize>(candidates: impl Iterator<Item = (f64, T)>) -> impl Iterator<Item = T> {
    let mut best: [(f64, Option<T>); N] = [(f64::INFINITY, None); N];
    for (distance, candidate) in candidates {
        if distance < best[N - 1].0 {
            let place = best.partition_point(|held| held.0 <= distance);
            best[place..].rotate_right(1);
            best[place] = (distance, Some(candidate));
        }
    }
    best.into_iter().filter_map(|(_, candidate)| candidate)
}
