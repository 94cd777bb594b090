//! The tokens of ISO 10303-21: spaces, comments, keywords, numbers and strings.

/// The place of the next byte that is neither space nor comment.
#[inline]
pub(super) fn skip_space(text: &[u8], mut at: usize) -> usize {
    loop {
        match text.get(at) {
            Some(..=b' ') => at += 1,
            Some(b'/') if text.get(at + 1) == Some(&b'*') => at = after_comment(text, at),
            _ => return at,
        }
    }
}

/// The place after the comment that opens at `at`.
#[cold]
pub(super) fn after_comment(text: &[u8], at: usize) -> usize {
    memchr::memmem::find(&text[at + 2..], b"*/").map_or(text.len(), |end| at + end + 4)
}

/// The keyword at `at`, which may be empty.
#[inline]
pub(super) fn keyword(text: &[u8], at: usize) -> &[u8] {
    const IN_KEYWORD: [bool; 256] = {
        let (mut table, mut byte) = ([false; 256], 0);
        while byte < 128 {
            table[byte] = matches!(byte as u8, b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'-' | b'!');
            byte += 1;
        }
        table
    };
    let rest = text.get(at..).unwrap_or_default();
    &rest[..rest.iter().position(|&byte| !IN_KEYWORD[byte as usize]).unwrap_or(rest.len())]
}

/// The unsigned number at `at`, and the place after it.
#[inline]
pub(super) fn digits(text: &[u8], at: usize) -> Option<(u64, usize)> {
    let (mut value, mut end) = (0_u64, at);
    while let Some(digit @ b'0'..=b'9') = text.get(end) {
        (value, end) = (value.wrapping_mul(10).wrapping_add(u64::from(digit - b'0')), end + 1);
    }
    (1..20).contains(&(end - at)).then_some((value, end))
}

/// The place after the string that opens at `at`.
#[inline]
pub(super) fn after_string(text: &[u8], mut at: usize) -> usize {
    at += 1;
    loop {
        if text.get(at) != Some(&b'\'') {
            let Some(offset) = memchr::memchr(b'\'', text.get(at..).unwrap_or_default()) else { return text.len() };
            at += offset;
        }
        at += 1;
        if text.get(at) == Some(&b'\'') {
            at += 1;
        } else if matches!(text.get(skip_space(text, at)), Some(b',' | b')') | None) {
            // Some systems forget to double an apostrophe, so only one before a separator ends the string.
            return at;
        }
    }
}

/// The text of a string, given without its quotes.
pub(super) fn decode(raw: &[u8]) -> String {
    // The standard allows only ASCII. Systems that write more use UTF-8, or else a code page of their own.
    let source = String::from_utf8_lossy(raw).replace(['\r', '\n'], "").replace("''", "'");
    let (mut decoded, mut rest) = (String::new(), source.as_str());
    while let Some((plain, escape)) = rest.split_once('\\') {
        decoded.push_str(plain);
        rest = unescape(escape, &mut decoded).unwrap_or_else(|| {
            decoded.push('\\');
            escape
        });
    }
    decoded + rest
}

/// Decodes the escape that follows a backslash, and returns what follows it.
fn unescape<'a>(escape: &'a str, decoded: &mut String) -> Option<&'a str> {
    let codes = |hex: &str, width: usize| -> Option<Vec<u32>> {
        hex.as_bytes().chunks(width).map(|chunk| u32::from_str_radix(str::from_utf8(chunk).ok()?, 16).ok()).collect()
    };
    let (kind, rest) = escape.split_once('\\')?;
    let (codes, rest) = match kind {
        "" => (vec![u32::from(b'\\')], rest),
        "S" => (vec![u32::from(*rest.as_bytes().first()?) + 128], rest.get(1..)?),
        "X" => (codes(rest.get(..2)?, 2)?, rest.get(2..)?),
        "X2" | "X4" => {
            let (hex, rest) = rest.split_once("\\X0\\")?;
            if kind == "X2" {
                let units: Vec<u16> = codes(hex, 4)?.into_iter().map(|code| code as u16).collect();
                decoded.push_str(&String::from_utf16_lossy(&units));
                return Some(rest);
            }
            (codes(hex, 8)?, rest)
        }
        "PA" => (Vec::new(), rest),
        _ => return None,
    };
    decoded.extend(codes.into_iter().filter_map(char::from_u32));
    Some(rest)
}

/// The text in upper case outside its strings, and without line breaks, which may fall in the middle of a token.
pub(super) fn normalised(text: &[u8]) -> Vec<u8> {
    let mut plain: Vec<u8> = text.iter().copied().filter(|byte| !matches!(byte, b'\r' | b'\n')).collect();
    let mut at = 0;
    while at < plain.len() {
        at = match plain[at] {
            b'\'' => after_string(&plain, at),
            b'/' => skip_space(&plain, at).max(at + 1),
            _ => {
                plain[at].make_ascii_uppercase();
                at + 1
            }
        };
    }
    plain
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_are_decoded() {
        assert_eq!(decode(br"it''s \X2\00E4D83DDE00\X0\ \X\E9 \S\D a\\b \X4\0001F600\X0\"), "it's ä😀 é Ä a\\b 😀");
        assert_eq!(decode(br"C:\parts\new"), r"C:\parts\new");
        assert_eq!(decode(b"two\r\n lines"), "two lines");
    }

    #[test]
    fn strings_end_at_their_last_quote() {
        for string in ["''", "'a;b'", "'it''s'", "'O'Brien'", "''''", "'a'',b'"] {
            assert_eq!(after_string(format!("{string} ,'x')").as_bytes(), 0), string.len(), "{string}");
        }
    }
}
