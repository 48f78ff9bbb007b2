//! Model files stored in IndexedDB. Each value holds the same JSON bytes as the model's download.

use futures::channel::oneshot;
use futures::future::{Either, select};
use idb::{
    Database, DatabaseEvent, Factory, ObjectStore, ObjectStoreParams, Request, TransactionMode,
};
use js_sys::{Array, Uint8Array};
use wasm_bindgen::prelude::*;
use web_sys::{DomException, File};

const DATABASE_NAME: &str = "surflet";
const DATABASE_VERSION: u32 = 1;
const OBJECT_STORE_NAME: &str = "models";

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("this browser's storage is full")]
    Full,
    #[error("this browser blocks storage for the page")]
    Blocked,
}

impl From<DomException> for StoreError {
    fn from(exception: DomException) -> Self {
        if exception.name() == "QuotaExceededError" { Self::Full } else { Self::Blocked }
    }
}

impl From<idb::Error> for StoreError {
    fn from(error: idb::Error) -> Self {
        match error {
            idb::Error::IndexedDbOpenFailed(thrown)
            | idb::Error::TransactionOpenFailed(thrown)
            | idb::Error::UpdateFailed(thrown)
            | idb::Error::DeleteFailed(thrown) => {
                thrown.dyn_into::<DomException>().map_or(Self::Blocked, Self::from)
            }
            _ => Self::Blocked,
        }
    }
}

async fn open_database() -> Result<Database, StoreError> {
    // The `blocked` event needs an open connection to an older version, and there is none before 1.
    let mut request = Factory::new()?.open(DATABASE_NAME, Some(DATABASE_VERSION))?;
    request.on_upgrade_needed(|event| {
        _ = event.database().and_then(|database| {
            database.create_object_store(OBJECT_STORE_NAME, ObjectStoreParams::new())
        });
    });
    request.await.map_err(|_| StoreError::Blocked)
}

/// Calls `make_requests` in one transaction, and returns its result once the transaction commits.
/// An exceeded quota may be reported only at that point.
async fn run_transaction<R>(
    mode: TransactionMode,
    make_requests: impl FnOnce(&ObjectStore) -> Result<R, idb::Error>,
) -> Result<R, StoreError> {
    let database = open_database().await?;
    let mut transaction = database.transaction(&[OBJECT_STORE_NAME], mode)?;
    database.close();
    let requests = make_requests(&transaction.object_store(OBJECT_STORE_NAME)?)?;
    // Awaiting `transaction` would consume it and discard the exception that aborted it, which
    // distinguishes a full store from a blocked one.
    let (commit_sender, commit_receiver) = oneshot::channel();
    let (abort_sender, abort_receiver) = oneshot::channel();
    transaction.on_complete(move |_| _ = commit_sender.send(()));
    transaction.on_abort(move |_| _ = abort_sender.send(()));
    match select(commit_receiver, abort_receiver).await {
        Either::Left(_) => Ok(requests),
        Either::Right(_) => Err(transaction.error().map_or(StoreError::Blocked, StoreError::from)),
    }
}

/// Returns every stored model file with its key, oldest first.
pub async fn load_models() -> Result<Vec<(String, File)>, StoreError> {
    let (keys_request, values_request) = run_transaction(TransactionMode::ReadOnly, |store| {
        Ok((store.get_all_keys(None, None)?, store.get_all(None, None)?))
    })
    .await?;
    let keys = Array::from(&keys_request.result()?);
    let values = Array::from(&values_request.result()?);
    let to_file =
        |bytes| File::new_with_u8_array_sequence(&Array::of1(&bytes), "a stored model").ok();
    Ok(keys
        .iter()
        .zip(values.iter())
        .filter_map(|(key, bytes)| key.as_string().zip(to_file(bytes)))
        .collect())
}

/// Returns a key that sorts after all earlier keys. Its random suffix makes it unique across tabs.
pub fn generate_key() -> String {
    format!("{:015}-{:08x}", js_sys::Date::now() as u64, surflet::util::random::generate_seed())
}

pub async fn save_model(key: &str, json: &[u8]) -> Result<(), StoreError> {
    run_transaction(TransactionMode::ReadWrite, |store| {
        store.put(&Uint8Array::from(json), Some(&key.into())).map(drop)
    })
    .await
}

pub async fn delete_model(key: &str) -> Result<(), StoreError> {
    run_transaction(TransactionMode::ReadWrite, |store| store.delete(JsValue::from(key)).map(drop))
        .await
}
