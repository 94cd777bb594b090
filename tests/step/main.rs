//! The STEP reader and the mesher behind it, on small files that the tests write themselves.

mod bad_input;
mod check;
mod curves;
mod properties;
mod revolved;
mod sloppy;
mod solids;
mod structure;
mod surfaces;
mod syntax;
mod topology;
mod writer;
