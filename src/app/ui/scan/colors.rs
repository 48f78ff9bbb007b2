//! The colors of the preview points in each view mode.

use super::crop::get_view_bounds;
use super::display::ViewMode;
use super::scene::ScanScene;
use super::state::{PENDING_CLASS_CODE, ScanState};
use crate::view::{Rgba, to_opaque_rgba};
use leptos::prelude::*;
use surflet::geometry::{Class, PrimitiveType, to_f64};
use surflet::util::palette::{self, Rgb};

/// The color of points that have no result yet.
pub const NEUTRAL_COLOR: Rgb = [0xB4, 0xB9, 0xC0];
const DIM_COLOR: Rgb = [0x24, 0x28, 0x2E];
/// The weight of `DIM_COLOR` in the color of a dimmed point.
const DIM_WEIGHT: f32 = 0.62;

/// Returns `color` as it is drawn: transparent if `is_hidden`, and darkened if `is_dimmed`.
pub fn apply_visibility(color: Rgb, is_hidden: bool, is_dimmed: bool) -> Rgba {
    if is_hidden {
        [0; 4]
    } else {
        to_opaque_rgba(if is_dimmed {
            palette::blend_colors(color, DIM_COLOR, DIM_WEIGHT)
        } else {
            color
        })
    }
}

/// Returns the color of every preview point.
pub fn compute_point_colors(scan: ScanState, scene: &ScanScene) -> Vec<Rgba> {
    let (display, mode) = (scan.display, scan.display.mode.get());
    let (palette, isolated_class) = (display.palette.get(), display.isolated_class.get());
    let is_hidden = |class: Class| isolated_class.is_some_and(|shown_class| shown_class != class);
    let color_by_code: Vec<Rgb> = (0..=u8::MAX)
        .map(|code| {
            if code == PENDING_CLASS_CODE {
                NEUTRAL_COLOR
            } else {
                palette.get_class_color(PrimitiveType::from_code(code))
            }
        })
        .collect();
    let get_file_color = |index: usize| {
        scene.file_colors.get(index).copied().filter(|_| mode == ViewMode::FileColors)
    };
    let predicted_codes =
        scan.analysis.with(|analysis| Some(analysis.as_ref()?.preview_class_codes.clone()));
    let Some((segmentation, predicted_codes)) = scan.segmentation.get().zip(predicted_codes) else {
        let get_pending_color = |(index, &code): (usize, &u8)| {
            apply_visibility(
                get_file_color(index).unwrap_or(color_by_code[usize::from(code)]),
                is_hidden(PrimitiveType::from_code(code)),
                false,
            )
        };
        return scan
            .preview_class_codes
            .with(|codes| codes.iter().enumerate().map(get_pending_color).collect());
    };

    let selection = scan.selection.get();
    let has_selection = !selection.is_empty();
    // A style is a class, a color, and whether it is dimmed.
    let unknown_style = (None, palette::UNKNOWN_COLOR, has_selection);
    let mut style_by_face =
        vec![
            unknown_style;
            segmentation.faces.iter().map(|face| face.id as usize + 1).max().unwrap_or(0)
        ];
    for face in &segmentation.faces {
        style_by_face[face.id as usize] = (
            Some(face.shape.get_primitive_type()),
            display.get_face_color(face),
            has_selection && !selection.contains(&face.id),
        );
    }
    let (labels, deviation_scale) = (
        &segmentation.preview,
        (scene.scale / segmentation.compute_deviation_range().max(1e-7 * scene.scale)) as f32,
    );
    let crop_bounds = get_view_bounds(scan, scene);
    let is_outside_crop = |index: usize| {
        crop_bounds.is_some_and(|[low, high]| !(low..=high).contains(&to_f64(scene.points[index])))
    };
    let get_point_color = |index: usize| {
        let (class, color, is_dimmed) =
            style_by_face.get(labels.faces[index] as usize).copied().unwrap_or(unknown_style);
        let (class, color) = match mode {
            ViewMode::Predictions => (
                PrimitiveType::from_code(predicted_codes[index]),
                color_by_code[usize::from(predicted_codes[index])],
            ),
            ViewMode::Deviation if class.is_some() => {
                (class, palette::get_diverging_color(labels.deviations[index] * deviation_scale))
            }
            ViewMode::Surfaces if class.is_some() => (class, NEUTRAL_COLOR),
            _ => (class, get_file_color(index).unwrap_or(color)),
        };
        apply_visibility(color, is_hidden(class), is_dimmed || is_outside_crop(index))
    };
    (0..labels.faces.len()).map(get_point_color).collect()
}
