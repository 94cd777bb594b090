//! What a scene says of how its objects are meshed.

use super::fault::{Fault, Result};
use super::scope::Scope;
use super::value::{Number, Values, Word};
use crate::scene::{MeshOptions, NormalMode, UvMode};

/// The keys that `[mesh]` and an object have in common.
pub struct Keys<'a> {
    /// `tolerance`, `angle` and `crease`.
    pub numbers: [&'a Option<Number>; 3],
    /// `uv-origin`, `uv-repeat` and `uv-scale`.
    pub pairs: [&'a Option<Values>; 3],
    pub normals: Option<Word<NormalMode>>,
    pub uv: Option<Word<UvMode>>,
}

/// The [`Keys`] of a table that has them.
macro_rules! meshing_keys {
    ($table:expr) => {
        $crate::scene_file::meshing::Keys {
            numbers: [&$table.tolerance, &$table.angle, &$table.crease],
            pairs: [&$table.uv_origin, &$table.uv_repeat, &$table.uv_scale],
            normals: $table.normals,
            uv: $table.uv,
        }
    };
}

pub(super) use meshing_keys;

impl Scope<'_> {
    pub fn meshing(&self, keys: Keys) -> Result<MeshOptions> {
        let normals = keys.normals.iter().map(|mode| mode.0).collect();
        let mut options = MeshOptions { normals, uv: keys.uv.map(|mode| mode.0), ..MeshOptions::default() };
        let check = |options: &MeshOptions, offset: usize| {
            options.check().map_err(|error| Fault::new(offset, error.to_string().trim_start_matches('-')))
        };
        for (index, number) in keys.numbers.into_iter().enumerate() {
            let Some(number) = number else { continue };
            *[&mut options.tolerance, &mut options.angle, &mut options.crease][index] = Some(self.number(number)?);
            check(&options, number.offset())?;
        }
        for (index, pair) in keys.pairs.into_iter().enumerate() {
            let Some(pair) = pair else { continue };
            *[&mut options.uv_origin, &mut options.uv_repeat, &mut options.uv_scale][index] = Some(self.each(pair)?);
            check(&options, pair.offset())?;
        }
        Ok(options)
    }
}

/// Is equal for options that a scene made equal.
pub type Fingerprint = ([Option<u64>; 3], [Option<[u64; 2]>; 3], [Option<u8>; 2]);

pub fn fingerprint(options: &MeshOptions) -> Fingerprint {
    (
        [options.tolerance, options.angle, options.crease].map(|number| number.map(f64::to_bits)),
        [options.uv_origin, options.uv_repeat, options.uv_scale].map(|pair| pair.map(|pair| pair.map(f64::to_bits))),
        [options.normals.first().map(|&mode| mode as u8), options.uv.map(|mode| mode as u8)],
    )
}
