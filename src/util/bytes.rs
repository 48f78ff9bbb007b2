//! Serializes a vector of `Pod` values as one byte array, so that it reaches a worker in one copy.
//! Use as `#[serde(with = "crate::util::bytes")]`.

use bytemuck::Pod;
use serde::{Deserialize, Deserializer, Serializer};

pub fn serialize<T: Pod, S: Serializer>(values: &[T], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_bytes(bytemuck::cast_slice(values))
}

pub fn deserialize<'de, T: Pod, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<T>, D::Error> {
    let bytes = serde_bytes::ByteBuf::deserialize(deserializer)?.into_vec();
    Ok(bytemuck::try_cast_vec(bytes)
        .unwrap_or_else(|(_, bytes)| bytemuck::pod_collect_to_vec(&bytes)))
}
