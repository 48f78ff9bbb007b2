//! `surflet reproduce`

use crate::options::{CommonOptions, FanErrorOption, FeatureOptions, build_per_class_parser};
use crate::output::{self, print_line, print_table};
use anyhow::Result;
use serde_json::json;
use surflet::classify::features::FeatureConfig;
use surflet::simulate::patches::PaperSetup;
use surflet::workflows::train::{Reproduction, ReproductionRow, get_published_confusion};

#[derive(clap::Args)]
#[command(mut_arg("features", |arg| arg.help("A feature to compare; may be repeated [default: the paper's 22, and ours]")))]
pub struct ReproduceArgs {
    /// Training patches for each class; a quarter as many more form the test set
    #[arg(long, value_name = "N", default_value_t = Reproduction::PAPER_PATCH_COUNT / 6, value_parser = build_per_class_parser())]
    per_class: u32,
    #[arg(long, default_value = "origin")]
    fan_error: FanErrorOption,
    /// Recompute Table 5 too, on at most 2,400 of the training patches, and use its C and gamma
    #[arg(long)]
    search: bool,
    /// Apply no random rotation to the primitives, so that features can encode their pose
    #[arg(long)]
    upright: bool,
    #[command(flatten)]
    feature_options: FeatureOptions,
    #[arg(long, default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    common: CommonOptions,
}

impl ReproduceArgs {
    pub async fn run(self) -> Result<()> {
        let features = if self.feature_options.features.is_empty() {
            Reproduction::list_default_features()
        } else {
            self.feature_options.features.clone()
        };
        let reproduction = Reproduction {
            setup: PaperSetup {
                randomize_rotation: !self.upright,
                ..PaperSetup::new(self.fan_error.into())
            },
            feature_config: FeatureConfig { features, ..self.feature_options.to_config() },
            patch_count: 6 * self.per_class,
            seed: self.seed,
            use_grid_search: self.search,
        };
        let mut rows = Vec::new();
        reproduction.run(&self.common.create_pool(), |row| rows.push(row)).await?;
        let search_patch_count = self
            .search
            .then(|| Reproduction::MAX_SEARCH_PATCH_COUNT.min(reproduction.patch_count as usize));
        if self.common.json {
            let published: Vec<_> = rows.iter().map(|row| row.feature.published_result()).collect();
            print_line(
                json!({ "patches": reproduction.patch_count, "searched_on": search_patch_count, "rows": rows, "published": published }),
            );
            return Ok(());
        }
        for row in rows.iter().filter(|row| get_published_confusion(row.feature).is_some()) {
            print_line(format!("Table 2: {}, closed SVM", row.feature.name()));
            output::print_confusion_matrix(&row.confusion);
            print_line("");
        }
        let hyperparameter_source = search_patch_count
            .map_or("the paper's".into(), |patch_count| {
                format!("searched on {patch_count} patches")
            });
        print_line(format!(
            "Tables 3 to 5: trained on {} patches; C and gamma are {hyperparameter_source}; the paper's figures are in brackets",
            reproduction.patch_count
        ));
        let header = ["feature", "", "LDA", "closed SVM", "open SVM", "C", "gamma"]
            .map(String::from)
            .to_vec();
        print_table(
            2,
            &[header].into_iter().chain(rows.iter().map(format_row)).collect::<Vec<_>>(),
        );
        Ok(())
    }
}

fn format_row(row: &ReproductionRow) -> Vec<String> {
    let published = row.feature.published_result();
    let format_comparison = |computed: String, published: Option<String>| {
        published.map_or(computed.clone(), |published| format!("{computed} ({published})"))
    };
    let mut cells = vec![row.feature.name().into(), row.feature.title().into()];
    cells.extend((0..3).map(|method_index| {
        format_comparison(
            format!("{:.3}", row.accuracies[method_index]),
            published.map(|paper| format!("{:.3}", paper.accuracies[method_index])),
        )
    }));
    cells.push(format_comparison(
        row.cost.to_string(),
        published.map(|paper| paper.cost.to_string()),
    ));
    cells.push(format_comparison(
        row.gamma.to_string(),
        published.map(|paper| paper.gamma.to_string()),
    ));
    cells
}
