//! Options that several subcommands share.

use std::fs;
use std::path::{Path, PathBuf};

use crate::output;
use crate::stage_timer::StageTimer;
use anyhow::{Context, Result, bail};
use clap::builder::RangedI64ValueParser;
use clap::{Args, ValueEnum};
use surflet::classify::features::{Feature, FeatureConfig};
use surflet::geometry::{Class, PrimitiveType};
use surflet::runtime::{FileHandle, Task, ThreadPool, is_system_file};
use surflet::simulate::patches::{PaperSetup, PatchSimulation};
use surflet::simulate::scanner::FanError;
use surflet::workflows::train::{
    MAX_PATCH_COUNT, ModelChoice, PatchSource, ReadModel, Reproduction, TrainingPlan,
};

#[derive(Args)]
pub struct CommonOptions {
    /// Print JSON
    #[arg(long)]
    pub json: bool,
    /// Number of threads [default: one per core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    /// On completion, print each stage's duration in seconds to stderr, as JSON
    #[arg(long)]
    timings: bool,
}

impl CommonOptions {
    pub fn create_pool(&self) -> ThreadPool {
        let stage_timer = self.timings.then(StageTimer::default);
        ThreadPool::new(self.threads.map(usize::from)).with_progress_callback(move |progress| {
            stage_timer.iter().for_each(|stage_timer| stage_timer.start_stage(progress.stage));
            output::show_progress(progress);
        })
    }
}

#[derive(Args)]
pub struct ModelOption {
    /// A model saved by `surflet train` or the page [default: the built-in model]
    #[arg(long, value_name = "M.json")]
    pub model: Option<PathBuf>,
}

impl ModelOption {
    pub fn load_model(&self) -> Result<ModelChoice> {
        let loaded =
            self.model.clone().map(|path| ReadModel(FileHandle(path)).run()).transpose()?;
        Ok(loaded.map_or(ModelChoice::Shipped, |(model, _)| ModelChoice::Custom(model)))
    }
}

#[derive(Args)]
pub struct FeatureOptions {
    /// F.1 to F.13, F.8w, F.9w, A.1 to A.9 or scale-free; join several with commas [default: scale-free]
    #[arg(long = "feature", value_name = "NAME", value_delimiter = ',')]
    pub features: Vec<Feature>,
    /// Random tuples per histogram; the paper samples 131072 [default: 16384]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(64..=1 << 17))]
    tuples: Option<u32>,
    /// Points per normal and per jet [default: 100]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(6..=1000))]
    neighbours: Option<u32>,
    /// Take each histogram's range from its patch's values, instead of a fixed range
    #[arg(long)]
    own_ranges: bool,
}

impl FeatureOptions {
    pub fn to_config(&self) -> FeatureConfig {
        let defaults = if self.features.is_empty() {
            FeatureConfig::default()
        } else {
            FeatureConfig::new(self.features.clone())
        };
        let [tuples, neighbours] =
            [(self.tuples, defaults.tuple_count), (self.neighbours, defaults.neighbor_count)]
                .map(|(value, default)| value.map_or(default, |value| value as usize));
        FeatureConfig {
            tuple_count: tuples,
            neighbor_count: neighbours,
            use_patch_ranges: self.own_ranges,
            ..defaults
        }
    }
}

#[derive(Args)]
pub struct DataOptions {
    /// A directory of <class name>/<patch file> [default: simulated patches]
    #[arg(long, value_name = "DIR", conflicts_with_all = ["per_class", "fan_error"])]
    pub from: Option<PathBuf>,
    /// Simulated patches for each class [default: 1280]
    #[arg(long, value_name = "N", value_parser = build_per_class_parser())]
    per_class: Option<u32>,
    /// Simulate the paper's scanner with this fan error model. The paper's features always use that
    /// scanner; ours default to varied scans with edges, which real scans require
    #[arg(long)]
    fan_error: Option<FanErrorOption>,
    #[arg(long, default_value_t = 0)]
    pub seed: u64,
}

impl DataOptions {
    /// Returns the training patches and, if those are simulated, a source of test patches.
    pub fn build_patch_sources(
        &self,
        config: &FeatureConfig,
    ) -> Result<(PatchSource, Option<PatchSource>)> {
        if let Some(directory) = &self.from {
            return Ok((list_patch_files(directory)?, None));
        }
        let simulation = match self.fan_error {
            None if config.is_scale_free() => PatchSimulation::Varied,
            fan_error => PatchSimulation::Paper(PaperSetup::new(
                fan_error.map(FanError::from).unwrap_or_default(),
            )),
        };
        let patch_count =
            self.per_class.map_or(Reproduction::PAPER_PATCH_COUNT, |per_class| 6 * per_class);
        let [training_source, test_source] =
            TrainingPlan::split_simulation(simulation, patch_count, self.seed);
        Ok((training_source, Some(test_source)))
    }
}

pub fn build_per_class_parser() -> RangedI64ValueParser<u32> {
    clap::value_parser!(u32).range(1..=MAX_PATCH_COUNT as i64 / 6)
}

pub fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|actual| actual.eq_ignore_ascii_case(extension))
}

/// What the random offset of each fan of rays displaces.
#[derive(Clone, Copy, ValueEnum)]
pub enum FanErrorOption {
    /// The rays' origin, so that hits stay on the surface
    Origin,
    /// The measured points (harder)
    Points,
}

impl From<FanErrorOption> for FanError {
    fn from(option: FanErrorOption) -> Self {
        match option {
            FanErrorOption::Origin => Self::Origin,
            FanErrorOption::Points => Self::Points,
        }
    }
}

pub fn parse_positive_number(text: &str) -> Result<f64, String> {
    text.parse()
        .ok()
        .filter(|number| (1e-9..=1e9).contains(number))
        .ok_or_else(|| "expected a number from 1e-9 to 1e9".into())
}

/// Lists the patch files in `directory`, whose layout is `<class name>/<patch file>`.
pub fn list_patch_files(directory: &Path) -> Result<PatchSource> {
    let mut files: Vec<(Class, FileHandle)> = Vec::new();
    for class_directory in list_directory(directory)?.into_iter().filter(|path| path.is_dir()) {
        let name = class_directory.file_name().unwrap_or_default().to_string_lossy();
        let class = PrimitiveType::parse_class(&name)
            .with_context(|| class_directory.display().to_string())?;
        files.extend(
            list_directory(&class_directory)?.into_iter().map(|path| (class, FileHandle(path))),
        );
    }
    if files.is_empty() {
        bail!(
            "{}: there are no patches; expected directories named plane, cylinder and so on, with one file per patch",
            directory.display()
        );
    }
    files.sort_by_key(|(class, _)| PrimitiveType::get_class_index(*class));
    Ok(PatchSource::Files(files))
}

/// Lists the entries of `directory`, sorted by name, without system files.
fn list_directory(directory: &Path) -> Result<Vec<PathBuf>> {
    let listing = fs::read_dir(directory)
        .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>, _>>());
    let mut paths = listing.with_context(|| directory.display().to_string())?;
    paths.retain(|path| !is_system_file(&path.file_name().unwrap_or_default().to_string_lossy()));
    paths.sort();
    Ok(paths)
}
