//! Loads a model into an aligner, and saves the aligner's maps.

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::scene::to_offset_cloud;
use super::train::{BuildAligner, train_maps};
use crate::cloud::PointCloud;
use crate::geometry::{Point, Vec3};
use crate::io::versioned_json::MAX_MODEL_FILE_BYTES;
use crate::register::{
    Aligner, Normalization, RegistrationMethod, RegistrationTarget, TrainingPreset, UntrainedError,
    maps_file,
};
use crate::runtime::{FileHandle, JobError, Pool, Shared, Task};
use crate::simulate::registration::SampleModel;
use crate::spatial::SurfaceDistanceQuery;
use crate::workflows::scan::ScanSource;

/// The source of the registration target.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum ModelSource {
    /// A cloud, a mesh or saved maps.
    File(FileHandle),
    Sample(SampleModel),
}

impl ModelSource {
    pub fn name(&self) -> String {
        match self {
            Self::File(file) => file.name(),
            Self::Sample(sample) => sample.name().into(),
        }
    }

    /// Loads the model. Trains with the preset and seed in `training`, unless it is `None` or the
    /// source already holds maps. `on_map` receives each training error.
    pub async fn open(
        self,
        pool: &impl Pool,
        training: Option<(TrainingPreset, u64)>,
        on_map: impl FnMut(f64),
    ) -> Result<Shared<Aligner>, JobError> {
        match (pool.stage("Reading the model", OpenModel(self)).await?, training) {
            (OpenedModel::Maps(aligner), _) => Ok(aligner),
            (OpenedModel::Cloud(target), Some((preset, seed))) => {
                train_maps(pool, &target, preset, seed, on_map).await
            }
            (OpenedModel::Cloud(target), None) => {
                pool.run(BuildAligner { target, trained_maps: None }).await
            }
        }
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct OpenModel(ModelSource);

#[derive(Serialize, Deserialize)]
pub(super) enum OpenedModel {
    Cloud(Shared<RegistrationTarget>),
    Maps(Shared<Aligner>),
}

impl Task for OpenModel {
    type Output = OpenedModel;

    fn run(self) -> Result<OpenedModel, JobError> {
        let name = self.0.name();
        let (cloud, triangles) = match self.0 {
            ModelSource::Sample(sample) => (sample.generate_cloud(), Vec::new()),
            ModelSource::File(file) if is_json(&file)? => {
                let aligner = maps_file::from_json(&file.read_prefix(MAX_MODEL_FILE_BYTES + 1)?)
                    .map_err(|error| JobError::invalid_file(&name, error))?;
                return Ok(OpenedModel::Maps(Shared::new(aligner)));
            }
            ModelSource::File(file) => {
                let scan = ScanSource::File(file).read()?;
                let triangles = collect_triangles(&scan);
                (to_offset_cloud(scan), triangles)
            }
        };
        let mut target = RegistrationTarget::new(&cloud)
            .map_err(|error| JobError::invalid_file(&name, error))?;
        if !triangles.is_empty() {
            let normalize_triangle = |corners: [Vec3; 3]| {
                corners.map(|position| target.normalization.normalize_point(position))
            };
            target.distance_query =
                SurfaceDistanceQuery::from_triangles(triangles.into_iter().map(normalize_triangle));
        }
        Ok(OpenedModel::Cloud(Shared::new(target)))
    }
}

/// The triangles of `scan`. Empty above `MAX_TRIANGLE_COUNT`: such a mesh is as dense as a cloud,
/// and every worker would hold a copy.
fn collect_triangles(scan: &PointCloud) -> Vec<[Vec3; 3]> {
    const MAX_TRIANGLE_COUNT: usize = 1_000_000;
    if !(1..=MAX_TRIANGLE_COUNT).contains(&scan.triangles.len()) {
        return Vec::new();
    }
    let vertices: Vec<_> = scan.positions().collect();
    let get_corners = |triangle: &[u32; 3]| {
        let [a, b, c] = triangle.map(|index| vertices[index as usize]);
        Some([a?, b?, c?])
    };
    scan.triangles.iter().filter_map(get_corners).collect()
}

/// Whether the extension or the first bytes of `file` indicate JSON.
fn is_json(file: &FileHandle) -> Result<bool, JobError> {
    Ok(file.name().to_lowercase().ends_with(".json") || file.read_prefix(2)? == b"{\"")
}

/// The data of an aligner that the page displays, so that the page need not deserialize the
/// aligner.
#[derive(Clone, Serialize, Deserialize)]
pub struct ModelSummary {
    pub normalization: Normalization,
    /// The model's surface, in normalized coordinates.
    #[serde(with = "crate::util::bytes")]
    pub points: Vec<Point>,
    pub radius: f32,
    /// `None` if no maps were trained.
    pub preset: Option<TrainingPreset>,
    pub training_errors: Vec<f64>,
}

impl ModelSummary {
    /// The method that these maps are trained for. The paper's preset suits only a single initial
    /// pose.
    pub fn default_method(&self) -> RegistrationMethod {
        if self.preset == Some(TrainingPreset::Paper) {
            RegistrationMethod::Do
        } else {
            RegistrationMethod::DoSearch
        }
    }

    /// The poster's five methods, plus the DO search if that is the default method.
    pub fn list_sweep_methods(&self) -> Vec<RegistrationMethod> {
        let search = (self.default_method() == RegistrationMethod::DoSearch)
            .then_some(RegistrationMethod::DoSearch);
        RegistrationMethod::LOCAL.into_iter().chain(search).collect()
    }
}

/// Extracts the [`ModelSummary`] from an aligner.
#[derive(Serialize, Deserialize)]
pub struct DescribeModel(pub Shared<Aligner>);

impl Task for DescribeModel {
    type Output = ModelSummary;

    fn run(self) -> Result<ModelSummary, JobError> {
        let Aligner { target, trained_maps: trained, .. } = &*self.0;
        Ok(ModelSummary {
            normalization: target.normalization,
            points: target.fine.points().to_vec(),
            radius: target.radius,
            preset: trained.as_ref().map(|trained| trained.preset),
            training_errors: trained
                .iter()
                .flat_map(|trained| trained.maps.training_errors.clone())
                .collect(),
        })
    }
}

/// Serializes an aligner's maps as JSON. Fails if it has none.
#[derive(Serialize, Deserialize)]
pub struct WriteMaps(pub Shared<Aligner>);

impl Task for WriteMaps {
    type Output = ByteBuf;

    fn run(self) -> Result<ByteBuf, JobError> {
        let trained =
            self.0.trained_maps.as_ref().ok_or_else(|| JobError::invalid_input(UntrainedError))?;
        Ok(maps_file::to_json(&self.0.target, trained).into_bytes().into())
    }
}
