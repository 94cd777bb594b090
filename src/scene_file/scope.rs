//! From what a file says to numbers, given the values of its parameters.

use std::ops::RangeInclusive;

use super::fault::{Fault, Result};
use super::params::{Params, spelled};
use super::value::{Form, Number, Scalar, Values, Vector};
use crate::formats::MAX_COORDINATE;
use crate::geom::{Vec2, Vec3};
use crate::scene::Color;

/// A scene's parameters, each with one value.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    pub params: &'a Params,
    pub values: &'a [f64],
}

impl Scope<'_> {
    pub fn scalar(&self, offset: usize, scalar: &Scalar) -> Result<f64> {
        let value = scalar.number(&|name| Some(self.values[self.params.number_of(name)?]));
        match value.map_err(|failure| Fault::new(offset, self.params.explain(failure)))? {
            value if value.abs() <= MAX_COORDINATE => Ok(value),
            value => Err(Fault::new(offset, format!("{value:e} is over the limit of {MAX_COORDINATE:e}"))),
        }
    }

    pub fn number(&self, number: &Number) -> Result<f64> {
        self.scalar(number.offset(), number)
    }

    pub fn optional(&self, number: &Option<Number>) -> Result<Option<f64>> {
        number.as_ref().map(|number| self.number(number)).transpose()
    }

    /// A number that may be written as true or false.
    pub fn flag(&self, number: &Number) -> Result<f64> {
        if let Scalar::Flag(flag) = **number { Ok(flag.into()) } else { self.number(number) }
    }

    pub fn within(&self, key: &str, number: &Number, range: RangeInclusive<f64>) -> Result<f64> {
        let (value, (least, most)) = (self.number(number)?, range.clone().into_inner());
        let refusal = || number.fault(format!("`{key}` must be from {least:?} to {most:?}, not {}", spelled(value)));
        if range.contains(&value) { Ok(value) } else { Err(refusal()) }
    }

    /// A whole number, to within the rounding of an expression.
    pub fn count(&self, key: &str, number: &Number, range: RangeInclusive<usize>) -> Result<usize> {
        let (given, (least, most)) = (self.number(number)?, range.into_inner());
        let cause = match given.round() {
            whole if whole < least as f64 || (given - whole).abs() > 1e-9 => {
                format!("`{key}` must be a whole number from {least}, not {}", spelled(given))
            }
            whole if whole > most as f64 => format!("`{key}` is {whole}, which is over the limit of {most}"),
            whole => return Ok(whole as usize),
        };
        Err(number.fault(cause))
    }

    /// So many numbers.
    pub fn array<const N: usize>(&self, offset: usize, numbers: &[Number]) -> Result<[f64; N]> {
        if numbers.len() != N {
            return Err(Fault::new(offset, format!("expected a list of {N} numbers, not of {}", numbers.len())));
        }
        let mut values = [0.0; N];
        for (value, number) in values.iter_mut().zip(numbers) {
            *value = self.number(number)?;
        }
        Ok(values)
    }

    /// So many numbers, or one that stands for each.
    pub fn each<const N: usize>(&self, values: &Values) -> Result<[f64; N]> {
        match &**values {
            Form::One(value) => Ok([self.scalar(values.offset(), value)?; N]),
            Form::List(numbers) => self.array(values.offset(), numbers),
            Form::Table(never) => match *never {},
        }
    }

    pub fn point(&self, vector: &Vector) -> Result<Vec3> {
        self.array(vector.offset(), vector).map(Vec3::from)
    }

    pub fn flat_point(&self, vector: &Vector) -> Result<Vec2> {
        self.array(vector.offset(), vector).map(Vec2::from)
    }

    /// A point that is the origin where it is left out, and has z = 0 where it has only two numbers.
    pub fn offset(&self, vector: &Option<Vector>) -> Result<Vec3> {
        match vector {
            None => Ok(Vec3::zeros()),
            Some(vector) if vector.len() == 2 => Ok(self.flat_point(vector)?.push(0.0)),
            Some(vector) => self.point(vector),
        }
    }

    /// A colour as CSS writes it, one number for a grey, or red, green and blue.
    pub fn color(&self, values: &Values) -> Result<Color> {
        let named = if let Form::One(Scalar::Text(text)) = &**values { Some(text) } else { None };
        let channels = match named.map(|text| self.text(values.offset(), text)).transpose()?.map(|text| text.parse()) {
            Some(Ok(color)) => return Ok(color),
            Some(Err(cause)) => self.each(values).map_err(|_| values.fault(cause))?,
            None => self.each(values)?,
        };
        if !channels.iter().all(|channel| (0.0..=1.0).contains(channel)) {
            return Err(values.fault("the numbers of a colour must be from 0 to 1; or write \"rgb(255, 128, 0)\""));
        }
        Ok(Color(channels.map(|channel| channel as f32)))
    }

    /// A text with the value of each `{expression}` in its place.
    pub fn text(&self, offset: usize, mut rest: &str) -> Result<String> {
        let mut text = String::new();
        while let Some((before, (expression, after))) =
            rest.split_once('{').and_then(|(before, inside)| Some((before, inside.split_once('}')?)))
        {
            text.extend([before, &spelled(self.scalar(offset, &Scalar::Text(expression.into()))?)]);
            rest = after;
        }
        Ok(text + rest)
    }
}
