//! Arithmetic on eight pixels at once. It uses only operations that round alike on every processor.
//!
//! Vector code is fast only where it is inlined into the function that `dispatch!` chose. So it is `#[inline(always)]`,
//! and it stays out of closures that go to `map`, `for_each` and the like, which may not be inlined.

use std::ops::{Add, Mul, Sub};

use fearless_simd::prelude::*;
use fearless_simd::{f32x8, i32x8};

/// How many pixels are shaded at once.
pub const LANES: usize = 8;

/// Eight vectors or colours.
#[derive(Clone, Copy)]
pub struct Triple<S: Simd>(pub f32x8<S>, pub f32x8<S>, pub f32x8<S>);

#[inline(always)]
pub fn load<S: Simd>(simd: S, values: &[f32], at: usize) -> f32x8<S> {
    f32x8::from_slice(simd, &values[at..at + LANES])
}

#[inline(always)]
pub fn store<S: Simd>(lanes: f32x8<S>, values: &mut [f32], at: usize) {
    lanes.store_slice(&mut values[at..at + LANES]);
}

/// As `std::array::from_fn`. That and `map` often leave their closure as a call for each item.
#[inline(always)]
pub fn each<T: Copy + Default, const N: usize>(mut value: impl FnMut(usize) -> T) -> [T; N] {
    let mut values = [T::default(); N];
    for (lane, own) in values.iter_mut().enumerate() {
        *own = value(lane);
    }
    values
}

/// As `Vec::push`, but the value is made in its place. A copy would wait for each of its small fields to be stored.
#[inline(always)]
pub fn push_with<T>(list: &mut Vec<T>, make: impl FnOnce() -> T) {
    list.extend(std::iter::once_with(make));
}

/// Keeps values within 0 and 1. What is not a number becomes 0.
#[inline(always)]
pub fn saturate<S: Simd>(x: f32x8<S>) -> f32x8<S> {
    x.simd_gt(0.0).select(x, f32x8::splat(x.simd, 0.0)).min(1.0)
}

/// `x` to the power `y`, for `x` from 0 to 1 and `y` not below 0, within 0.01%.
#[inline(always)]
pub fn power<S: Simd>(x: f32x8<S>, y: f32x8<S>) -> f32x8<S> {
    // x = 2ⁿ m, with m between √½ and √2. Then log m = 2 atanh s, whose series is short.
    const ROOT_HALF: i32 = std::f32::consts::FRAC_1_SQRT_2.to_bits() as i32;
    let bits: i32x8<S> = x.bitcast();
    let n = (bits - ROOT_HALF) >> 23;
    let m: f32x8<S> = (bits - (n << 23)).bitcast();
    let s = (m - 1.0) / (m + 1.0);
    let square = s * s;
    let log = n.to_float::<f32x8<S>>() + s * ((square * 0.577_078 + 0.961_796_7) * square + 2.885_39);
    // Far above the least float, so that nothing made from the result is subnormal and slow.
    let exponent = (log * y).max(-40.0);
    let whole = (exponent - 0.5).to_int::<i32x8<S>>();
    let f = (exponent - whole.to_float::<f32x8<S>>()) * std::f32::consts::LN_2;
    let scale: f32x8<S> = ((whole + 127) << 23).bitcast();
    scale * ((((f * (1.0 / 24.0) + 1.0 / 6.0) * f + 0.5) * f + 1.0) * f + 1.0)
}

/// The angle of (x, y) in turns, from −½ to ½, within 0.00003.
#[inline(always)]
pub fn turns<S: Simd>(y: f32x8<S>, x: f32x8<S>) -> f32x8<S> {
    let (across, up) = (x.abs(), y.abs());
    let ratio = across.min(up) / (across.max(up) + 1e-30);
    // Halving the angle keeps the series of the arctangent short.
    let half = ratio / ((ratio * ratio + 1.0).sqrt() + 1.0);
    let square = half * half;
    let octant = half * (((0.2 - square * (1.0 / 7.0)) * square - 1.0 / 3.0) * square + 1.0) / std::f32::consts::PI;
    let quadrant = up.simd_gt(across).select(0.25 - octant, octant);
    let angle = x.simd_lt(0.0).select(0.5 - quadrant, quadrant);
    y.simd_lt(0.0).select(-angle, angle)
}

impl<S: Simd> Triple<S> {
    #[inline(always)]
    pub fn splat(simd: S, [x, y, z]: [f32; 3]) -> Self {
        Self(f32x8::splat(simd, x), f32x8::splat(simd, y), f32x8::splat(simd, z))
    }

    #[inline(always)]
    pub fn grey(value: f32x8<S>) -> Self {
        Self(value, value, value)
    }

    /// From the first three planes.
    #[inline(always)]
    pub fn load<const N: usize>(simd: S, planes: &[[f32; N]], at: usize) -> Self {
        Self(load(simd, &planes[0], at), load(simd, &planes[1], at), load(simd, &planes[2], at))
    }

    #[inline(always)]
    pub fn store<const N: usize>(self, planes: &mut [[f32; N]], at: usize) {
        store(self.0, &mut planes[0], at);
        store(self.1, &mut planes[1], at);
        store(self.2, &mut planes[2], at);
    }

    /// The first of the eight.
    #[inline(always)]
    pub fn first(self) -> [f32; 3] {
        [self.0[0], self.1[0], self.2[0]]
    }

    #[inline(always)]
    pub fn dot(self, other: Self) -> f32x8<S> {
        self.0 * other.0 + self.1 * other.1 + self.2 * other.2
    }

    /// The product with one vector.
    #[inline(always)]
    pub fn along(self, [x, y, z]: [f32; 3]) -> f32x8<S> {
        self.0 * x + self.1 * y + self.2 * z
    }

    /// The product of a matrix, given by its rows, and each vector.
    #[inline(always)]
    pub fn mapped(self, rows: &[[f32; 3]; 3]) -> Self {
        Self(self.along(rows[0]), self.along(rows[1]), self.along(rows[2]))
    }

    /// Unit vectors; zero stays zero.
    #[inline(always)]
    pub fn unit(self) -> Self {
        self * (1.0 / (self.dot(self) + 1e-36).sqrt())
    }

    /// Goes a share of the way to `other`.
    #[inline(always)]
    pub fn towards(self, other: Self, share: f32x8<S>) -> Self {
        self + (other - self) * share
    }
}

macro_rules! by_component {
    ($($name:ident $method:ident),*) => {$(
        impl<S: Simd> $name for Triple<S> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(self.0.$method(other.0), self.1.$method(other.1), self.2.$method(other.2))
            }
        }
    )*};
}

by_component!(Add add, Sub sub, Mul mul);

impl<S: Simd> Mul<f32x8<S>> for Triple<S> {
    type Output = Self;

    #[inline(always)]
    fn mul(self, factor: f32x8<S>) -> Self {
        self * Self::grey(factor)
    }
}

/// The greatest whole number not above `x`, without the call that `floor` is on older processors.
#[inline(always)]
pub fn floor(x: f32) -> i32 {
    let whole = x as i32;
    whole.saturating_sub(i32::from(whole as f32 > x))
}

/// The nearest whole number to one of at most 2²², without the checks of a cast.
#[inline(always)]
pub fn rounded(x: f32) -> i32 {
    // A sum this large is rounded to a whole number, which its last bits then hold.
    const WHOLE: f32 = (3 << 22) as f32;
    (x + WHOLE).to_bits().wrapping_sub(WHOLE.to_bits()) as i32
}

#[cfg(test)]
mod tests {
    use fearless_simd::{Level, dispatch};

    use super::*;

    #[test]
    fn powers_and_angles_agree_with_libm() {
        for step in 1..=1000 {
            let x = step as f32 / 1000.0;
            for y in [1.0 / 2.4, 1.0, 5.0, 100.0] {
                let found = dispatch!(Level::new(), simd => power(f32x8::splat(simd, x), f32x8::splat(simd, y))[0]);
                let exact = libm::powf(x, y);
                assert!((found - exact).abs() <= 1e-4 * exact + 1e-11, "{x}^{y} = {found}");
            }
            let angle = x * 0.999 - 0.4999;
            let (sin, cos) = libm::sincosf(angle * std::f32::consts::TAU);
            let found = dispatch!(Level::new(), simd => turns(f32x8::splat(simd, sin), f32x8::splat(simd, cos))[0]);
            assert!((found - angle).abs() < 3e-5, "{angle} came out as {found}");
        }
    }
}
