//! Selects the model that a job uses, and reads and writes model files.

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::classify::{ClassifierModel, ModelCard};
use crate::io::versioned_json::MAX_MODEL_FILE_BYTES;
use crate::runtime::{FileHandle, JobError, Shared, Task};

/// The built-in model, or one that the user trained or imported.
#[derive(Clone, Default, Serialize, Deserialize)]
pub enum ModelChoice {
    /// Compiled into every worker, so it is never transferred.
    #[default]
    Shipped,
    Custom(Shared<ClassifierModel>),
}

impl ModelChoice {
    /// The built-in model is parsed on first use.
    pub fn get_model(&self) -> &ClassifierModel {
        static SHIPPED_MODEL: LazyLock<ClassifierModel> =
            LazyLock::new(ClassifierModel::load_shipped);
        match self {
            Self::Shipped => &SHIPPED_MODEL,
            Self::Custom(model) => model,
        }
    }
}

pub(super) fn share_with_card(model: ClassifierModel) -> (Shared<ClassifierModel>, ModelCard) {
    let card = model.to_card();
    (Shared::new(model), card)
}

/// Reads and validates a model file.
#[derive(Serialize, Deserialize)]
pub struct ReadModel(pub FileHandle);

impl Task for ReadModel {
    type Output = (Shared<ClassifierModel>, ModelCard);

    fn run(self) -> Result<Self::Output, JobError> {
        let (bytes, name) = (self.0.read_prefix(MAX_MODEL_FILE_BYTES + 1)?, self.0.name());
        ClassifierModel::from_json(&bytes)
            .map(share_with_card)
            .map_err(|error| JobError::invalid_file(&name, error))
    }
}

/// Serializes a model as JSON.
#[derive(Serialize, Deserialize)]
pub struct WriteModel(pub ModelChoice);

impl Task for WriteModel {
    type Output = ByteBuf;

    fn run(self) -> Result<ByteBuf, JobError> {
        let json = self.0.get_model().to_json();
        if json.len() > MAX_MODEL_FILE_BYTES {
            return Err(JobError::invalid_input(
                "this model is too large to save; train on fewer patches or features",
            ));
        }
        Ok(ByteBuf::from(json))
    }
}

/// Copies a model with a new name.
#[derive(Serialize, Deserialize)]
pub struct RenameModel(pub Shared<ClassifierModel>, pub String);

impl Task for RenameModel {
    type Output = (Shared<ClassifierModel>, ModelCard);

    fn run(self) -> Result<Self::Output, JobError> {
        Ok(share_with_card(ClassifierModel { name: self.1, ..ClassifierModel::clone(&self.0) }))
    }
}
