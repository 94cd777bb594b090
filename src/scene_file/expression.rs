//! Arithmetic: `2 * r + 1`, `r * cos(360 / n)`, `if(n > 4, 8, 6)`. It is worked out as it is read, by precedence
//! climbing. Angles are degrees.

use super::fault::unknown;
use crate::formats::quoted;
use crate::geom::sin_cos_degrees;

/// How deep brackets, signs and powers may nest.
const MAX_DEPTH: usize = 100;
/// In bytes.
const MAX_LENGTH: usize = 10_000;

/// No parameter may have such a name, so one more would break scenes that users have.
pub const CONSTANTS: [(&str, f64); 3] = [("pi", std::f64::consts::PI), ("true", 1.0), ("false", 0.0)];

type Unary = fn(f64) -> f64;
type Binary = fn(f64, f64) -> f64;

const POWER: u8 = 7;
/// Each with how tightly it binds. One that starts another stands after it.
const OPERATORS: [(&str, u8, Binary); 15] = [
    ("||", 1, |a, b| f64::from(a != 0.0 || b != 0.0)),
    ("&&", 2, |a, b| f64::from(a != 0.0 && b != 0.0)),
    ("==", 3, |a, b| f64::from(a == b)),
    ("!=", 3, |a, b| f64::from(a != b)),
    ("<=", 3, |a, b| f64::from(a <= b)),
    (">=", 3, |a, b| f64::from(a >= b)),
    ("<", 3, |a, b| f64::from(a < b)),
    (">", 3, |a, b| f64::from(a > b)),
    ("+", 4, |a, b| a + b),
    ("-", 4, |a, b| a - b),
    ("**", POWER, libm::pow),
    ("^", POWER, libm::pow),
    ("*", 5, |a, b| a * b),
    ("/", 5, |a, b| a / b),
    ("%", 5, |a, b| a - b * (a / b).floor()),
];

type Function = fn(&[f64]) -> f64;

/// Each with the number of its arguments, or 0 for any number.
const FUNCTIONS: [(&str, usize, Function); 20] = [
    ("sin", 1, |x| sin_cos_degrees(x[0]).0),
    ("cos", 1, |x| sin_cos_degrees(x[0]).1),
    ("tan", 1, |x| sin_cos_degrees(x[0]).0 / sin_cos_degrees(x[0]).1),
    ("asin", 1, |x| libm::asin(x[0]).to_degrees()),
    ("acos", 1, |x| libm::acos(x[0]).to_degrees()),
    ("atan", 1, |x| libm::atan(x[0]).to_degrees()),
    ("atan2", 2, |x| libm::atan2(x[0], x[1]).to_degrees()),
    ("sqrt", 1, |x| x[0].sqrt()),
    ("pow", 2, |x| libm::pow(x[0], x[1])),
    ("hypot", 2, |x| libm::hypot(x[0], x[1])),
    ("exp", 1, |x| libm::exp(x[0])),
    ("ln", 1, |x| libm::log(x[0])),
    ("log10", 1, |x| libm::log10(x[0])),
    ("abs", 1, |x| x[0].abs()),
    ("floor", 1, |x| x[0].floor()),
    ("ceil", 1, |x| x[0].ceil()),
    ("round", 1, |x| x[0].round()),
    ("min", 0, |x| x.iter().copied().fold(f64::INFINITY, f64::min)),
    ("max", 0, |x| x.iter().copied().fold(f64::NEG_INFINITY, f64::max)),
    ("if", 3, |x| if x[0] != 0.0 { x[1] } else { x[2] }),
];

/// Why an expression has no value.
#[derive(Debug)]
pub enum Failure<'a> {
    /// A name that has no value, or none yet.
    Name(&'a str),
    Other(String),
}

impl From<String> for Failure<'_> {
    fn from(cause: String) -> Self {
        Self::Other(cause)
    }
}

/// The finite value of an expression.
pub fn evaluate<'a>(text: &'a str, lookup: &dyn Fn(&str) -> Option<f64>) -> Result<f64, Failure<'a>> {
    if text.len() > MAX_LENGTH {
        return Err(format!("the expression is over the limit of {MAX_LENGTH} bytes").into());
    }
    let mut parser = Parser { text, rest: text, lookup, depth: 0 };
    let value = parser.expression(0, true)?;
    if parser.rest.trim().is_empty() { Ok(value) } else { Err(parser.expected("an operator")) }
}

/// Whether a text can name a parameter.
pub fn is_name(text: &str) -> bool {
    !text.is_empty() && name_length(text) == text.len()
}

fn name_length(text: &str) -> usize {
    let ends = |&(at, c): &(usize, char)| !(c.is_alphabetic() || c == '_' || at > 0 && c.is_ascii_digit());
    text.char_indices().find(ends).map_or(text.len(), |(at, _)| at)
}

/// In its methods, `counts` is false within a branch that is not taken, where a division by zero does no harm.
struct Parser<'a, 'b> {
    text: &'a str,
    rest: &'a str,
    lookup: &'b dyn Fn(&str) -> Option<f64>,
    depth: usize,
}

impl<'a> Parser<'a, '_> {
    fn take(&mut self, token: &str) -> bool {
        self.rest = self.rest.trim_start();
        self.rest.strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn expected(&self, what: &str) -> Failure<'a> {
        let rest = self.rest.trim();
        let place = if rest.is_empty() { "its end".into() } else { quoted(rest) };
        format!("cannot read {} as a number or an expression: expected {what} at {place}", quoted(self.text)).into()
    }

    /// Reads on while the operators bind at least so tightly.
    fn expression(&mut self, tightness: u8, counts: bool) -> Result<f64, Failure<'a>> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return Err(format!("the expression nests deeper than the limit of {MAX_DEPTH}").into());
        }
        let mut left = self.operand(counts)?;
        while let Some(&(sign, binds, apply)) =
            OPERATORS.iter().find(|(sign, ..)| self.rest.trim_start().starts_with(sign))
            && binds >= tightness
        {
            self.take(sign);
            let is_decided = sign == "||" && left != 0.0 || sign == "&&" && left == 0.0;
            let right = self.expression(if binds == POWER { binds } else { binds + 1 }, counts && !is_decided)?;
            if counts && right == 0.0 && matches!(sign, "/" | "%") {
                return Err(format!("division by zero in {}", quoted(self.text)).into());
            }
            left = self.finite(apply(left, right), counts, || format!("{left:?} {sign} {right:?}"))?;
        }
        self.depth -= 1;
        Ok(left)
    }

    fn operand(&mut self, counts: bool) -> Result<f64, Failure<'a>> {
        let signs: [(&str, Unary); 4] = [("-", |x| -x), ("−", |x| -x), ("+", |x| x), ("!", |x| f64::from(x == 0.0))];
        if let Some((_, apply)) = signs.iter().find(|(sign, _)| self.take(sign)) {
            return self.expression(POWER, counts).map(apply);
        }
        if self.take("(") {
            let value = self.expression(0, counts)?;
            return if self.take(")") { Ok(value) } else { Err(self.expected("`)`")) };
        }
        let (name, rest) = self.rest.split_at(name_length(self.rest));
        if name.is_empty() {
            let (value, length) =
                fast_float2::parse_partial(self.rest).map_err(|_| self.expected("a number, a name or `(`"))?;
            let digits;
            (digits, self.rest) = self.rest.split_at(length);
            return self.finite(value, true, || digits.into());
        }
        self.rest = rest;
        if self.take("(") {
            return self.call(name, counts);
        }
        let constant = || CONSTANTS.iter().find(|constant| constant.0 == name).map(|constant| constant.1);
        (self.lookup)(name).or_else(constant).ok_or(Failure::Name(name))
    }

    fn call(&mut self, name: &str, counts: bool) -> Result<f64, Failure<'a>> {
        let function = FUNCTIONS.iter().find(|function| function.0 == name);
        let &(_, arity, apply) = function.ok_or_else(|| unknown("function", name, FUNCTIONS.map(|known| known.0)))?;
        let mut arguments: Vec<f64> = Vec::new();
        while arguments.is_empty() || self.take(",") {
            let is_passed_over =
                name == "if" && arguments.first().is_some_and(|&test| (test != 0.0) == (arguments.len() == 2));
            arguments.push(self.expression(0, counts && !is_passed_over)?);
        }
        if !self.take(")") {
            return Err(self.expected("`,` or `)`"));
        }
        if arity != 0 && arity != arguments.len() {
            let wanted = ["one argument", "two arguments", "three arguments"][arity - 1];
            return Err(format!("`{name}` takes {wanted}, not {}", arguments.len()).into());
        }
        let spelled =
            || format!("{name}({})", arguments.iter().map(|x| format!("{x:?}")).collect::<Vec<_>>().join(", "));
        self.finite(apply(&arguments), counts, spelled)
    }

    fn finite(&self, value: f64, counts: bool, step: impl Fn() -> String) -> Result<f64, Failure<'a>> {
        if counts && !value.is_finite() {
            return Err(format!("{} is not a finite number, in {}", step(), quoted(self.text)).into());
        }
        // The sign of a zero is not the same everywhere after `min` and `max`, and means nothing to a user.
        Ok(value + 0.0)
    }
}
