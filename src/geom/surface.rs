//! Surfaces: their points, derivatives, normals and curvature.

use std::f64::consts::PI;
use std::sync::Arc;

use super::curve::difference_step;
use super::{Curve, Frame, Interval, Metric, NurbsSurface, Vec2, Vec3};

/// A span of a spline that is narrower than this share of its whole may be no more than a ridge.
const SLIVER: f64 = 1e-5;

/// A surface. On those that turn about a frame's z axis, u is the angle about it.
#[derive(Clone, Debug)]
pub enum Surface {
    Plane(Frame),
    /// v is the height.
    Cylinder {
        frame: Frame,
        radius: f64,
    },
    /// The radius at height v is `radius + slope * v`. It ends at its apex.
    Cone {
        frame: Frame,
        radius: f64,
        slope: f64,
    },
    /// v is the angle round the tube. It is a sphere where `major` is 0, an apple where `major` is under `minor`,
    /// and a lemon where `major` is negative.
    Torus {
        frame: Frame,
        major: f64,
        minor: f64,
    },
    /// u is the curve's parameter.
    Extrusion {
        curve: Curve,
        direction: Vec3,
    },
    /// v is the curve's parameter.
    Revolution {
        curve: Curve,
        frame: Frame,
    },
    Nurbs(Arc<NurbsSurface>),
    /// The basis moved by `distance` along its normal.
    Offset {
        basis: Arc<Surface>,
        distance: f64,
    },
}

/// A point of a surface and the derivatives there.
#[derive(Clone, Copy, Debug)]
pub struct Jet {
    pub point: Vec3,
    pub du: Vec3,
    pub dv: Vec3,
}

/// A side of a surface's domain that is one point in space.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pole {
    pub position: Vec3,
    /// The parameter that is constant along the side: 0 for u, 1 for v.
    pub axis: usize,
    pub value: f64,
    /// Whether that is the parameter's greatest value rather than its least.
    pub is_max: bool,
}

impl Jet {
    /// The first fundamental form: lengths on the surface of steps in its parameters.
    pub fn stretching(&self) -> Metric {
        Metric { uu: self.du.norm_squared(), uv: self.du.dot(&self.dv), vv: self.dv.norm_squared() }
    }

    /// The step in the parameters that moves the point by `offset`, as nearly as the tangent plane allows.
    pub fn step_towards(&self, offset: Vec3) -> Vec2 {
        let Metric { uu, uv, vv } = self.stretching();
        let (along_u, along_v) = (offset.dot(&self.du), offset.dot(&self.dv));
        let determinant = uu * vv - uv * uv;
        if determinant > 1e-14 * uu * vv {
            Vec2::new(along_u * vv - along_v * uv, along_v * uu - along_u * uv) / determinant
        } else if uu + vv > 0.0 {
            Vec2::new(along_u, along_v) / (uu + vv)
        } else {
            Vec2::zeros()
        }
    }

    /// The unit normal, unless the derivatives are parallel or one vanishes.
    pub fn normal(&self) -> Option<Vec3> {
        self.du.cross(&self.dv).try_normalize(1e-10 * (self.du.norm_squared() + self.dv.norm_squared()))
    }
}

impl Surface {
    pub fn sphere(frame: Frame, radius: f64) -> Self {
        Self::Torus { frame, major: 0.0, minor: radius }
    }

    /// Its kind, for messages.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Plane(_) => "plane",
            Self::Cylinder { .. } => "cylinder",
            Self::Cone { .. } => "cone",
            Self::Torus { major, .. } if *major == 0.0 => "sphere",
            Self::Torus { .. } => "torus",
            Self::Extrusion { .. } => "extruded surface",
            Self::Revolution { .. } => "revolved surface",
            Self::Nurbs(_) => "B-spline surface",
            Self::Offset { .. } => "offset surface",
        }
    }

    /// Whether it can be laid flat: it is straight along v, and its normal is the same all along each such line.
    pub fn is_developable(&self) -> bool {
        match self {
            Self::Plane(_) | Self::Cylinder { .. } | Self::Cone { .. } | Self::Extrusion { .. } => true,
            Self::Offset { basis, .. } => basis.is_developable(),
            _ => false,
        }
    }

    pub fn point(&self, uv: Vec2) -> Vec3 {
        self.eval(uv).point
    }

    pub fn eval(&self, uv: Vec2) -> Jet {
        // A point of a profile at `radius` and `height`, whose derivatives are `widening` and `rising`, turned by u.
        let turned = |frame: &Frame, radius: f64, height: f64, widening: f64, rising: f64| {
            let (spoke, tangent) = frame.spoke(uv.x);
            let point = frame.origin + spoke * radius + frame.z * height;
            Jet { point, du: tangent * radius, dv: spoke * widening + frame.z * rising }
        };
        match self {
            Self::Plane(frame) => Jet { point: frame.origin + frame.vector(uv.push(0.0)), du: frame.x, dv: frame.y },
            Self::Cylinder { frame, radius } => turned(frame, *radius, uv.y, 0.0, 1.0),
            Self::Cone { frame, radius, slope } => turned(frame, radius + slope * uv.y, uv.y, *slope, 1.0),
            Self::Torus { frame, major, minor } => {
                let (sin, cos) = libm::sincos(uv.y);
                turned(frame, major + minor * cos, minor * sin, -minor * sin, minor * cos)
            }
            Self::Extrusion { curve, direction } => {
                let (point, du) = curve.eval(uv.x);
                Jet { point: point + direction * uv.y, du, dv: *direction }
            }
            Self::Revolution { curve, frame } => {
                let (point, slope) = curve.eval(uv.y);
                let (x, y) = frame.spoke(uv.x);
                let spun = Frame { x, y, ..*frame };
                let offset = spun.vector(frame.local(point));
                let dv = spun.vector(frame.moved_to(Vec3::zeros()).local(slope));
                Jet { point: frame.origin + offset, du: frame.z.cross(&offset), dv }
            }
            Self::Nurbs(nurbs) => nurbs.eval(uv),
            Self::Offset { basis, distance } => {
                let jet = basis.eval(uv);
                let normal = jet.normal().unwrap_or_else(|| basis.normal(uv));
                let [du, dv] = basis.difference_steps(uv).map(|step| (basis.normal(uv + step) - normal) / step.sum());
                Jet { point: jet.point + normal * *distance, du: jet.du + du * *distance, dv: jet.dv + dv * *distance }
            }
        }
    }

    /// The unit normal along Du × Dv, or its limit where that vanishes.
    pub fn normal(&self, uv: Vec2) -> Vec3 {
        match self {
            Self::Plane(frame) => frame.z,
            Self::Cylinder { frame, .. } => frame.spoke(uv.x).0,
            Self::Cone { frame, slope, .. } => (frame.spoke(uv.x).0 - frame.z * *slope).normalize(),
            Self::Torus { frame, .. } => {
                let (sin, cos) = libm::sincos(uv.y);
                frame.spoke(uv.x).0 * cos + frame.z * sin
            }
            Self::Offset { basis, .. } => basis.normal(uv),
            _ => self.eval(uv).normal().unwrap_or_else(|| {
                let [du, dv] = self.difference_steps(uv);
                let mut ever_farther = [10.0, 1e3, 1e4].into_iter().map(|steps| self.eval(uv + (du + dv) * steps));
                ever_farther.find_map(|jet| jet.normal()).unwrap_or_default()
            }),
        }
    }

    /// The second fundamental form, to the sign of the normal, at a point whose jet and normal are known.
    pub fn bending(&self, uv: Vec2, jet: &Jet, normal: Vec3) -> Metric {
        if let Self::Cylinder { frame, .. } | Self::Cone { frame, .. } | Self::Torus { frame, .. } = self {
            let tube = if let Self::Torus { minor, .. } = self { *minor } else { 0.0 };
            return Metric::diagonal(frame.z.cross(&jet.du).dot(&normal), -tube);
        }
        let [(by_u, du), (by_v, dv)] =
            self.difference_steps(uv).map(|step| (self.eval(uv + step * 100.0), step.sum() * 100.0));
        let rate = |change: Vec3, step: f64| change.dot(&normal) / step;
        Metric { uu: rate(by_u.du - jet.du, du), uv: rate(by_v.du - jet.du, dv), vv: rate(by_v.dv - jet.dv, dv) }
    }

    /// Small steps along u and v, up to 10⁴ of which stay within the domain.
    fn difference_steps(&self, uv: Vec2) -> [Vec2; 2] {
        let domain = self.domain();
        [0, 1].map(|axis| {
            let step = difference_step(domain[axis], uv[axis]).abs();
            let backwards = domain[axis].reduce(uv[axis]) + 1e4 * step > domain[axis].max;
            Vec2::ith(axis, if backwards { -step } else { step })
        })
    }

    /// The ranges of u and v.
    pub fn domain(&self) -> [Interval; 2] {
        match self {
            Self::Plane(_) => [Interval::UNBOUNDED; 2],
            Self::Cylinder { .. } => [Interval::TURN, Interval::UNBOUNDED],
            Self::Cone { radius, slope, .. } if *slope > 0.0 => {
                [Interval::TURN, Interval::open(-radius / slope, f64::INFINITY)]
            }
            Self::Cone { radius, slope, .. } => [Interval::TURN, Interval::open(f64::NEG_INFINITY, -radius / slope)],
            // A fillet as large as the rod that it rounds leaves the two radii equal but for the file's rounding.
            Self::Torus { major, minor, .. } if *major > minor * (1.0 + 1e-6) => {
                [Interval::TURN, Interval { min: -PI, max: PI, periodic: true }]
            }
            Self::Torus { major, minor, .. } => {
                let limit = libm::acos((-major / minor).clamp(-1.0, 1.0));
                [Interval::TURN, Interval::open(-limit, limit)]
            }
            Self::Extrusion { curve, .. } => [curve.domain(), Interval::UNBOUNDED],
            Self::Revolution { curve, .. } => [Interval::TURN, curve.domain()],
            Self::Nurbs(nurbs) => nurbs.knots().each_ref().map(|knots| knots.domain()),
            Self::Offset { basis, .. } => basis.domain(),
        }
    }

    /// The centre of a torus whose hole is that one point, where both of its poles lie.
    pub fn pinch(&self) -> Option<Vec3> {
        let Self::Torus { frame, major, minor } = self else { return None };
        ((major - minor).abs() <= 1e-6 * minor).then_some(frame.origin)
    }

    pub fn poles(&self) -> Vec<Pole> {
        let ends_of_v = |frame: &Frame, on_axis: &dyn Fn(Vec3) -> bool| {
            let domain = self.domain()[1];
            let ends = [(domain.min, false), (domain.max, true)].into_iter();
            let pole = |(value, is_max): (f64, bool)| {
                let point = self.point(Vec2::new(0.0, value));
                let position = frame.origin + frame.z * frame.local(point).z;
                on_axis(point).then_some(Pole { position, axis: 1, value, is_max })
            };
            ends.filter(|(value, _)| value.is_finite() && !domain.periodic).filter_map(pole).collect()
        };
        match self {
            Self::Plane(_) | Self::Cylinder { .. } | Self::Extrusion { .. } => Vec::new(),
            Self::Cone { frame, .. } | Self::Torus { frame, .. } => ends_of_v(frame, &|_| true),
            Self::Revolution { curve, frame } => ends_of_v(frame, &|end| {
                let middle = curve.point((curve.domain().min + curve.domain().max) / 2.0);
                frame.radius_and_height(end).0 < 1e-4 * frame.radius_and_height(middle).0
            }),
            Self::Nurbs(nurbs) => nurbs.poles().to_vec(),
            Self::Offset { basis, .. } => {
                let middle = Vec2::from(basis.domain().map(|range| range.reduce(0.0)));
                let moved = |pole: Pole| {
                    let mut uv = middle;
                    uv[pole.axis] = pole.value;
                    Pole { position: self.point(uv), ..pole }
                };
                basis.poles().into_iter().map(moved).collect()
            }
        }
    }

    /// For u and v, the rising parameters along which the surface has a sharp ridge. Those that are nearer to
    /// each other than `width` in space, and very near in the parameter, count as one.
    pub fn creases(&self, width: f64) -> [Vec<f64>; 2] {
        let along = |curve: &Curve| match curve.domain() {
            domain if domain.is_bounded() => curve.possible_kinks(domain.min, domain.max),
            _ => Vec::new(),
        };
        let mut creases = match self {
            Self::Extrusion { curve, .. } => [along(curve), Vec::new()],
            Self::Revolution { curve, .. } => [Vec::new(), along(curve)],
            Self::Nurbs(nurbs) => nurbs.knots().each_ref().map(|knots| knots.possible_kinks().collect()),
            _ => return Default::default(),
        };
        let domain = self.domain();
        for (axis, creases) in creases.iter_mut().enumerate() {
            let (range, other) = (domain[axis], domain[1 - axis]);
            if range.periodic && !(axis == 0 && matches!(self, Self::Revolution { .. })) {
                creases.insert(0, range.min);
            }
            let jet = |at: f64, share: f64| {
                let along = if other.is_bounded() { other.min + share * other.length() } else { share };
                self.eval(Vec2::ith(1 - axis, along) + Vec2::ith(axis, at))
            };
            let coincide = |before: f64, after: f64| {
                let is_near = |step: u8| {
                    (jet(before, f64::from(step) / 16.0).point - jet(after, f64::from(step) / 16.0).point).norm()
                        < width
                };
                after - before < SLIVER * range.length() && (0..=16).all(is_near)
            };
            // The last stands for all, so that points on it belong to a span of some width.
            creases.reverse();
            creases.dedup_by(|before, kept| coincide(*before, *kept));
            creases.reverse();
            let is_sharp = |at: f64, share: f64| {
                let [far, before, after] =
                    [-SLIVER, -1e-9, 1e-9].map(|step| jet(at + step * range.length(), share).normal());
                [far, before].into_iter().any(|before| before.zip(after).is_some_and(|(a, b)| a.dot(&b) < 0.999))
            };
            creases.retain(|&at| is_sharp(at, 0.2) || is_sharp(at, 0.7));
        }
        creases
    }

    /// For u and v, how many pieces without hidden detail lie before the parameter.
    pub fn pieces_before(&self, uv: Vec2) -> Vec2 {
        let along = |curve: &Curve, t: f64| match curve {
            Curve::Nurbs(nurbs) => nurbs.knots().pieces_before(t),
            Curve::Line { .. } => 0.0,
            Curve::Composite { .. } => 4.0 * t,
            _ => t,
        };
        match self {
            Self::Extrusion { curve, .. } => Vec2::new(along(curve, uv.x), 0.0),
            Self::Revolution { curve, .. } => Vec2::new(uv.x, along(curve, uv.y)),
            Self::Nurbs(nurbs) => Vec2::from_fn(|axis, _| nurbs.knots()[axis].pieces_before(uv[axis])),
            Self::Offset { basis, .. } => basis.pieces_before(uv),
            Self::Plane(_) => Vec2::zeros(),
            Self::Cylinder { .. } | Self::Cone { .. } => Vec2::new(uv.x, 0.0),
            Self::Torus { .. } => uv,
        }
    }

    /// The distance of a point along the normal, where a closed form gives it.
    #[inline]
    pub fn signed_distance(&self, point: Vec3) -> Option<f64> {
        Some(match self {
            Self::Plane(frame) => (point - frame.origin).dot(&frame.z),
            Self::Cylinder { frame, radius } => frame.radius_and_height(point).0 - radius,
            Self::Cone { frame, radius, slope } => {
                let (from_axis, height) = frame.radius_and_height(point);
                (from_axis - radius - slope * height) / (1.0 + slope * slope).sqrt()
            }
            Self::Torus { frame, major, minor } => {
                let (from_axis, height) = frame.radius_and_height(point);
                Vec2::new(from_axis - major, height).norm() - minor
            }
            _ => return None,
        })
    }
}
