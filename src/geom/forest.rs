//! Disjoint sets.

/// Numbers that are joined into sets. A set is named by its least member.
#[derive(Default)]
pub struct Forest {
    parents: Vec<u32>,
}

impl Forest {
    /// Makes each of `0..count` a set of its own.
    pub fn reset(&mut self, count: usize) {
        self.parents.clear();
        self.parents.extend(0..count as u32);
    }

    #[inline]
    pub fn root(&mut self, mut member: usize) -> usize {
        while self.parents[member] as usize != member {
            self.parents[member] = self.parents[self.parents[member] as usize];
            member = self.parents[member] as usize;
        }
        member
    }

    #[inline]
    pub fn join(&mut self, a: usize, b: usize) {
        let (a, b) = (self.root(a), self.root(b));
        self.parents[a.max(b)] = a.min(b) as u32;
    }
}
