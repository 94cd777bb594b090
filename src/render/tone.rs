//! From amounts of light to what a picture can hold.

use fearless_simd::f32x8;
use fearless_simd::prelude::*;

use super::engine::ToneMap;
use super::lanes::Triple;

/// The soft curve leaves colours below this as they are.
const KNEE: f32 = 0.76;
/// How fast it takes brighter ones towards white.
const BLEACHING: f32 = 0.15;

#[derive(Clone, Copy)]
pub struct Tone {
    pub gain: f32,
    pub curve: ToneMap,
}

impl Tone {
    /// The result may still need clipping.
    #[inline(always)]
    pub fn map<S: Simd>(&self, light: Triple<S>) -> Triple<S> {
        if self.curve == ToneMap::Clip && self.gain == 1.0 {
            return light;
        }
        let light = Triple(self.exposed(light.0), self.exposed(light.1), self.exposed(light.2));
        match self.curve {
            ToneMap::Clip => light,
            // The shoulder of Khronos's PBR Neutral.
            ToneMap::Soft => {
                let peak = light.0.max(light.1).max(light.2).max(KNEE);
                let lowered = 1.0 - (1.0 - KNEE) * (1.0 - KNEE) / (peak + (1.0 - 2.0 * KNEE));
                let bleached = 1.0 - 1.0 / ((peak - lowered) * BLEACHING + 1.0);
                (light * (lowered / peak)).towards(Triple::grey(lowered), bleached)
            }
            ToneMap::Filmic => Triple(filmic(light.0), filmic(light.1), filmic(light.2)),
        }
    }

    #[inline(always)]
    fn exposed<S: Simd>(&self, light: f32x8<S>) -> f32x8<S> {
        light.simd_gt(0.0).select(light * self.gain, f32x8::splat(light.simd, 0.0)).min(1e6)
    }
}

/// Narkowicz's fit to the ACES curve.
#[inline(always)]
fn filmic<S: Simd>(light: f32x8<S>) -> f32x8<S> {
    let x = light * 0.6;
    x * (x * 2.51 + 0.03) / (x * (x * 2.43 + 0.59) + 0.14)
}
