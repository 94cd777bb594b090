//! Picking instances by name.

use globset::{GlobBuilder, GlobMatcher};

use super::Model;

/// A pattern for names, with `*`, `?`, `[a-z]` and `{a,b}`, in any letter case.
#[derive(Clone, Debug)]
pub struct NamePattern(GlobMatcher);

impl std::str::FromStr for NamePattern {
    type Err = globset::Error;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Ok(Self(GlobBuilder::new(text).case_insensitive(true).backslash_escape(true).build()?.compile_matcher()))
    }
}

impl NamePattern {
    /// A name always matches itself, though it may hold brackets.
    pub fn matches(&self, name: &str) -> bool {
        self.0.glob().glob() == name || self.0.is_match(name)
    }
}

/// Why a selection is refused.
#[derive(Debug, thiserror::Error)]
pub enum SelectError {
    #[error("no part or assembly is named `{0}`; `facetry info` lists the names")]
    NoMatch(String),
    #[error("every part is hidden")]
    NothingLeft,
}

impl Model {
    /// Keeps the instances that match one of `only`, if any is given, and none of `hide`. An instance matches by its
    /// part's name or that of any node above it.
    pub fn select(&mut self, only: &[NamePattern], hide: &[NamePattern]) -> Result<(), SelectError> {
        if only.is_empty() && hide.is_empty() {
            return Ok(());
        }
        let (wanted, hidden) = (self.matching(only), self.matching(hide));
        if !only.is_empty() && !wanted.contains(&true) {
            let patterns: Vec<&str> = only.iter().map(|pattern| pattern.0.glob().glob()).collect();
            return Err(SelectError::NoMatch(patterns.join("` or `")));
        }
        let mut kept = wanted.into_iter().zip(hidden).map(|(wanted, hidden)| (wanted || only.is_empty()) && !hidden);
        self.instances.retain(|_| kept.next() == Some(true));
        if self.instances.is_empty() { Err(SelectError::NothingLeft) } else { Ok(()) }
    }

    /// For each instance, whether any of the patterns matches it.
    fn matching(&self, patterns: &[NamePattern]) -> Vec<bool> {
        let matches = |name: &str| patterns.iter().any(|pattern| pattern.matches(name));
        let parts: Vec<bool> = self.parts.iter().map(|part| matches(&part.name)).collect();
        let mut nodes: Vec<bool> = Vec::with_capacity(self.nodes.len());
        for node in &self.nodes {
            nodes.push(node.parent.is_some_and(|parent| nodes[parent]) || matches(&node.name));
        }
        self.instances.iter().map(|instance| parts[instance.part] || nodes[instance.node]).collect()
    }
}
