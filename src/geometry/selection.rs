//! Selection of elements from a slice, by rank or at regular intervals.

/// The value below which `fraction` of `values` lie; zero if `values` is empty. Reorders `values`.
pub fn compute_quantile(values: &mut [f32], fraction: f32) -> f32 {
    let Some(last_index) = values.len().checked_sub(1) else { return 0.0 };
    *values
        .select_nth_unstable_by((last_index as f32 * fraction).round() as usize, f32::total_cmp)
        .1
}

/// At most `max_count` of `items`, at evenly spaced indices.
pub fn sample_evenly<T: Copy>(
    items: &[T],
    max_count: usize,
) -> impl ExactSizeIterator<Item = T> + Clone {
    let (item_count, sample_count) = (items.len() as u64, items.len().min(max_count));
    (0..sample_count).map(move |i| items[(i as u64 * item_count / sample_count as u64) as usize])
}
