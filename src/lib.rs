//! Exact CAD geometry to closed meshes and pictures.
//!
//! Data flows one way: [`formats`] reads a [`scene::Model`], [`tessellate`] turns its parts into meshes, and the
//! resulting [`scene::Scene`] is drawn, written or measured.

pub mod brep;
pub mod cli;
pub mod formats;
pub mod geom;
pub mod mesh;
mod parallel;
pub mod scene;
pub mod tessellate;
