//! What the numbers of a file mean.

use clap::ValueEnum;
use nalgebra::Matrix3;

use crate::geom::Transform;

/// A unit of length.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Unit {
    #[value(name = "um", aliases = ["µm", "micron", "micrometre", "micrometer"])]
    Micrometre,
    #[value(name = "mm", aliases = ["millimetre", "millimeter"])]
    Millimetre,
    #[value(name = "cm", aliases = ["centimetre", "centimeter"])]
    Centimetre,
    #[value(name = "m", aliases = ["metre", "meter"])]
    Metre,
    #[value(name = "in", alias = "inch")]
    Inch,
    #[value(name = "ft", alias = "foot")]
    Foot,
}

impl Unit {
    /// The map from this unit to millimetres.
    pub fn to_millimetres(self) -> Transform {
        Transform::scaling(match self {
            Self::Micrometre => 0.001,
            Self::Millimetre => 1.0,
            Self::Centimetre => 10.0,
            Self::Metre => 1000.0,
            Self::Inch => 25.4,
            Self::Foot => 304.8,
        })
    }
}

/// The axis that points up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Up {
    #[value(alias = "+x")]
    X,
    #[value(alias = "+y")]
    Y,
    #[value(alias = "+z")]
    Z,
}

impl Up {
    /// The quarter turn that takes this axis to +Z.
    pub fn to_z(self) -> Transform {
        let linear = match self {
            Self::X => Matrix3::new(0.0, 0.0, -1.0, 0.0, 1.0, 0.0, 1.0, 0.0, 0.0),
            Self::Y => Matrix3::new(1.0, 0.0, 0.0, 0.0, 0.0, -1.0, 0.0, 1.0, 0.0),
            Self::Z => Matrix3::identity(),
        };
        Transform { linear, ..Transform::IDENTITY }
    }
}
