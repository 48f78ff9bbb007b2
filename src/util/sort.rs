//! A stable sort by a numeric key that is compiled once. The standard sorts are compiled again for each
//! closure, which adds about 7 kB to the page each time.

/// Sorting for slices.
pub trait SortByNumber<T> {
    /// Sorts by ascending key, in the order of [`f64::total_cmp`]. Equal keys keep their order.
    fn sort_by_number<K: Into<f64>>(&mut self, get_key: impl FnMut(&T) -> K);
}

impl<T> SortByNumber<T> for [T] {
    fn sort_by_number<K: Into<f64>>(&mut self, get_key: impl FnMut(&T) -> K) {
        let mut keys: Vec<(f64, usize)> =
            self.iter().map(get_key).map(Into::into).zip(0..).collect();
        sort_keys(&mut keys);
        // Follows each cycle of the permutation, and marks an index as done by pointing it at itself.
        for start in 0..keys.len() {
            let mut target = start;
            loop {
                let source = std::mem::replace(&mut keys[target].1, target);
                if source == start {
                    break;
                }
                self.swap(target, source);
                target = source;
            }
        }
    }
}

#[inline(never)]
fn sort_keys(keys: &mut [(f64, usize)]) {
    keys.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
}
