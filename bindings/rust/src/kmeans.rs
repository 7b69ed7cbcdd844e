use crate::error::fetch_values;
use crate::{Dataset, Matrix, Result, sys};

/// The groups that k-means found.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Clusters {
    /// A row for each group, packed.
    pub centers: Vec<f64>,
    /// The mean squared distance from a row to its center.
    pub cost: f64,
}

impl Dataset {
    /// The best of `starts` runs of k-means on the inputs as they stand. 10 runs are usual.
    pub fn kmeans_fit(&self, groups: usize, starts: usize, seed: u64) -> Result<Clusters> {
        let mut cost = 0.0;
        let centers = fetch_values(groups, self.columns(), |centers, capacity| unsafe {
            sys::nn_kmeans_fit(self.0.get(), groups, starts, seed, centers, capacity, &mut cost)
        })?;
        Ok(Clusters { centers, cost })
    }

    /// For each row, the index of the nearest of the packed `centers`.
    pub fn kmeans_assign(&self, centers: &[f64]) -> Result<Vec<i32>> {
        let (centers, groups, columns, _) = Matrix::new(centers, self.columns())?.parts();
        fetch_values(self.rows(), 1, |labels, capacity| unsafe {
            sys::nn_kmeans_assign(self.0.get(), centers, groups, columns, labels, capacity)
        })
    }
}
