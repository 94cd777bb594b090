//! Affine placements.

use nalgebra::Matrix3;

use super::Vec3;

/// An affine map. It may scale and mirror.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Transform {
    pub linear: Matrix3<f64>,
    pub translation: Vec3,
}

impl Transform {
    pub const IDENTITY: Self = Self::scaling(1.0);

    pub const fn scaling(factor: f64) -> Self {
        Self {
            linear: Matrix3::new(factor, 0.0, 0.0, 0.0, factor, 0.0, 0.0, 0.0, factor),
            translation: Vec3::new(0.0, 0.0, 0.0),
        }
    }

    pub fn translating(translation: Vec3) -> Self {
        Self { translation, ..Self::IDENTITY }
    }

    #[inline]
    pub fn point(&self, point: Vec3) -> Vec3 {
        self.linear * point + self.translation
    }

    /// The map that applies `inner` and then this one.
    pub fn after(&self, inner: &Self) -> Self {
        Self { linear: self.linear * inner.linear, translation: self.point(inner.translation) }
    }

    pub fn inverse(&self) -> Option<Self> {
        let linear = self.linear.try_inverse()?;
        Some(Self { linear, translation: -(linear * self.translation) })
    }

    /// Whether it turns solids inside out, so that triangles must be wound the other way.
    pub fn mirrors(&self) -> bool {
        self.linear.determinant() < 0.0
    }

    /// The matrix that takes outward normals to outward normals, of any length.
    pub fn normal_matrix(&self) -> Matrix3<f64> {
        let [x, y, z] = [0, 1, 2].map(|i| self.linear.column(i).into_owned());
        let cofactors = Matrix3::from_columns(&[y.cross(&z), z.cross(&x), x.cross(&y)]);
        if self.mirrors() { -cofactors } else { cofactors }
    }

    /// A bound on how much it lengthens any distance; exact unless it shears.
    pub fn stretch(&self) -> f64 {
        let largest_row_sum = |m: Matrix3<f64>| m.abs().column_sum().max();
        let (linear, transposed) = (self.linear, self.linear.transpose());
        largest_row_sum(transposed * linear).min(largest_row_sum(linear * transposed)).sqrt()
    }
}
