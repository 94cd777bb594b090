//! Solids that are made by carrying a flat profile: extrusions, revolutions, lofts and pipes.
//!
//! A `pen` draws rings of `piece`s, and a `profile` is rings that are known not to cross. Each kind of solid is a list
//! of stations, where the profile stands, and of moves between them. `sweep` makes the body from that.

mod bezier;
mod loft;
mod pen;
mod piece;
mod pipe;
mod profile;
mod sweep;

pub use self::pen::Pen;
pub use self::piece::{Piece, Ring};
pub use self::profile::Profile;
use self::sweep::{Move, Sweep};
use crate::brep::Brep;
use crate::geom::{Frame, Vec2, Vec3, sin_cos_degrees};

/// Lengths that differ by this share of a profile's size, and directions that differ by this angle, are meant to be
/// equal. It is far above the rounding of an expression, and far below any tolerance that can be meshed.
const SAME: f64 = 1e-9;

/// A solid whose description has been checked.
pub enum Solid {
    /// From the XY plane along +Z.
    Extrusion {
        profile: Profile,
        height: f64,
    },
    /// From the XZ plane about Z, by `sweep` degrees.
    Revolution {
        profile: Profile,
        sweep: f64,
    },
    /// Each profile at its height. They match piece for piece.
    Loft(Vec<(f64, Profile)>),
    Pipe {
        profile: Profile,
        start: Frame,
        moves: Vec<Move>,
    },
}

impl Solid {
    /// The profile's x is the distance from the axis.
    pub fn revolution(mut profile: Profile, sweep: f64) -> Result<Self, String> {
        let (near, least) = (SAME * profile.reach(), -profile.reach_along(-Vec2::x()));
        if least < -near {
            return Err(format!("the profile crosses the axis, to x = {}; it must keep to x ≥ 0", least as f32));
        }
        profile.snap_to_axis(near);
        Ok(Self::Revolution { profile, sweep })
    }

    /// At most how many faces it has.
    pub fn faces(&self) -> usize {
        let (profile, moves) = match self {
            Self::Extrusion { profile, .. } | Self::Revolution { profile, .. } => (profile, 1),
            Self::Loft(sections) => (&sections[0].1, sections.len() - 1),
            Self::Pipe { profile, moves, .. } => (profile, moves.len()),
        };
        2 + moves * profile.pieces().count()
    }

    /// Numbers that tell it from every other solid.
    pub fn numbers(&self) -> Vec<f64> {
        match self {
            Self::Extrusion { profile, height } => [vec![1.0, *height], profile.numbers()].concat(),
            Self::Revolution { profile, sweep } => [vec![2.0, *sweep], profile.numbers()].concat(),
            Self::Loft(sections) => {
                let each = sections.iter().flat_map(|(height, profile)| [*height].into_iter().chain(profile.numbers()));
                [3.0].into_iter().chain(each).collect()
            }
            Self::Pipe { profile, start, moves } => {
                let frames = [start].into_iter().chain(moves.iter().map(Move::end));
                let frames = frames.flat_map(|frame| [frame.origin, frame.x, frame.y]).flat_map(<[f64; 3]>::from);
                [4.0].into_iter().chain(profile.numbers()).chain(frames).collect()
            }
        }
    }

    pub fn brep(&self) -> Result<Brep, String> {
        let level = |height: f64| Frame::WORLD.moved_to(Vec3::z() * height);
        match self {
            Self::Extrusion { profile, height } => {
                Sweep::new(&[profile], Frame::WORLD, &[Move::Shift(level(*height))]).brep()
            }
            Self::Revolution { profile, sweep } => {
                let upright = |(sin, cos): (f64, f64)| {
                    let x = Vec3::new(cos, sin, 0.0).add_scalar(0.0);
                    Frame { origin: Vec3::zeros(), x, y: Vec3::z(), z: x.cross(&Vec3::z()) }
                };
                let turn =
                    Move::Turn { axis: Frame::WORLD, angle: sweep.to_radians(), end: upright(sin_cos_degrees(*sweep)) };
                Sweep::new(&[profile], upright((0.0, 1.0)), &[turn]).brep()
            }
            Self::Loft(sections) => {
                let profiles: Vec<&Profile> = sections.iter().map(|(_, profile)| profile).collect();
                let moves: Vec<Move> = sections[1..].iter().map(|(height, _)| Move::Blend(level(*height))).collect();
                Sweep::new(&profiles, level(sections[0].0), &moves).brep()
            }
            Self::Pipe { profile, start, moves } => Sweep::new(&[profile], *start, moves).brep(),
        }
    }
}

/// A point of a profile, for a message.
fn shown(point: Vec2, size: f64) -> String {
    let step = libm::exp10(libm::log10(size).floor() - 4.0);
    let [x, y] = [point.x, point.y].map(|x| ((x / step).round() * step) as f32 + 0.0);
    format!("({x}, {y})")
}
