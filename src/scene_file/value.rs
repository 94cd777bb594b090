//! The kinds of value that the tables of a scene are made of. Each reads itself and describes itself in the schema.

use std::borrow::Cow;
use std::fmt::{self, Display};
use std::marker::PhantomData;
use std::ops::Deref;

use clap::ValueEnum;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{self, Deserializer, IntoDeserializer, MapAccess, SeqAccess, Unexpected, Visitor};
use toml::Spanned;

use super::fault::{Fault, unknown};

/// Implements [`JsonSchema`] for a type that is described where it is used.
macro_rules! inline_schema {
    ([$($generics:tt)*] $name:ty, |$generator:pat_param| $schema:expr) => {
        impl<$($generics)*> JsonSchema for $name {
            fn inline_schema() -> bool {
                true
            }

            fn schema_name() -> Cow<'static, str> {
                std::any::type_name::<Self>().into()
            }

            fn json_schema($generator: &mut SchemaGenerator) -> Schema {
                $schema
            }
        }
    };
}

/// A value with its place in the text. It is boxed, so that the keys that a table leaves out cost little.
#[derive(Debug)]
pub struct At<T> {
    boxed: Box<(usize, T)>,
}

impl<T> At<T> {
    fn new(offset: usize, value: T) -> Self {
        Self { boxed: Box::new((offset, value)) }
    }

    pub fn offset(&self) -> usize {
        self.boxed.0
    }

    pub fn fault(&self, cause: impl Display) -> Fault {
        Fault::new(self.offset(), cause)
    }
}

impl<T> Deref for At<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.boxed.1
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for At<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Spanned::deserialize(deserializer).map(|value| Self::new(value.span().start, value.into_inner()))
    }
}

inline_schema!([T: JsonSchema] At<T>, |generator| generator.subschema_for::<T>());

/// A value that is neither a list nor a table. Where a number belongs, a text is an expression.
#[derive(Clone, Debug)]
pub enum Scalar {
    Number(f64),
    Text(Box<str>),
    Flag(bool),
}

impl Scalar {
    pub fn as_text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }
}

pub type Number = At<Scalar>;
pub type Vector = At<Vec<Number>>;

impl<'de> Deserialize<'de> for Scalar {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Reader;

        impl Visitor<'_> for Reader {
            type Value = Scalar;

            fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
                out.write_str("a number or a string")
            }

            fn visit_bool<E>(self, flag: bool) -> Result<Scalar, E> {
                Ok(Scalar::Flag(flag))
            }

            fn visit_i64<E>(self, number: i64) -> Result<Scalar, E> {
                Ok(Scalar::Number(number as f64))
            }

            fn visit_f64<E>(self, number: f64) -> Result<Scalar, E> {
                Ok(Scalar::Number(number))
            }

            fn visit_str<E>(self, text: &str) -> Result<Scalar, E> {
                Ok(Scalar::Text(text.into()))
            }
        }

        deserializer.deserialize_any(Reader)
    }
}

inline_schema!([] Scalar, |_| json_schema!({ "type": ["number", "string", "boolean"] }));

/// A value that may be written in several forms. [`Never`] stands for a form that it does not take.
#[derive(Debug)]
pub enum Form<One, List, Table> {
    One(One),
    List(List),
    Table(Table),
}

#[derive(Debug, Deserialize, JsonSchema)]
pub enum Never {}

/// Of the types that forms have, only [`Never`] has no size.
const fn is_taken<T>() -> bool {
    size_of::<T>() > 0
}

struct FormReader<One, List, Table>(PhantomData<(One, List, Table)>);

impl<One, List, Table> FormReader<One, List, Table> {
    fn read<'de, T: Deserialize<'de>, D: Deserializer<'de>>(&self, found: Unexpected, value: D) -> Result<T, D::Error>
    where
        Self: Visitor<'de>,
    {
        if is_taken::<T>() { T::deserialize(value) } else { Err(de::Error::invalid_type(found, self)) }
    }
}

impl<'de, One: Deserialize<'de>, List: Deserialize<'de>, Table: Deserialize<'de>> Visitor<'de>
    for FormReader<One, List, Table>
{
    type Value = Form<One, List, Table>;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let forms =
            [(is_taken::<One>(), "one value"), (is_taken::<List>(), "a list"), (is_taken::<Table>(), "a table")];
        out.write_str(&forms.iter().filter(|form| form.0).map(|form| form.1).collect::<Vec<_>>().join(" or "))
    }

    fn visit_bool<E: de::Error>(self, flag: bool) -> Result<Self::Value, E> {
        self.read(Unexpected::Bool(flag), flag.into_deserializer()).map(Form::One)
    }

    fn visit_i64<E: de::Error>(self, number: i64) -> Result<Self::Value, E> {
        self.read(Unexpected::Signed(number), number.into_deserializer()).map(Form::One)
    }

    fn visit_f64<E: de::Error>(self, number: f64) -> Result<Self::Value, E> {
        self.read(Unexpected::Float(number), number.into_deserializer()).map(Form::One)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Self::Value, E> {
        self.read(Unexpected::Str(text), text.into_deserializer()).map(Form::One)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Self::Value, A::Error> {
        self.read(Unexpected::Seq, SeqAccessDeserializer::new(items)).map(Form::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, entries: A) -> Result<Self::Value, A::Error> {
        self.read(Unexpected::Map, MapAccessDeserializer::new(entries)).map(Form::Table)
    }
}

impl<'de, One: Deserialize<'de>, List: Deserialize<'de>, Table: Deserialize<'de>> Deserialize<'de>
    for Form<One, List, Table>
{
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(FormReader(PhantomData))
    }
}

fn form_schema<T: JsonSchema>(generator: &mut SchemaGenerator) -> Option<Schema> {
    is_taken::<T>().then(|| generator.subschema_for::<T>())
}

inline_schema!([One: JsonSchema, List: JsonSchema, Table: JsonSchema] Form<One, List, Table>, |generator| {
    let forms = [form_schema::<One>(generator), form_schema::<List>(generator), form_schema::<Table>(generator)];
    json_schema!({ "anyOf": forms.into_iter().flatten().collect::<Vec<_>>() })
});

/// One value, or a list of them.
pub type Values = At<Form<Scalar, Vec<Number>, Never>>;

impl Values {
    /// Each value with its offset.
    pub fn items(&self) -> Vec<(usize, &Scalar)> {
        match &**self {
            Form::One(value) => vec![(self.offset(), value)],
            Form::List(values) => values.iter().map(|value| (value.offset(), &**value)).collect(),
            Form::Table(never) => match *never {},
        }
    }
}

/// One table, or a list of them.
pub type Tables<T> = At<Form<Never, Vec<At<T>>, T>>;

impl<T> Tables<T> {
    /// Each table with its offset.
    pub fn tables(&self) -> impl Iterator<Item = (usize, &T)> {
        let (one, many) = match &**self {
            Form::Table(table) => (Some((self.offset(), table)), &[][..]),
            Form::List(tables) => (None, &tables[..]),
            Form::One(never) => match *never {},
        };
        one.into_iter().chain(many.iter().map(|table| (table.offset(), &**table)))
    }

    /// Takes so many tables off the start of a list.
    pub fn take_first(&mut self, count: usize) -> Option<Self> {
        let (offset, Form::List(tables)) = &mut *self.boxed else { return None };
        Some(Self::new(*offset, Form::List(tables.drain(..count).collect())))
    }
}

/// A table whose keys the user chooses, in the order of the file.
#[derive(Debug)]
pub struct Named<T>(pub Vec<(String, T)>);

impl<T> Default for Named<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> Named<T> {
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|(name, _)| name.as_str())
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Named<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Reader<T>(PhantomData<T>);

        impl<'de, T: Deserialize<'de>> Visitor<'de> for Reader<T> {
            type Value = Named<T>;

            fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
                out.write_str("a table")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Named<T>, A::Error> {
                std::iter::from_fn(|| entries.next_entry().transpose()).collect::<Result<_, _>>().map(Named)
            }
        }

        deserializer.deserialize_map(Reader(PhantomData))
    }
}

inline_schema!([T: JsonSchema] Named<T>, |generator| {
    json_schema!({ "type": "object", "additionalProperties": generator.subschema_for::<T>() })
});

/// One of a few words, in any letter case.
#[derive(Clone, Copy, Debug)]
pub struct Word<T>(pub T);

pub fn word(value: &impl ValueEnum) -> String {
    value.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
}

pub fn words<T: ValueEnum>() -> Vec<String> {
    T::value_variants().iter().map(word).collect()
}

impl<'de, T: ValueEnum> Deserialize<'de> for Word<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        let refusal = |_| de::Error::custom(unknown("value", &text, words::<T>().iter().map(String::as_str)));
        T::from_str(text.trim(), true).map(Self).map_err(refusal)
    }
}

inline_schema!([T: ValueEnum] Word<T>, |_| json_schema!({ "enum": words::<T>() }));

/// Takes out of a schema the nulls that stand for keys that are left out.
pub fn remove_nulls(schema: &mut serde_json::Value) {
    use serde_json::Value;
    match schema {
        Value::Array(items) => {
            items.retain(|item| !item.is_null() && *item != "null" && item["type"] != "null");
            items.iter_mut().for_each(remove_nulls);
        }
        Value::Object(entries) => entries.values_mut().for_each(remove_nulls),
        _ => {}
    }
}
