//! A balanced k-d tree over small buckets of points, for queries about every point of a cloud. It
//! answers those about ten times faster than one [`KdTree`](super::KdTree) query per point.

use std::ops::Range;

use crate::geometry::{Bounds, Point, compute_distance_squared};

const MAX_BUCKET_SIZE: usize = 16;

/// Node 1 is the root and node `i` has children `2i` and `2i + 1`; every leaf is a bucket.
pub struct BucketTree {
    bounds: Vec<Bounds>,
    /// For each inner node, the axis and coordinate of the plane that separates its children.
    splits: Vec<(u8, f32)>,
    point_count: usize,
}

impl BucketTree {
    /// Sorts `items` into the order that [`Self::new`] requires. Spatial neighbors become close in
    /// memory too.
    pub fn sort_into_buckets<T: Copy>(items: &mut [T], get_point: impl Fn(&T) -> Point + Copy) {
        let (point_count, bucket_count) = (items.len(), Self::compute_bucket_count(items.len()));
        let all_buckets = 0..bucket_count;
        let mut pending = vec![all_buckets];
        while let Some(bucket_range) = pending.pop() {
            if bucket_range.len() < 2 {
                continue;
            }
            let middle = bucket_range.start + bucket_range.len() / 2;
            let [start, split, end] = [bucket_range.start, middle, bucket_range.end]
                .map(|b| Self::compute_start_index(b, bucket_count, point_count));
            let node_items = &mut items[start..end];
            let axis = Bounds::from_points(node_items.iter().map(get_point)).find_longest_axis();
            node_items.select_nth_unstable_by(split - start, |a, b| {
                get_point(a)[axis].total_cmp(&get_point(b)[axis])
            });
            pending.extend([bucket_range.start..middle, middle..bucket_range.end]);
        }
        // The order within a bucket must not depend on the input order.
        for bucket in 0..bucket_count {
            let range = Self::compute_start_index(bucket, bucket_count, point_count)
                ..Self::compute_start_index(bucket + 1, bucket_count, point_count);
            items[range].sort_unstable_by(|a, b| get_point(a)[0].total_cmp(&get_point(b)[0]));
        }
    }

    /// A tree over points that [`Self::sort_into_buckets`] has ordered.
    pub fn new(points: &[Point]) -> Self {
        let bucket_count = Self::compute_bucket_count(points.len());
        let (bounds, splits) =
            (vec![Bounds::from_point([0.0; 3]); 2 * bucket_count], vec![(0, 0.0); bucket_count]);
        let mut tree = Self { bounds, splits, point_count: points.len() };
        for bucket in 0..bucket_count {
            tree.bounds[bucket_count + bucket] =
                Bounds::from_points(points[tree.get_member_range(bucket)].iter().copied());
        }
        for node in (1..bucket_count).rev() {
            let (left, right) = (tree.bounds[2 * node], tree.bounds[2 * node + 1]);
            tree.bounds[node] = left.compute_union(right);
            let axis = tree.bounds[node].find_longest_axis();
            tree.splits[node] = (axis as u8, left.max[axis].midpoint(right.min[axis]));
        }
        tree
    }

    fn compute_bucket_count(point_count: usize) -> usize {
        point_count.div_ceil(MAX_BUCKET_SIZE).next_power_of_two()
    }

    fn compute_start_index(bucket: usize, bucket_count: usize, point_count: usize) -> usize {
        ((bucket as u64 * point_count as u64) >> bucket_count.trailing_zeros()) as usize
    }

    /// The index range of each bucket's points.
    pub fn iterate_buckets(&self) -> impl Iterator<Item = Range<usize>> {
        (0..self.get_bucket_count()).map(|bucket| self.get_member_range(bucket))
    }

    pub(super) fn get_bucket_count(&self) -> usize {
        self.bounds.len() / 2
    }

    pub(super) fn get_member_range(&self, bucket: usize) -> Range<usize> {
        Self::compute_start_index(bucket, self.get_bucket_count(), self.point_count)
            ..Self::compute_start_index(bucket + 1, self.get_bucket_count(), self.point_count)
    }

    pub(super) fn get_bounds(&self, bucket: usize) -> Bounds {
        self.bounds[self.get_bucket_count() + bucket]
    }

    /// Calls `visit` on each bucket whose squared distance from `region` is at most
    /// `radius_squared`, in index order.
    pub(super) fn visit_buckets_near(
        &self,
        region: &Bounds,
        radius_squared: f32,
        mut visit: impl FnMut(usize),
    ) {
        let mut node = 1_usize;
        loop {
            if self.bounds[node].compute_distance_squared(region) <= radius_squared {
                if node < self.get_bucket_count() {
                    node *= 2;
                    continue;
                }
                visit(node - self.get_bucket_count());
            }
            // Ascend while the node is a right child, then move to the next sibling.
            node = (node + 1) >> (node + 1).trailing_zeros();
            if node == 1 {
                return;
            }
        }
    }

    /// Calls `visit` on the index of each of `points` within `radius` of `center`.
    pub fn visit_points_within(
        &self,
        points: &[Point],
        center: Point,
        radius: f32,
        mut visit: impl FnMut(u32),
    ) {
        let radius_squared = radius * radius;
        self.visit_buckets_near(&Bounds::from_point(center), radius_squared, |bucket| {
            let is_inside =
                |&i: &usize| compute_distance_squared(points[i], center) <= radius_squared;
            self.get_member_range(bucket).filter(is_inside).for_each(|i| visit(i as u32));
        });
    }

    /// Like [`Self::find_bucket_by_bounds`] but faster, for a `position` that is probably one of the points.
    #[inline]
    pub fn find_bucket_by_splits(&self, position: Point) -> Range<usize> {
        let mut node = 1;
        while let Some(&(axis, split)) = self.splits.get(node) {
            node = 2 * node + usize::from(position[usize::from(axis)] > split);
        }
        self.get_member_range(node - self.get_bucket_count())
    }

    /// The index range of the bucket that contains `position`, or of a nearby bucket.
    pub fn find_bucket_by_bounds(&self, position: Point) -> Range<usize> {
        let (target, mut node) = (Bounds::from_point(position), 1);
        while node < self.get_bucket_count() {
            let [left, right] =
                [0, 1].map(|side| self.bounds[2 * node + side].compute_distance_squared(&target));
            node = 2 * node + usize::from(right < left);
        }
        self.get_member_range(node - self.get_bucket_count())
    }
}
