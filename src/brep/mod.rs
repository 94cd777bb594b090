//! Solids and sheets as faces, edges and vertices.

/// One body.
#[derive(Clone, Debug, Default)]
pub struct Brep {}
