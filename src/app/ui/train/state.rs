//! The Train route's settings and runs.

use std::sync::Arc;

use super::user_patches::UserPatches;
use crate::ui::drop::InputFile;
use crate::ui::get_or_init_context;
use crate::ui::job_runner::JobRunner;
use crate::ui::library::ModelLibrary;
use leptos::prelude::*;
use surflet::classify::features::FeatureConfig;
use surflet::classify::{ClassifierMethod, TrainingConfig};
use surflet::ml::SearchGrid;
use surflet::runtime::JobError;
use surflet::simulate::patches::{PaperSetup, PatchSimulation};
use surflet::simulate::scanner::FanError;
use surflet::workflows::train::{
    PatchSource, Reproduction, ReproductionRow, TrainingPlan, TrainingResult,
};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum TrainTab {
    Scanner,
    Features,
    Results,
    FeatureSpace,
    PaperTables,
}

/// The generator of simulated patches.
#[derive(Clone, Copy, PartialEq)]
pub enum SimulationChoice {
    Scanner,
    Varied,
    None,
}

#[derive(Clone, PartialEq)]
pub struct TrainFormSettings {
    pub simulation_choice: SimulationChoice,
    pub per_class: u32,
    pub setup: PaperSetup,
    pub training: TrainingConfig,
    pub search: bool,
    pub seed: u64,
}

impl TrainFormSettings {
    /// A preset that trains in seconds and gives a model suitable for real scans.
    pub fn quick() -> Self {
        let training = TrainingConfig {
            method: ClassifierMethod::OpenSvm,
            ..TrainingConfig::from_feature_config(FeatureConfig::default())
        };
        Self {
            simulation_choice: SimulationChoice::Varied,
            per_class: 640,
            setup: PaperSetup::new(FanError::Origin),
            training,
            search: false,
            seed: 0,
        }
    }

    pub fn paper() -> Self {
        Self {
            simulation_choice: SimulationChoice::Scanner,
            per_class: Reproduction::PAPER_PATCH_COUNT / 6,
            training: TrainingConfig::from_paper(),
            ..Self::quick()
        }
    }

    pub fn to_simulation(&self) -> Option<PatchSimulation> {
        match self.simulation_choice {
            SimulationChoice::Scanner => Some(PatchSimulation::Paper(self.setup)),
            SimulationChoice::Varied => Some(PatchSimulation::Varied),
            SimulationChoice::None => None,
        }
    }
}

pub struct TrainingRun {
    /// The trained model's key in the model library.
    pub model_key: String,
    pub test_sources: Vec<PatchSource>,
    pub result: TrainingResult,
}

#[derive(Clone, Copy)]
pub struct TrainState {
    pub tab: RwSignal<TrainTab>,
    pub settings: RwSignal<TrainFormSettings>,
    pub user_patches: UserPatches,
    pub training_runner: JobRunner,
    pub import_runner: JobRunner,
    pub reproduction_runner: JobRunner,
    /// Partial results of the running grid search.
    pub grid: RwSignal<Option<SearchGrid>>,
    pub runs: RwSignal<Vec<Arc<TrainingRun>>>,
    pub selected_run: RwSignal<Option<Arc<TrainingRun>>>,
    pub reproduction_rows: RwSignal<Vec<ReproductionRow>>,
    /// Describes the patches from which `reproduction_rows` was computed.
    pub reproduction_caption: RwSignal<String>,
}

impl TrainState {
    pub fn get() -> Self {
        get_or_init_context(|| Self {
            tab: RwSignal::new(TrainTab::Scanner),
            settings: RwSignal::new(TrainFormSettings::quick()),
            user_patches: UserPatches::new(),
            training_runner: JobRunner::new(),
            import_runner: JobRunner::new(),
            reproduction_runner: JobRunner::new(),
            grid: RwSignal::default(),
            runs: RwSignal::default(),
            selected_run: RwSignal::default(),
            reproduction_rows: RwSignal::default(),
            reproduction_caption: RwSignal::default(),
        })
    }

    /// Derives a signal of the setting that `select` returns.
    pub fn derive_setting<T: Send + Sync + 'static>(
        self,
        select: impl Fn(&TrainFormSettings) -> T + Send + Sync + 'static,
    ) -> Signal<T> {
        Signal::derive(move || self.settings.with(&select))
    }

    /// Creates a callback that stores a control's new value in the settings through `apply`.
    pub fn create_setter<T: 'static>(
        self,
        apply: impl Fn(&mut TrainFormSettings, T) + Send + Sync + 'static,
    ) -> Callback<(T,)> {
        Callback::new(move |(value,)| self.settings.update(|settings| apply(settings, value)))
    }

    /// Returns the training sources and the test sources, with `per_class` simulated training
    /// patches for each class.
    pub fn build_patch_sources(self, per_class: u32) -> [Vec<PatchSource>; 2] {
        let (settings, [mut training_sources, mut test_sources]) =
            (self.settings.get(), self.user_patches.split_train_test());
        if let Some([training_source, test_source]) = settings.to_simulation().map(|simulation| {
            TrainingPlan::split_simulation(simulation, 6 * per_class, settings.seed)
        }) {
            training_sources.push(training_source);
            test_sources.push(test_source);
        }
        [training_sources, test_sources]
    }

    pub fn start_training(self) {
        let settings = self.settings.get_untracked();
        let [training_sources, test_sources] =
            untrack(|| self.build_patch_sources(settings.per_class));
        let plan = TrainingPlan {
            use_grid_search: settings.search,
            ..TrainingPlan::new(
                settings.training,
                training_sources,
                test_sources.clone(),
                settings.seed,
            )
        };
        self.grid.set(
            (plan.use_grid_search && plan.config.method != ClassifierMethod::Lda)
                .then(SearchGrid::with_paper_range),
        );
        self.tab.set(TrainTab::Results);
        self.training_runner.start(async move |job| {
            let result = plan.run(job, |grid| self.grid.set(Some(grid.clone()))).await?;
            let run = Arc::new(TrainingRun {
                model_key: ModelLibrary::get().add_model(result.model.clone(), result.card.clone()),
                test_sources,
                result,
            });
            self.runs.update(|runs| runs.push(run.clone()));
            self.selected_run.set(Some(run));
            Ok(())
        });
    }

    /// Imports the JSON files that are in no directory as models, and all other `files` as patches.
    pub fn import_files(self, files: Vec<InputFile>) {
        self.import_runner.start(async move |job| {
            let (models, patches): (Vec<_>, Vec<_>) = files
                .into_iter()
                .partition(|input| input.is_json() && input.directory_name.is_empty());
            for input in models {
                ModelLibrary::get().import_model(job, input.file).await?;
            }
            if patches.is_empty() { Ok(()) } else { self.add_patch_files(patches) }
        });
    }

    /// Adds `files` to the user's patches. The first import disables simulated patches.
    fn add_patch_files(self, files: Vec<InputFile>) -> Result<(), JobError> {
        let is_first_import = self.user_patches.files.with_untracked(Vec::is_empty);
        self.user_patches.add_files(files)?;
        if is_first_import {
            self.settings.update(|settings| settings.simulation_choice = SimulationChoice::None);
        }
        Ok(())
    }
}
