//! Options that a file gives, read by the parser of the command line.

use clap::error::{ContextKind, ErrorKind};
use clap::{Command, FromArgMatches};

/// Parses arguments of the form `--key=value`. An error has the key at fault, if any, and a message in a file's terms.
pub fn parse<T: FromArgMatches>(
    command: &mut Command,
    arguments: impl IntoIterator<Item = impl Into<std::ffi::OsString> + Clone>,
) -> Result<T, (String, String)> {
    command.try_get_matches_from_mut(arguments).and_then(|matches| T::from_arg_matches(&matches)).map_err(|error| {
        let key_of =
            |kind| Some(error.get(kind)?.to_string().trim_start_matches('-').split([' ', '=']).next()?.to_owned());
        let key = key_of(ContextKind::InvalidArg).unwrap_or_default();
        let cause = if error.kind() == ErrorKind::UnknownArgument {
            let advice = key_of(ContextKind::SuggestedArg).map(|near| format!("; did you mean `{near}`?"));
            format!("unknown key `{key}`{}", advice.unwrap_or_default())
        } else {
            let message = error.to_string();
            let first = message.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default();
            let advice = error.get(ContextKind::SuggestedValue).map(|near| format!("; did you mean `{near}`?"));
            first.trim_end().replace("'--", "'") + &advice.unwrap_or_default()
        };
        (key, cause)
    })
}
