//! The catalog of features: the paper's 22 (§2.1 and Appendix A), and this project's additions.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::scale_free::SCALE_FREE_COLUMNS;
use super::surflets::Surflets;
use super::{pointwise, scale_free, tuples};
use crate::fit::PatchFits;

/// An index into the catalog. It is serialized and parsed by name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Feature(usize);

/// A name that matches no feature in the catalog.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("there is no feature {0:?}; choose from {names}", names = Feature::iter_all().map(Feature::name).collect::<Vec<_>>().join(", "))]
pub struct UnknownFeatureError(String);

/// A feature's results in the paper's Tables 3 to 5. `surflet reproduce --json` prints its
/// serialized form.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct PublishedResult {
    /// For LDA, the closed SVM and the open SVM.
    #[serde(rename = "rates")]
    pub accuracies: [f64; 3],
    pub cost: f64,
    pub gamma: f64,
}

enum Extractor {
    /// The column count, and the function that computes the columns.
    Single(usize, fn(&Surflets) -> Vec<f32>),
    /// The names of the features to concatenate.
    Combined(&'static [&'static str]),
}

struct Entry {
    name: &'static str,
    title: &'static str,
    extractor: Extractor,
    published_result: Option<PublishedResult>,
}

impl Entry {
    const fn new(name: &'static str, title: &'static str, extractor: Extractor) -> Self {
        Self { name, title, extractor, published_result: None }
    }

    const fn from_paper(
        name: &'static str,
        title: &'static str,
        extractor: Extractor,
        accuracies: [f64; 3],
        cost: f64,
        gamma: f64,
    ) -> Self {
        let published_result = Some(PublishedResult { accuracies, cost, gamma });
        Self { name, title, extractor, published_result }
    }
}

/// The names are stored in model files, so they must not change.
#[rustfmt::skip]
const CATALOG: [Entry; 25] = {
    use Extractor::{Combined, Single};
    [
        Entry::new("scale-free", "Scale-free fits", Single(SCALE_FREE_COLUMNS.len(), |patch| scale_free::extract_features(&PatchFits::from_patch(patch.points)))),
        Entry::from_paper("F.1", "Point angles", Single(64, tuples::extract_point_angles), [0.643, 0.713, 0.680], 10_000.0, 0.4),
        Entry::from_paper("F.2", "Point distances", Single(64, tuples::extract_point_distances), [0.336, 0.366, 0.134], 10_000.0, 0.6),
        Entry::from_paper("F.3", "Triangle areas", Single(64, tuples::extract_triangle_areas), [0.594, 0.644, 0.558], 10_000.0, 0.25),
        Entry::from_paper("F.4", "Tetrahedron volumes", Single(64, tuples::extract_tetrahedron_volumes), [0.612, 0.758, 0.733], 1000.0, 2.0),
        Entry::from_paper("F.5", "Normal angles", Single(64, tuples::extract_normal_angles), [0.678, 0.784, 0.755], 20_000.0, 0.25),
        Entry::from_paper("F.6", "Normal directions", Single(96, pointwise::extract_normal_directions), [0.432, 0.582, 0.533], 50.0, 0.5),
        Entry::from_paper("F.7", "Curvature angles", Single(128, tuples::extract_curvature_angles), [0.628, 0.695, 0.603], 100.0, 0.1),
        Entry::from_paper("F.8", "Curvature directions", Single(192, |patch| pointwise::extract_curvature_directions(patch, false)), [0.312, 0.443, 0.302], 5.0, 0.1),
        Entry::new("F.8w", "Curvature directions, weighted", Single(192, |patch| pointwise::extract_curvature_directions(patch, true))),
        Entry::from_paper("F.9", "Curvature differences", Single(128, |patch| tuples::extract_curvature_differences(patch, false)), [0.356, 0.420, 0.185], 100.0, 0.6),
        Entry::new("F.9w", "Curvature differences, weighted", Single(128, |patch| tuples::extract_curvature_differences(patch, true))),
        Entry::from_paper("F.10", "Surflet pairs", Single(128, tuples::extract_surflet_pairs), [0.720, 0.850, 0.841], 10_000.0, 0.3),
        Entry::from_paper("F.11", "Triple combination", Combined(&["F.4", "F.5", "F.7"]), [0.765, 0.840, 0.820], 50.0, 0.1),
        Entry::from_paper("F.12", "Simple surflet combination", Combined(&["F.4", "F.5", "F.10"]), [0.779, 0.878, 0.866], 1000.0, 0.1),
        Entry::from_paper("F.13", "Extended surflet combination", Combined(&["F.10", "F.4", "F.5", "F.7"]), [0.803, 0.865, 0.848], 50.0, 0.1),
        Entry::from_paper("A.1", "Centroid distances", Single(64, pointwise::extract_centroid_distances), [0.417, 0.465, 0.153], 20_000.0, 0.01),
        Entry::from_paper("A.2", "Cube cell count", Single(512, pointwise::extract_cell_counts), [0.340, 0.449, 0.358], 100.0, 0.1),
        Entry::from_paper("A.3", "K-median points", Single(96, pointwise::extract_k_medians), [0.164, 0.240, 0.015], 0.01, 0.01),
        Entry::from_paper("A.4", "Principal curvatures", Single(128, pointwise::extract_principal_curvatures), [0.271, 0.301, 0.034], 0.1, 2.0),
        Entry::from_paper("A.5", "Mean curvature", Single(64, |patch| pointwise::extract_curvature_function(patch, |[a, b]| (a + b) / 2.0)), [0.237, 0.268, 0.030], 0.1, 5.0),
        Entry::from_paper("A.6", "Gauss curvature", Single(64, |patch| pointwise::extract_curvature_function(patch, |[a, b]| a * b)), [0.214, 0.241, 0.021], 0.1, 20.0),
        Entry::from_paper("A.7", "Curvature ratio", Single(64, |patch| pointwise::extract_curvature_function(patch, |[a, b]| (a / b).abs())), [0.286, 0.302, 0.035], 0.1, 5.0),
        Entry::from_paper("A.8", "Curvature change", Single(128, pointwise::extract_curvature_changes), [0.260, 0.277, 0.014], 0.01, 1.25),
        Entry::from_paper("A.9", "Shape index", Single(64, pointwise::extract_shape_indices), [0.296, 0.302, 0.034], 0.1, 5.0),
    ]
};

impl Feature {
    /// Computed from primitive fits to the patch, and independent of the length unit. It is not in
    /// the paper.
    pub const SCALE_FREE: Self = Self(0);

    /// Iterates over the catalog: [`Self::SCALE_FREE`] first, then in the paper's order.
    pub fn iter_all() -> impl Iterator<Item = Self> + Clone {
        (0..CATALOG.len()).map(Self)
    }

    pub fn name(self) -> &'static str {
        CATALOG[self.0].name
    }

    pub fn title(self) -> &'static str {
        CATALOG[self.0].title
    }

    /// `None` for a feature that is not in the paper.
    pub fn published_result(self) -> Option<PublishedResult> {
        CATALOG[self.0].published_result
    }

    /// Returns the features that a combined feature concatenates, or else `self` alone.
    pub fn get_components(self) -> Vec<Self> {
        match CATALOG[self.0].extractor {
            Extractor::Combined(names) => {
                names.iter().map(|name| name.parse().expect("components are in CATALOG")).collect()
            }
            Extractor::Single(..) => vec![self],
        }
    }

    pub fn column_count(self) -> usize {
        match CATALOG[self.0].extractor {
            Extractor::Single(column_count, _) => column_count,
            Extractor::Combined(_) => {
                self.get_components().into_iter().map(Self::column_count).sum()
            }
        }
    }

    pub(super) fn extract_values(self, patch: &Surflets) -> Vec<f32> {
        match CATALOG[self.0].extractor {
            Extractor::Single(_, extract_values) => extract_values(patch),
            Extractor::Combined(_) => self
                .get_components()
                .into_iter()
                .flat_map(|component| component.extract_values(patch))
                .collect(),
        }
    }
}

impl FromStr for Feature {
    type Err = UnknownFeatureError;

    /// Ignores letter case and punctuation.
    fn from_str(name: &str) -> Result<Self, UnknownFeatureError> {
        let normalize_name = |text: &'_ str| {
            text.chars()
                .filter(|c| c.is_alphanumeric())
                .map(|c| c.to_ascii_lowercase())
                .collect::<Vec<_>>()
        };
        let exact_match = Self::iter_all().find(|feature| feature.name() == name);
        exact_match
            .or_else(|| {
                Self::iter_all()
                    .find(|feature| normalize_name(feature.name()) == normalize_name(name))
            })
            .ok_or_else(|| UnknownFeatureError(name.chars().take(40).collect()))
    }
}

impl TryFrom<String> for Feature {
    type Error = UnknownFeatureError;

    fn try_from(name: String) -> Result<Self, UnknownFeatureError> {
        name.parse()
    }
}

impl From<Feature> for String {
    fn from(feature: Feature) -> Self {
        feature.name().into()
    }
}
