//! Built-in data sets.

use std::f64::consts::{PI, TAU};

use super::plane::PlaneVector;
use super::{LabeledPoint, LessonData};
use crate::util::random::{RandomSampling, Rng, create_stream};

/// A built-in data set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LessonPreset {
    Separable,
    Overlapping,
    Outlier,
    FarGroup,
    Xor,
    Rings,
    Moons,
    ThreeClasses,
}

impl LessonPreset {
    pub const ALL: [Self; 8] = [
        Self::Separable,
        Self::Overlapping,
        Self::Outlier,
        Self::FarGroup,
        Self::Xor,
        Self::Rings,
        Self::Moons,
        Self::ThreeClasses,
    ];

    pub fn get_title(self) -> &'static str {
        [
            "Separable",
            "Overlapping",
            "One outlier",
            "Far group",
            "XOR",
            "Rings",
            "Moons",
            "Three classes",
        ][self as usize]
    }

    pub fn get_default_point_count(self) -> usize {
        [24, 40, 30, 48, 80, 80, 80, 60][self as usize]
    }

    /// Generates `point_count` points deterministically, cycling through the classes.
    pub fn generate_data(self, point_count: usize) -> LessonData {
        let rng = &mut create_stream(0, "lesson preset", self as u64);
        let class_count = if self == Self::ThreeClasses { 3 } else { 2 };
        let generate_point = |index: usize| {
            let (class, index_in_class) = (index % class_count, index / class_count);
            LabeledPoint {
                position: LabeledPoint::snap_to_plane(
                    self.sample_point(class, index_in_class, rng).into(),
                ),
                class: class as u8,
            }
        };
        LessonData {
            points: (0..point_count).map(generate_point).collect(),
            ..LessonData::default()
        }
    }

    /// Samples point `index_in_class` of `class`, in SVM input units.
    fn sample_point(self, class: usize, index_in_class: usize, rng: &mut Rng) -> PlaneVector {
        let class_sign = if class == 0 { -1.0 } else { 1.0 };
        let make_direction = |angle: f64| PlaneVector::new(angle.cos(), angle.sin());
        // Coordinates across and along a margin band with a negative slope.
        let convert_band_coordinates = |across: f64, along: f64| {
            across * make_direction(0.55) + along * make_direction(0.55 + PI / 2.0)
        };
        // The golden ratio sequence spreads even a few points evenly.
        let phase = (index_in_class as f64 * 0.618_034).fract();
        let noise = PlaneVector::new(rng.sample_normal(1.0), rng.sample_normal(1.0))
            .map(|value| 2.8 * (value / 2.8).tanh());
        match self {
            Self::Outlier if (class, index_in_class) == (0, 0) => {
                convert_band_coordinates(0.55, 0.2)
            }
            Self::Separable | Self::Outlier => convert_band_coordinates(
                class_sign * (0.8 + rng.sample_uniform(0.0, 1.7)),
                3.4 * phase - 1.7,
            ),
            Self::Overlapping => convert_band_coordinates(
                class_sign * 1.1 + noise.x,
                4.4 * phase - 2.2 + 0.15 * noise.y,
            ),
            Self::FarGroup if class == 1 && index_in_class.is_multiple_of(2) => {
                PlaneVector::new(3.2, 2.0) + 0.3 * noise
            }
            Self::FarGroup => PlaneVector::new(
                class_sign * rng.sample_uniform(0.35, 1.1) - 2.0,
                4.6 * (index_in_class as f64 * 0.414_214).fract() - 2.3,
            ),
            Self::Xor => {
                let y_sign = if index_in_class.is_multiple_of(2) { 1.0 } else { -1.0 };
                PlaneVector::new(1.6 * class_sign * y_sign, 1.35 * y_sign) + 0.55 * noise
            }
            Self::Rings if class == 0 => {
                make_direction(TAU * phase) * rng.sample_uniform(0.1, 1.2).sqrt()
            }
            Self::Rings => make_direction(TAU * phase) * (2.3 + 0.17 * noise.x),
            Self::Moons => {
                -class_sign * (2.0 * make_direction(PI * phase) - PlaneVector::new(1.0, 0.5))
                    + 0.3 * noise
            }
            Self::ThreeClasses => {
                let center = [[-2.3, -1.2], [2.3, -1.2], [0.0, 1.6]][class];
                PlaneVector::from(center) + 0.5 * noise
            }
        }
    }
}
