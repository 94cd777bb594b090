//! What is wrong with a scene, where, and what was probably meant.

use std::fmt::Display;
use std::path::PathBuf;

use crate::formats::{line_at, quoted};

/// What is wrong with a scene: the line's number, the cause, and under them the line itself.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{cause}{excerpt}")]
pub struct SceneError {
    cause: String,
    excerpt: String,
    files: Vec<PathBuf>,
}

/// A cause, and where it lies in the text that is being read.
#[derive(Debug)]
pub struct Fault {
    pub offset: Option<usize>,
    error: SceneError,
}

pub type Result<T> = std::result::Result<T, Fault>;

impl SceneError {
    pub(super) fn new(cause: impl Display) -> Self {
        Self { cause: cause.to_string(), excerpt: String::new(), files: Vec::new() }
    }

    /// Of a scene that could not be opened, the files that it had named by then.
    pub fn files(&self) -> &[PathBuf] {
        &self.files
    }

    pub(super) fn naming(self, files: Vec<PathBuf>) -> Self {
        Self { files, ..self }
    }
}

impl Fault {
    pub fn new(offset: impl Into<Option<usize>>, cause: impl Display) -> Self {
        Self { offset: offset.into(), error: SceneError::new(cause) }
    }

    /// An error in the scene that is included at `offset`. The line that is shown stays that scene's.
    pub fn within(offset: usize, name: &str, inner: SceneError) -> Self {
        let cause = format!("{}: {}", quoted(name), inner.cause);
        Self { offset: Some(offset), error: SceneError { cause, ..inner } }
    }

    /// An error of the TOML parser or of serde, in the words of this format.
    pub fn of_toml(error: &toml::de::Error) -> Self {
        let message = error.message();
        let key = message.strip_prefix("unknown field `").and_then(|rest| rest.rsplit_once("`, expected "));
        let cause = match key {
            Some((key, known)) => unknown("key", key, known.split('`').skip(1).step_by(2)),
            None => REWORDINGS.iter().fold(message.to_owned(), |text, (theirs, ours)| text.replace(theirs, ours)),
        };
        Self::new(error.span().map(|span| span.start), cause.replace(char::is_control, " "))
    }

    /// Turns the offset into a line of `text`.
    pub fn locate(self, text: &str) -> SceneError {
        const SHOWN: usize = 100;
        let Some(offset) = self.offset.map(|offset| text.floor_char_boundary(offset)) else { return self.error };
        let (number, SceneError { cause, mut excerpt, files }) = (line_at(text.as_bytes(), offset), self.error);
        if excerpt.is_empty() {
            let start = text[..offset].rfind(['\n', '\r']).map_or(0, |end| end + 1);
            let start = text.floor_char_boundary(start.max(offset.saturating_sub(SHOWN)));
            let line = text[start..].chars().take_while(|c| !matches!(c, '\n' | '\r')).take(2 * SHOWN);
            // A space that is not the plain one is a mistake that would not show.
            let line = line.collect::<String>().replace(char::is_control, " ").replace('\u{a0}', "<no-break space>");
            excerpt = format!("\n{number:>6} | {line}");
        }
        SceneError { cause: format!("line {number}: {cause}"), excerpt, files }
    }
}

/// What other programs call things, and the words here.
const SYNONYMS: [(&str, &str); 9] = [
    ("position location offset move origin center centre at", "translate"),
    ("position location", "at"),
    ("position location", "eye"),
    ("center centre origin pivot", "about"),
    ("type kind primitive", "shape"),
    ("type", "kind"),
    ("children members group", "object"),
    ("include import", "file"),
    ("cube cuboid", "box"),
];

/// Words of the TOML parser and of serde, and what says more here.
const REWORDINGS: [(&str, &str); 5] = [
    ("invalid type:", "wrong type:"),
    ("sequence", "list"),
    (": map", ": table"),
    ("field `", "key `"),
    (
        "string values must be quoted, expected literal string",
        "a text or an expression needs plain quotes, as in \"2 * r\"",
    ),
];

/// The message for a name that is not among the `known` ones of its kind. It names the nearest, and where that is far,
/// lists the others.
pub fn unknown<'a>(kind: &str, name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    const LISTED: usize = 40;
    let (known, start): (Vec<&str>, _) = (known.into_iter().collect(), format!("unknown {kind} {}", quoted(name)));
    let name: String = name.to_lowercase().chars().take(64).collect();
    // One slip in three letters is a typing error. `radius` for `r` is not, but is as clear.
    let remoteness = |other: &str| {
        let other: String = other.to_lowercase().chars().take(64).collect();
        let slips = strsim::osa_distance(&name, &other);
        let is_slip = 3 * slips <= name.len().max(other.len()).max(3);
        let is_short_form = !name.is_empty() && (name.starts_with(&other) || other.starts_with(&name));
        (!is_slip, !is_short_form, slips)
    };
    let synonym =
        SYNONYMS.iter().find(|(theirs, ours)| theirs.split(' ').any(|word| word == name) && known.contains(ours));
    let Some(nearest) = synonym.map(|pair| &pair.1).or_else(|| known.iter().min_by_key(|other| remoteness(other)))
    else {
        return format!("{start}; the scene defines none");
    };
    if synonym.is_some() || !matches!(remoteness(nearest), (true, true, _)) || known.len() == 1 {
        return format!("{start}; did you mean {}?", quoted(nearest));
    }
    let listed: Vec<String> = known.iter().take(LISTED).map(|name| quoted(name).replace('`', "")).collect();
    let rest = if known.len() > LISTED { ", …" } else { "" };
    format!("{start}; the nearest is {}, of {}{rest}", quoted(nearest), listed.join(", "))
}
