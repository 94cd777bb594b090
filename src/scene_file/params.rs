//! Parameters: their values from the file and from outside, and the sweeps that lists and ranges make.

use std::str::FromStr;

use rustc_hash::FxHashMap;

use super::expression::{self, CONSTANTS, Failure};
use super::fault::{Fault, Result, unknown};
use super::value::{Named, Scalar, Values};
use crate::formats::quoted;

const MAX_PARAMS: usize = 1000;
/// The most sets of values that the sweeps of one scene may multiply into.
pub const MAX_VARIANTS: usize = 10_000;

/// Replaces a parameter's value: `r=2`, `d=2*r`, or for a sweep `r=1,2,5`, `n=3..8` or `r=1..2:0.25`.
#[derive(Clone, Debug)]
pub struct Define {
    name: String,
    values: Vec<Scalar>,
}

impl Define {
    pub fn new(name: &str, value: f64) -> Self {
        Self { name: name.into(), values: vec![Scalar::Number(value)] }
    }

    pub fn name(&self) -> &str {
        &self.name
    }
}

impl FromStr for Define {
    type Err = String;

    fn from_str(text: &str) -> std::result::Result<Self, String> {
        let (name, list) = text.split_once('=').ok_or("expected NAME=VALUE, as in r=2, r=1,2,5 or r=1..2:0.25")?;
        let list = list.trim();
        let list = list.strip_prefix('[').and_then(|list| list.strip_suffix(']')).unwrap_or(list);
        let mut depth = 0_isize;
        let ends_item = |c: char| {
            depth += isize::from(c == '(') - isize::from(c == ')');
            c == ',' && depth == 0
        };
        let items: Vec<Scalar> = list.split(ends_item).map(|item| Scalar::Text(item.into())).collect();
        Ok(Self { name: name.trim().into(), values: spread(&items)? })
    }
}

/// The values of a list, with its ranges counted out.
fn spread<'a>(items: impl IntoIterator<Item = &'a Scalar>) -> std::result::Result<Vec<Scalar>, String> {
    let mut values = Vec::new();
    for item in items {
        match item {
            Scalar::Text(text) if text.contains("..") => values.extend(range(text)?.map(Scalar::Number)),
            Scalar::Text(text) if text.contains(':') => return Err(RANGE_FORM.into()),
            _ => values.push(item.clone()),
        }
        if values.len() > MAX_VARIANTS {
            return Err(too_many());
        }
    }
    if values.is_empty() { Err("the list has no values".into()) } else { Ok(values) }
}

const RANGE_FORM: &str = "a range is FIRST..LAST or FIRST..LAST:STEP, of numbers, as in 3..8 or 1..2:0.25";

fn too_many() -> String {
    format!("the sweep is over the limit of {MAX_VARIANTS} sets of values")
}

fn range(text: &str) -> std::result::Result<impl Iterator<Item = f64>, String> {
    let (first, rest) = text.split_once("..").unwrap_or_default();
    let (last, step) = rest.split_once(':').unwrap_or((rest, "1"));
    let [Ok(first), Ok(last), Ok(step)] = [first, last, step].map(|text| expression::evaluate(text, &|_| None)) else {
        return Err(RANGE_FORM.into());
    };
    if step == 0.0 {
        return Err("the step of a range cannot be 0".into());
    }
    let step = step.copysign(last - first);
    let steps = ((last - first) / step + 1e-9).floor();
    if steps >= MAX_VARIANTS as f64 {
        return Err(too_many());
    }
    // 0.1..0.5:0.1 must give the very 0.3 that a user would type, and -0.3..0.3:0.1 must pass through 0.
    let decimals = (12.0 - libm::log10(first.abs().max(last.abs()).max(1e-100)).ceil()).max(0.0) as usize;
    let value = move |index: usize| first + step * index as f64;
    Ok((0..=steps as usize).map(move |index| format!("{:.decimals$}", value(index)).parse().unwrap_or(first) + 0.0))
}

/// A number as it is written into a name: without the digits that only rounding put there.
pub fn spelled(value: f64) -> String {
    (format!("{value:.14e}").parse().unwrap_or(value) + 0.0_f64).to_string()
}

/// The parameters that a scene declares.
#[derive(Debug, Default)]
pub struct Params {
    pub names: Vec<String>,
    numbers: FxHashMap<String, usize>,
    /// For each, its offset and its values.
    defaults: Vec<(usize, Vec<Scalar>)>,
}

/// For each parameter, the offset of its values, unless they come from outside, and those values.
type Choices<'a> = Vec<(Option<usize>, &'a [Scalar])>;

impl Params {
    pub fn new(table: &Named<Values>) -> Result<Self> {
        let mut params = Self::default();
        for (number, (name, values)) in table.0.iter().enumerate() {
            if number == MAX_PARAMS {
                return Err(values.fault(format!("the scene is over the limit of {MAX_PARAMS} parameters")));
            }
            if !expression::is_name(name) || CONSTANTS.iter().any(|constant| constant.0 == name) {
                let rule = "use letters, digits and `_`, start with a letter, and leave out pi, true and false";
                return Err(values.fault(format!("{} cannot name a parameter; {rule}", quoted(name))));
            }
            let spread = spread(values.items().into_iter().map(|item| item.1)).map_err(|cause| values.fault(cause))?;
            params.names.push(name.clone());
            params.numbers.insert(name.clone(), number);
            params.defaults.push((values.offset(), spread));
        }
        Ok(params)
    }

    pub fn number_of(&self, name: &str) -> Option<usize> {
        self.numbers.get(name).copied()
    }

    pub fn unknown(&self, name: &str) -> String {
        unknown("parameter", name, self.names.iter().map(String::as_str))
    }

    /// Why an expression failed, as a message.
    pub fn explain(&self, failure: Failure) -> String {
        match failure {
            Failure::Name(name) => self.unknown(name),
            Failure::Other(cause) => cause,
        }
    }

    /// Of two values from outside for one name, the later counts.
    fn choices<'a>(&'a self, defines: &'a [Define]) -> Result<Choices<'a>> {
        let mut choices: Choices = self.defaults.iter().map(|(offset, values)| (Some(*offset), &values[..])).collect();
        for Define { name, values } in defines {
            let number = self.number_of(name).ok_or_else(|| Fault::new(None, self.unknown(name)))?;
            choices[number] = (None, values);
        }
        Ok(choices)
    }

    /// The numbers of the parameters that have several values, and every set of values. The last changes fastest.
    pub fn sweep(&self, defines: &[Define]) -> Result<(Vec<usize>, Vec<Vec<f64>>)> {
        let choices = self.choices(defines)?;
        let swept: Vec<usize> = (0..choices.len()).filter(|&number| choices[number].1.len() > 1).collect();
        let grow = |count: usize, &number: &usize| {
            let (offset, values) = choices[number];
            Some(count * values.len()).filter(|&count| count <= MAX_VARIANTS).ok_or(Fault::new(offset, too_many()))
        };
        let variant = |mut index: usize| {
            let mut chosen = choices.clone();
            for (_, values) in chosen.iter_mut().rev() {
                (*values, index) = (&values[index % values.len()..], index / values.len());
            }
            self.resolve(&chosen)
        };
        let variants = (0..swept.iter().try_fold(1, grow)?).map(variant).collect::<Result<_>>()?;
        Ok((swept, variants))
    }

    /// The one set of values, where a sweep would have no meaning.
    pub fn single(&self, defines: &[Define]) -> Result<Vec<f64>> {
        let choices = self.choices(defines)?;
        match choices.iter().zip(&self.names).find(|((_, values), _)| values.len() > 1) {
            Some(((offset, _), name)) => Err(Fault::new(*offset, format!("`{name}` has several values; give it one"))),
            None => self.resolve(&choices),
        }
    }

    /// Works out the first value of each parameter, in whatever order they need.
    fn resolve(&self, choices: &Choices) -> Result<Vec<f64>> {
        let mut values: Vec<Option<f64>> = vec![None; choices.len()];
        for first in 0..choices.len() {
            let mut waiting = vec![first];
            while let Some(&number) = waiting.last() {
                let (offset, name) = (choices[number].0, &self.names[number]);
                let fault = |cause: String| match offset {
                    Some(offset) => Fault::new(offset, cause),
                    None => Fault::new(None, format!("the value given for `{name}`: {cause}")),
                };
                let value = match &choices[number].1[0] {
                    Scalar::Flag(flag) => Ok(f64::from(*flag)),
                    scalar => scalar.number(&|name| values[self.number_of(name)?]),
                };
                let needed = if let Err(Failure::Name(name)) = value { self.number_of(name) } else { None };
                match needed {
                    Some(needed) if waiting.contains(&needed) => {
                        let round = waiting.iter().skip_while(|&&other| other != needed).chain([&needed]);
                        let round: Vec<&str> = round.map(|&other| self.names[other].as_str()).collect();
                        return Err(fault(format!("`{name}` depends on itself: {}", round.join(" → "))));
                    }
                    Some(needed) => waiting.push(needed),
                    None => {
                        values[number] = Some(value.map_err(|failure| fault(self.explain(failure)))?);
                        waiting.pop();
                    }
                }
            }
        }
        Ok(values.into_iter().flatten().collect())
    }
}

impl Scalar {
    pub(super) fn number(&self, lookup: &dyn Fn(&str) -> Option<f64>) -> std::result::Result<f64, Failure<'_>> {
        match self {
            Self::Number(number) if number.is_finite() => Ok(*number),
            Self::Number(number) => Err(format!("{number} is not a finite number").into()),
            Self::Text(text) => expression::evaluate(text, lookup),
            Self::Flag(flag) => Err(format!("wrong type: boolean `{flag}`, expected a number or an expression").into()),
        }
    }
}
