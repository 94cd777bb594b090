//! Names that must be told apart, or be fit for a file.

use rustc_hash::FxHashMap;

/// Hands out names of which no two are alike, even to a file system that ignores letter case.
#[derive(Default)]
pub struct UniqueNames {
    /// For each name in lower case, the last number that was tried after it.
    taken: FxHashMap<String, usize>,
}

impl UniqueNames {
    /// The name itself the first time, and then `name-2` and so on.
    pub fn take(&mut self, name: &str) -> String {
        let mut unique = name.to_owned();
        while self.taken.contains_key(&unique.to_lowercase()) {
            let number = self.taken.entry(name.to_lowercase()).or_insert(1);
            *number += 1;
            unique = format!("{name}-{number}");
        }
        self.taken.insert(unique.to_lowercase(), 1);
        unique
    }
}

/// A name as one component of a path on any system, which leads into no other folder.
pub fn file_name(name: &str) -> String {
    let safe = name.replace(|c: char| c.is_control() || "/\\:*?\"<>|".contains(c), "_");
    let safe = safe[..safe.floor_char_boundary(200)].trim_matches([' ', '.']);
    if safe.is_empty() { "part" } else { safe }.to_owned()
}
