//! The model argument that the three subcommands share.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::ValueEnum;
use surflet::register::{Aligner, TrainingPreset};
use surflet::runtime::{FileHandle, Pool, Shared, ThreadPool};
use surflet::simulate::registration::SampleModel;
use surflet::workflows::align::{DescribeModel, ModelSource, ModelSummary};

#[derive(Clone, Copy, ValueEnum)]
enum RegistrationPresetOption {
    /// Small maps, applied from many initial poses, with verification and ICP refinement
    Search,
    /// The published method: 30 maps, one initial pose, no refinement; training takes minutes
    Paper,
}

#[derive(clap::Args)]
pub struct RegistrationModelArgs {
    /// A cloud, a mesh, saved maps, or a sample: duck, fire-truck or flange
    #[arg(value_name = "MODEL")]
    pub path: PathBuf,
    /// How to train and use Discriminative Optimization [default: search]
    #[arg(long)]
    preset: Option<RegistrationPresetOption>,
    /// The seed of the training scenes and of any simulation
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
}

impl RegistrationModelArgs {
    /// Loads the model, and trains its maps if `needs_maps` is set and the file contains none.
    pub async fn load_aligner(
        &self,
        pool: &ThreadPool,
        needs_maps: bool,
    ) -> Result<(Shared<Aligner>, ModelSummary)> {
        let sample = SampleModel::ALL
            .into_iter()
            .find(|sample| self.path.as_os_str() == sample.name() && !self.path.is_file());
        let source = sample
            .map_or_else(|| ModelSource::File(FileHandle(self.path.clone())), ModelSource::Sample);
        let requested_preset = self.preset.map(|preset| match preset {
            RegistrationPresetOption::Search => TrainingPreset::Search,
            RegistrationPresetOption::Paper => TrainingPreset::Paper,
        });
        let training = needs_maps.then_some((requested_preset.unwrap_or_default(), self.seed));
        let aligner = source.open(pool, training, |_| {}).await?;
        let summary = pool.run(DescribeModel(aligner.clone())).await?;
        ensure!(
            !needs_maps || requested_preset.is_none() || requested_preset == summary.preset,
            "{}: these maps were trained with the other preset; omit --preset, or train from the cloud",
            self.path.display()
        );
        Ok((aligner, summary))
    }
}
