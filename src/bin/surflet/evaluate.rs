//! `surflet evaluate`

use std::path::PathBuf;

use crate::options::{CommonOptions, ModelOption, list_patch_files};
use crate::output::{self, print_line};
use anyhow::Result;
use serde_json::json;
use surflet::classify::{ConfusionMatrix, DecisionRule};
use surflet::geometry::PrimitiveType;
use surflet::workflows::train::FeatureSet;

#[derive(clap::Args)]
pub struct EvaluateArgs {
    /// A directory of <class name>/<patch file>
    #[arg(long, value_name = "DIR")]
    from: PathBuf,
    /// Force one of the six classes, where an open model would predict "unknown"
    #[arg(long)]
    closed: bool,
    #[command(flatten)]
    model: ModelOption,
    #[command(flatten)]
    common: CommonOptions,
}

impl EvaluateArgs {
    pub async fn run(self) -> Result<()> {
        let (pool, model) = (self.common.create_pool(), self.model.load_model()?);
        let classifier = &model.get_model().classifier;
        let feature_set =
            FeatureSet::new(&pool, &[list_patch_files(&self.from)?], &classifier.feature_config)
                .await?;
        let rule = if self.closed { DecisionRule::Closed } else { classifier.rule };
        let confusion = ConfusionMatrix::from_predictions(
            &feature_set
                .iter_classes()
                .zip(feature_set.predict_scores(&pool, &model).await?)
                .collect::<Vec<_>>(),
            rule,
        );
        if self.common.json {
            let classes: Vec<_> =
                PrimitiveType::iterate_classes().map(PrimitiveType::get_class_name).collect();
            print_line(
                json!({ "rate": confusion.compute_accuracy(), "patches": confusion.count_patches(), "rule": rule, "classes": classes, "confusion": confusion }),
            );
        } else {
            output::print_confusion_matrix(&confusion);
            print_line(format!(
                "rate {:.4} on {} patches",
                confusion.compute_accuracy(),
                confusion.count_patches()
            ));
        }
        Ok(())
    }
}
