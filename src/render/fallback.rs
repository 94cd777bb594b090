//! Options from two places, of which one wins.

use std::path::Path;

use super::{Edges, Engine, Options, Style};
use crate::scene::{Fallback, Pattern, fall_back};

impl Options {
    /// These options, with those of `other` where these are not given.
    pub fn or(self, other: &Self) -> Self {
        let mut other = other.clone();
        // Either says where to look from, so it replaces both.
        if self.eye.is_some() || !self.view.is_empty() {
            (other.eye, other.view) = (None, Vec::new());
        }
        if self.ground || self.no_ground {
            (other.ground, other.no_ground) = (false, false);
        }
        // What the other says of another kind of picture must not get this one refused.
        if self.style() != Style::Shaded {
            (other.engine, other.patches) = (None, None);
            other.edges.take_if(|edges| *edges == Edges::None);
        }
        if self.engine.is_some_and(|engine| engine != other.engine()) {
            other.patches = None;
            other.style.take_if(|_| self.engine() != Engine::Raster);
        }
        fall_back!(self, other: size, background, gamma, turntable, stereo, axes, dimensions, scale, view, first_angle,
            projection, fov, zoom, eye, target, near, far, style, edges, hidden, line_color, line_width, explode,
            inspect, shading, material, color, ambient, specular, shininess, opacity, texture, normal_map, environment,
            reflectivity, light, shadows, ground, ambient_occlusion, depth_cue, exposure, tone_map, engine, samples,
            depth, patches, seed, no_denoise, no_ground)
    }

    /// Takes the names of images from a folder, unless they mean built-in textures.
    pub(crate) fn find_images_in(&mut self, folder: &Path) {
        for path in [&mut self.texture, &mut self.normal_map, &mut self.environment].into_iter().flatten() {
            if folder.join(&path).is_file() || path.to_string_lossy().parse::<Pattern>().is_err() {
                *path = folder.join(&path);
            }
        }
    }
}
