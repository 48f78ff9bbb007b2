//! `surflet train`

use std::path::PathBuf;

use crate::options::{CommonOptions, DataOptions, FeatureOptions, parse_positive_number};
use crate::output::{print_line, print_table};
use crate::output_file::write_file;
use crate::output_paths::{check_outputs, plan_outputs};
use anyhow::Result;
use clap::ValueEnum;
use serde_json::json;
use surflet::classify::{ClassifierMethod, TrainingConfig};
use surflet::ml::{SearchGrid, assign_folds};
use surflet::runtime::Task;
use surflet::simulate::patches::PatchSimulation;
use surflet::workflows::train::{
    ModelChoice, PatchSource, TrainingPlan, TrainingResult, WriteModel,
};

/// Maximum length of a model's name, in characters, as in the page's name field.
const MAX_NAME_LENGTH: usize = 200;

#[derive(clap::Args)]
pub struct TrainArgs {
    #[arg(short, long, value_name = "M.json")]
    output: PathBuf,
    /// Take every setting from a preset
    #[arg(long, conflicts_with_all = ["DataOptions", "FeatureOptions", "classifier", "cost", "gamma", "search", "name"])]
    preset: Option<ClassifierPresetOption>,
    #[command(flatten)]
    data: DataOptions,
    #[command(flatten)]
    feature_options: FeatureOptions,
    /// [default: osvm if some patches are "unknown", else csvm]
    #[arg(long)]
    classifier: Option<ClassifierOption>,
    /// The SVM's misclassification cost [default: depends on the feature; Table 5 for the paper's]
    #[arg(long, value_name = "C", value_parser = parse_positive_number)]
    cost: Option<f64>,
    /// The RBF kernel's gamma [default: as for --cost]
    #[arg(long, value_name = "G", value_parser = parse_positive_number)]
    gamma: Option<f64>,
    /// Choose C and gamma by five-fold cross-validation on a 7 x 7 grid
    #[arg(long, conflicts_with_all = ["cost", "gamma"])]
    search: bool,
    /// The model's display name on the page
    #[arg(long)]
    name: Option<String>,
    #[command(flatten)]
    common: CommonOptions,
}

#[derive(Clone, Copy, ValueEnum)]
enum ClassifierPresetOption {
    /// F.12 and a closed SVM on 7,680 of the paper's patches
    Paper,
    /// The built-in model
    Shipped,
}

#[derive(Clone, Copy, ValueEnum)]
enum ClassifierOption {
    /// Linear discriminant analysis
    Lda,
    /// Closed SVM: always one of the six classes
    Csvm,
    /// Open SVM: "unknown" if no class's SVM accepts the patch
    Osvm,
}

impl TrainArgs {
    fn build_plan(&self) -> Result<TrainingPlan> {
        let feature_config = match self.preset {
            Some(ClassifierPresetOption::Shipped) => return Ok(TrainingPlan::for_shipped_model()),
            Some(ClassifierPresetOption::Paper) => TrainingConfig::from_paper().feature_config,
            None => self.feature_options.to_config(),
        };
        let (training_source, test_source) = self.data.build_patch_sources(&feature_config)?;
        let has_unknowns = match &training_source {
            PatchSource::Files(files) => files.iter().any(|(class, _)| class.is_none()),
            other => {
                matches!(other, PatchSource::Simulated { simulation: PatchSimulation::Varied, .. })
            }
        };
        let default_method =
            if has_unknowns { ClassifierMethod::OpenSvm } else { ClassifierMethod::ClosedSvm };
        let defaults = TrainingConfig::from_feature_config(feature_config);
        let training = TrainingConfig {
            method: match self.classifier {
                Some(ClassifierOption::Lda) => ClassifierMethod::Lda,
                Some(ClassifierOption::Csvm) => ClassifierMethod::ClosedSvm,
                Some(ClassifierOption::Osvm) => ClassifierMethod::OpenSvm,
                None => default_method,
            },
            cost: self.cost.unwrap_or(defaults.cost),
            gamma: self.gamma.unwrap_or(defaults.gamma),
            ..defaults
        };
        let plan = TrainingPlan::new(
            training,
            vec![training_source],
            test_source.into_iter().collect(),
            self.data.seed,
        );
        Ok(TrainingPlan {
            use_grid_search: self.search,
            name: self
                .name
                .as_ref()
                .map_or(plan.name.clone(), |name| name.chars().take(MAX_NAME_LENGTH).collect()),
            ..plan
        })
    }

    pub async fn run(self) -> Result<()> {
        check_outputs(&self.data.from, plan_outputs([self.output.clone()], &["json"]))?;
        let plan = self.build_plan()?;
        let result = plan.run(&self.common.create_pool(), |_| {}).await?;
        let TrainingResult {
            model,
            card,
            grid,
            feature_set: rows,
            feature_seconds,
            search_seconds,
            fit_seconds,
            ..
        } = result;
        write_file(&self.output, &WriteModel(ModelChoice::Custom(model)).run()?)?;
        if self.common.json {
            print_line(json!({
                "feature": card.feature_config.to_string(),
                "patches": card.training.patch_count,
                "cost": card.training.cost,
                "gamma": card.gamma,
                "support_vectors": card.support_vector_count,
                "feature_seconds": feature_seconds,
                "search_seconds": search_seconds,
                "fit_seconds": fit_seconds,
                "scores": card.scores,
                "search": grid.map(|grid| json!({ "costs": grid.costs, "gammas": grid.gammas, "rates": collect_rates(&grid), "folds": assign_folds(&rows.labels, card.training.seed) })),
            }));
            return Ok(());
        }
        if let Some(grid) = grid {
            let mut rows = vec![
                ["C \\ gamma".to_owned()]
                    .into_iter()
                    .chain(grid.gammas.iter().map(f64::to_string))
                    .collect(),
            ];
            let format_row = |(cost, rates): (&f64, Vec<f64>)| {
                [cost.to_string()]
                    .into_iter()
                    .chain(rates.iter().map(|rate| format!("{rate:.3}")))
                    .collect()
            };
            rows.extend(grid.costs.iter().zip(collect_rates(&grid)).map(format_row));
            print_table(1, &rows);
        }
        let svm_summary = card.gamma.map(|gamma| {
            format!(
                ", C {}, gamma {gamma}, {} support vectors",
                card.training.cost, card.support_vector_count
            )
        });
        print_line(format!(
            "{}: {}, {} on {} patches{}",
            self.output.display(),
            card.feature_config,
            card.method.title(),
            card.training.patch_count,
            svm_summary.unwrap_or_default()
        ));
        print_line(format!(
            "{feature_seconds:.2} s for features, {:.2} s for training",
            search_seconds + fit_seconds
        ));
        for score in card.scores.iter().filter(|score| score.rule == card.method.decision_rule()) {
            print_line(format!("rate {:.4} on {}", score.accuracy, score.dataset));
        }
        Ok(())
    }
}

/// Returns the cross-validation accuracies of `grid`, indexed by cost and then by gamma.
fn collect_rates(grid: &SearchGrid) -> Vec<Vec<f64>> {
    (0..grid.costs.len())
        .map(|cost_index| {
            (0..grid.gammas.len())
                .filter_map(|gamma_index| grid.get_accuracy(cost_index, gamma_index))
                .collect()
        })
        .collect()
}
