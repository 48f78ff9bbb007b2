//! The Scan route's display options.

use super::scene::ScanScene;
use leptos::prelude::*;
use surflet::geometry::Class;
use surflet::measure::Face;
use surflet::util::palette::{self, Palette, Rgb};

#[derive(Clone, Copy, Default, PartialEq)]
pub enum ViewMode {
    #[default]
    Classes,
    Faces,
    Predictions,
    Deviation,
    Surfaces,
    FileColors,
}

#[derive(Clone, Copy, Default)]
pub struct DisplayOptions {
    pub mode: RwSignal<ViewMode>,
    pub palette: RwSignal<Palette>,
    /// If set, only this class is shown.
    pub isolated_class: RwSignal<Option<Class>>,
    pub is_unlit: RwSignal<bool>,
    /// The base-2 logarithm of the factor applied to the point size.
    pub log2_point_scale: RwSignal<f64>,
    /// While the crop box is shown: its two corners, as fractions of the scan's bounding box.
    pub crop_box: RwSignal<Option<[[f64; 3]; 2]>>,
}

impl DisplayOptions {
    pub fn reset_for_scene(self, scene: &ScanScene) {
        self.isolated_class.set(None);
        self.crop_box.set(None);
        if self.mode.get_untracked() == ViewMode::FileColors && scene.file_colors.is_empty() {
            self.mode.set(ViewMode::Classes);
        }
    }

    pub fn toggle_isolated(self, class: Class) {
        self.isolated_class.update(|isolated_class| {
            *isolated_class = (*isolated_class != Some(class)).then_some(class)
        });
    }

    pub fn get_face_color(self, face: &Face) -> Rgb {
        if self.mode.get() == ViewMode::Faces {
            palette::get_face_color(face.id as usize)
        } else {
            self.palette.get().get_class_color(Some(face.shape.get_primitive_type()))
        }
    }
}
