//! Outlines: from steps and figures to the rings of a profile.

use rustc_hash::FxHashMap;

use super::fault::{Fault, Result, unknown};
use super::placement::{Pattern, copies, for_each_copy, turning};
use super::scope::Scope;
use super::shapes::positive;
use super::syntax::{Figure, Outline, Segment, Step};
use super::value::{At, Form, Named, Number, Vector};
use crate::formats::quoted;
use crate::geom::{Transform, Vec2, Vec3, sin_cos_degrees};
use crate::modelling::{Pen, Piece, Profile, Ring};

/// The most segments of one profile with its holes. A spline counts as one for each of its points.
const MAX_SEGMENTS: usize = 20_000;
/// The most segments of all profiles, each counted wherever it is used, and a pipe's at each point of its path.
const MAX_ALL_SEGMENTS: usize = 2_000_000;
/// The most faces of all distinct shapes.
const MAX_FACES: usize = 1_000_000;

/// What a scene has built so far.
#[derive(Default)]
pub struct Budget {
    segments: usize,
    faces: usize,
}

impl Budget {
    pub fn add_faces(&mut self, offset: usize, faces: usize) -> Result<()> {
        self.faces = self.faces.saturating_add(faces);
        let refusal = || Fault::new(offset, format!("the scene's shapes are over the limit of {MAX_FACES} faces"));
        if self.faces > MAX_FACES { Err(refusal()) } else { Ok(()) }
    }

    pub fn add_segments(&mut self, offset: usize, segments: usize) -> Result<()> {
        self.segments = self.segments.saturating_add(segments);
        let refusal =
            || Fault::new(offset, format!("the scene's profiles are over the limit of {MAX_ALL_SEGMENTS} segments"));
        if self.segments > MAX_ALL_SEGMENTS { Err(refusal()) } else { Ok(()) }
    }

    /// Counts so many copies of some rings, which join a profile that has `earlier` segments. Returns the new sum.
    fn add_rings(&mut self, offset: usize, rings: &[Ring], copies: usize, earlier: usize) -> Result<usize> {
        let count = rings.iter().flatten().map(Piece::segments).sum::<usize>().saturating_mul(copies);
        if count > MAX_SEGMENTS - earlier {
            return Err(Fault::new(offset, format!("the profile is over the limit of {MAX_SEGMENTS} segments")));
        }
        self.add_segments(offset, count).map(|()| earlier + count)
    }
}

/// The outlines that one scene names, and what it needs to read more.
pub struct Outlines<'a> {
    scope: Scope<'a>,
    table: &'a Named<Outline>,
    named: FxHashMap<&'a str, Vec<Ring>>,
}

impl<'a> Outlines<'a> {
    pub fn new(scope: Scope<'a>, table: &'a Named<Outline>, budget: &mut Budget) -> Result<Self> {
        let mut outlines = Self { scope, table, named: FxHashMap::default() };
        for (name, outline) in &table.0 {
            let rings = outlines.rings(outline, budget)?;
            budget.add_rings(outline.offset(), &rings, 1, 0)?;
            outlines.named.insert(name, rings);
        }
        Ok(outlines)
    }

    pub fn profile(&self, outline: &Outline, holes: &Option<At<Vec<Outline>>>, budget: &mut Budget) -> Result<Profile> {
        let (mut rings, mut offsets, mut segments) = (Vec::new(), Vec::new(), 0);
        for outline in [outline].into_iter().chain(holes.iter().flat_map(|holes| holes.iter())) {
            let more = self.rings(outline, budget)?;
            if rings.is_empty() && more.len() != 1 {
                return Err(outline.fault("a profile is one outline; a `pattern` here is for its holes"));
            }
            segments = budget.add_rings(outline.offset(), &more, 1, segments)?;
            rings.extend(more);
            offsets.resize(rings.len(), outline.offset());
        }
        Profile::new(rings).map_err(|(ring, cause)| Fault::new(offsets[ring], cause))
    }

    /// An outline is one ring, or with a pattern any number.
    fn rings(&self, outline: &Outline, budget: &mut Budget) -> Result<Vec<Ring>> {
        match &**outline {
            Form::One(name) => self.named.get(name.as_str()).cloned().ok_or_else(|| {
                outline.fault(match self.table.names().any(|later| later == name) {
                    true => format!("the profile {} must stand above those that use it", quoted(name)),
                    false => unknown("profile", name, self.table.names()),
                })
            }),
            Form::List(steps) => Ok(vec![self.draw(outline.offset(), steps, None)?]),
            Form::Table(figure) => self.figure(outline.offset(), figure, budget),
        }
    }

    fn figure(&self, offset: usize, figure: &Figure, budget: &mut Budget) -> Result<Vec<Ring>> {
        let scope = self.scope;
        let fillet = self.fillet(&figure.fillet)?;
        if let Some(sides) = figure.sides.as_ref().filter(|_| figure.circle.is_none()) {
            return Err(sides.fault("`sides` needs the `circle` that the corners lie on"));
        }
        let has_corners = figure.sides.is_some() || figure.rectangle.is_some() || figure.polygon.is_some();
        if let Some(fillet) = figure.fillet.as_ref().filter(|_| !has_corners) {
            return Err(fillet.fault("`fillet` is for the corners of a `rectangle`, a `polygon` or `sides`"));
        }
        let polygon = |corners: &[Vec2]| {
            let mut pen = Pen::new(corners[0], fillet);
            corners[1..].iter().for_each(|&corner| pen.line(corner, fillet));
            pen.finish(true).map_err(|cause| Fault::new(offset, cause))
        };
        let rings = match (&figure.circle, &figure.rectangle, &figure.polygon, &figure.path) {
            (Some(radius), None, None, None) => {
                let radius = positive(radius.offset(), "circle", scope.number(radius)?)?;
                vec![match figure
                    .sides
                    .as_ref()
                    .map(|sides| scope.count("sides", sides, 3..=MAX_SEGMENTS))
                    .transpose()?
                {
                    Some(sides) => {
                        let corner = |index: usize| sin_cos_degrees(360.0 * index as f64 / sides as f64);
                        polygon(
                            &(0..sides).map(corner).map(|(sin, cos)| Vec2::new(cos, sin) * radius).collect::<Vec<_>>(),
                        )?
                    }
                    None => vec![Piece::circle(radius)],
                }]
            }
            (None, Some(sizes), None, None) => {
                let [width, height] = scope.each(sizes)?.map(|size| positive(sizes.offset(), "rectangle", size));
                let (x, y) = (width? / 2.0, height? / 2.0);
                vec![polygon(&[[-x, -y], [x, -y], [x, y], [-x, y]].map(Vec2::from))?]
            }
            (None, None, Some(corners), None) => vec![self.draw(corners.offset(), corners, Some(fillet))?],
            (None, None, None, Some(outline)) => self.rings(outline, budget)?,
            _ => {
                return Err(Fault::new(
                    offset,
                    "an outline needs just one of `circle`, `rectangle`, `polygon` and `path`",
                ));
            }
        };
        let patterns = scope.patterns(&figure.pattern)?;
        if !patterns.iter().all(Pattern::is_flat) {
            return Err(Fault::new(
                offset,
                "a pattern of outlines must keep to their plane: step along X and Y, and turn about Z",
            ));
        }
        if rings.is_empty() {
            return Ok(rings);
        }
        budget.add_rings(offset, &rings, copies(&patterns), 0)?;
        let turned = turning(Vec3::z(), scope.optional(&figure.rotate)?.unwrap_or(0.0), Vec3::zeros());
        let at = figure.at.as_ref().map_or(Ok(Vec2::zeros()), |at| scope.flat_point(at))?;
        let mut placed = Vec::new();
        for_each_copy(&patterns, &Transform { translation: at.push(0.0), ..turned }, |copy| {
            placed.extend(rings.iter().map(|ring| ring.iter().map(|piece| piece.moved(&copy)).collect::<Ring>()));
        });
        Ok(placed)
    }

    /// 0 leaves a corner sharp.
    fn fillet(&self, radius: &Option<Number>) -> Result<f64> {
        match radius.as_ref().zip(self.scope.optional(radius)?) {
            Some((number, radius)) if radius != 0.0 => positive(number.offset(), "fillet", radius),
            _ => Ok(0.0),
        }
    }

    /// A polygon has a fillet for all of its corners, and closes by itself.
    fn draw(&self, offset: usize, steps: &[Step], polygon: Option<f64>) -> Result<Ring> {
        let (mut pen, mut closes, fillet) = (None::<Pen>, polygon.is_some(), polygon.unwrap_or(0.0));
        for (index, step) in steps.iter().enumerate() {
            let (to, fillet) = match &**step {
                Form::One(_) if index + 1 < steps.len() => return Err(step.fault("\"close\" must be the last step")),
                Form::One(_) => {
                    closes = true;
                    continue;
                }
                Form::List(numbers) => (self.scope.array(step.offset(), numbers)?.into(), fillet),
                Form::Table(Segment {
                    to: Some(to),
                    through: None,
                    radius: None,
                    spline: None,
                    bezier: None,
                    fillet: own,
                }) => (self.scope.flat_point(to)?, if own.is_some() { self.fillet(own)? } else { fillet }),
                Form::Table(segment) => {
                    let pen = pen.as_mut().ok_or_else(|| step.fault("an outline must start with a point"))?;
                    self.curve(pen, step.offset(), segment)?;
                    continue;
                }
            };
            match &mut pen {
                Some(pen) => pen.line(to, fillet),
                None => pen = Some(Pen::new(to, fillet)),
            }
        }
        let pen = pen.ok_or_else(|| Fault::new(offset, "the outline has no points"))?;
        pen.finish(closes).map_err(|cause| Fault::new(offset, cause))
    }

    fn curve(&self, pen: &mut Pen, offset: usize, segment: &Segment) -> Result<()> {
        let scope = self.scope;
        let points = |points: &[Vector]| points.iter().map(|point| scope.flat_point(point)).collect::<Result<Vec<_>>>();
        let Segment { to, through, radius, fillet, spline, bezier } = segment;
        let drawn = match (to, through, radius, fillet, spline, bezier) {
            (Some(to), Some(through), None, None, None, None) => pen.arc_through(scope.flat_point(through)?, scope.flat_point(to)?),
            (Some(to), None, Some(radius), None, None, None) => pen.arc_of_radius(scope.number(radius)?, scope.flat_point(to)?),
            (None, None, None, None, Some(spline), None) => pen.spline(&points(spline)?),
            (None, None, None, None, None, Some(bezier)) => pen.bezier(&points(bezier)?),
            _ => Err("a step has `to` with at most one of `fillet`, `through` and `radius`, or else `spline` or `bezier` alone".into()),
        };
        drawn.map_err(|cause| Fault::new(offset, cause))
    }
}
