//! The loops over columns. Each is compiled a second time for CPUs with wider vector instructions.
//!
//! They are written out, since the compiler might leave `collect` with the narrow instructions.

use multiversion::multiversion;

#[multiversion(targets("x86_64+avx2"))]
pub fn map<F: Fn(f64) -> f64>(values: &[f64], function: F) -> Vec<f64> {
    let mut results = vec![0.0; values.len()];
    for (result, &value) in results.iter_mut().zip(values) {
        *result = function(value);
    }
    results
}

#[multiversion(targets("x86_64+avx2"))]
pub fn map_in_place<F: Fn(f64) -> f64>(values: &mut [f64], function: F) {
    for value in values {
        *value = function(*value);
    }
}

#[multiversion(targets("x86_64+avx2"))]
pub fn zip<F: Fn(f64, f64) -> f64>(lefts: &[f64], rights: &[f64], function: F) -> Vec<f64> {
    let mut results = vec![0.0; lefts.len()];
    for ((result, &left), &right) in results.iter_mut().zip(lefts).zip(rights) {
        *result = function(left, right);
    }
    results
}

#[multiversion(targets("x86_64+avx2"))]
pub fn zip_in_place<F: Fn(f64, f64) -> f64>(lefts: &mut [f64], rights: &[f64], function: F) {
    for (left, &right) in lefts.iter_mut().zip(rights) {
        *left = function(*left, right);
    }
}
