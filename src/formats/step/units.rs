//! The units of a representation. They go by their conversion factors, never by their names.

use super::error::Result;
use super::index::Index;

/// A unit may be defined by another, this many deep.
const MOST_CONVERSIONS: usize = 8;

/// What a representation's numbers are multiplied by.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Units {
    /// Millimetres per unit.
    pub length: f64,
    /// Radians per unit.
    pub angle: f64,
}

impl Units {
    /// The units of a representation context; millimetres and radians where it names none.
    pub fn of_context(index: &Index, context: Option<u64>) -> Result<Self> {
        let mut units = Self { length: 1.0, angle: 1.0 };
        let Some(context) = context else { return Ok(units) };
        let context = index.get(context)?;
        let assigned = match context.part("GLOBAL_UNIT_ASSIGNED_CONTEXT") {
            Some(mut fields) => fields.references()?,
            None if context.kind == b"GLOBAL_UNIT_ASSIGNED_CONTEXT" => context.fields().skipping(2)?.references()?,
            None => Vec::new(),
        };
        for unit in assigned {
            match in_si(index, unit)? {
                (b"METRE", factor) => units.length = snapped(factor * 1000.0, 25.4),
                (b"RADIAN", factor) => units.angle = snapped(factor, 1_f64.to_radians()),
                _ => {}
            }
        }
        Ok(units)
    }

    pub fn length_name(&self) -> String {
        let names = [
            (1e-3, "micrometre"),
            (1.0, "millimetre"),
            (10.0, "centimetre"),
            (25.4, "inch"),
            (304.8, "foot"),
            (1e3, "metre"),
        ];
        let known = names.into_iter().find(|&(length, _)| snapped(self.length, length) == length);
        known.map_or_else(|| format!("{} mm", self.length), |(_, name)| name.into())
    }
}

/// `exact`, if `factor` is that written to fewer digits.
fn snapped(factor: f64, exact: f64) -> f64 {
    if (factor / exact - 1.0).abs() < 1e-6 { exact } else { factor }
}

/// The SI unit that a unit is a multiple of, and the multiple.
fn in_si<'a>(index: &Index<'a>, first: u64) -> Result<(&'a [u8], f64)> {
    let (mut unit, mut factor) = (index.get(first)?, 1.0);
    for _ in 0..=MOST_CONVERSIONS {
        let part = |name: &str| match unit.part(name) {
            None if unit.kind == name.as_bytes() => unit.fields().skipping(1).map(Some),
            part => Ok(part),
        };
        if let Some(conversion) = part("CONVERSION_BASED_UNIT")? {
            let measure = index.get(conversion.skipping(1)?.reference()?)?;
            let mut fields = measure.part("MEASURE_WITH_UNIT").unwrap_or_else(|| measure.fields());
            factor *= fields.real()?;
            if !(1e-15..1e15).contains(&factor) {
                return Err(measure.error(format!("a unit's conversion factor is {factor}")));
            }
            unit = index.get(fields.reference()?)?;
        } else if let Some(mut si) = part("SI_UNIT")? {
            let prefix = prefix(si.enumeration()?).ok_or_else(|| unit.error("a unit has an unknown prefix"))?;
            return Ok((si.enumeration()?, factor * prefix));
        } else {
            return Ok((b"", factor));
        }
    }
    Err(unit.error(format!("a unit is defined by itself, or through over {MOST_CONVERSIONS} levels")))
}

fn prefix(name: &[u8]) -> Option<f64> {
    Some(match name {
        b"" => 1.0,
        b"MEGA" => 1e6,
        b"KILO" => 1e3,
        b"HECTO" => 1e2,
        b"DECA" => 1e1,
        b"DECI" => 1e-1,
        b"CENTI" => 1e-2,
        b"MILLI" => 1e-3,
        b"MICRO" => 1e-6,
        b"NANO" => 1e-9,
        b"PICO" => 1e-12,
        _ => return None,
    })
}
