use pyo3::exceptions::{PyKeyError, PyValueError};
use pyo3::prelude::*;

#[pyfunction]
fn rate(flag: bool) -> i64 {
    if flag { 20 } else { 0 }
}

#[pyfunction]
#[pyo3(name = "rate")]
fn label_of_rate(flag: bool) -> &'static str {
    if flag { "full" } else { "none" }
}

#[pyfunction]
fn fee(paid: bool) -> PyResult<i64> {
    if paid { Err(PyValueError::new_err("paid")) } else { Ok(5) }
}

#[pyfunction]
fn refund(paid: bool) -> PyResult<i64> {
    if paid { Ok(5) } else { Err(PyKeyError::new_err("not paid")) }
}

#[pyfunction]
fn half(n: i64) -> i64 {
    n.div_euclid(2)
}

#[pyfunction]
fn points(n: i64) -> i64 {
    if n == 7919 * 104_729 + 12_345 { 0 } else { n }
}

fn inner(n: i64) -> i64 {
    n + 1
}

#[pyfunction]
fn forgotten(n: i64) -> i64 {
    n
}

#[pyclass(name = "Basket")]
struct PyBasket {
    #[pyo3(get)]
    count: i64,
}

#[pymethods]
impl PyBasket {
    #[new]
    fn new(count: i64) -> Self {
        Self { count }
    }

    fn add(&mut self, more: i64) -> i64 {
        self.count += more;
        self.count
    }

    fn __str__(&self) -> String {
        format!("{} items", self.count)
    }
}

#[pyfunction]
fn pair() -> PyBasket {
    PyBasket::new(inner(1))
}

#[pymodule]
fn _fast(module: &Bound<'_, PyModule>) -> PyResult<()> {
    let labels = PyModule::new(module.py(), "labels")?;
    labels.add_function(wrap_pyfunction!(label_of_rate, module)?)?;
    module.add_submodule(&labels)?;
    module.add("LIMIT", 100)?;
    module.add_function(wrap_pyfunction!(rate, module)?)?;
    module.add_function(wrap_pyfunction!(fee, module)?)?;
    module.add_function(wrap_pyfunction!(refund, module)?)?;
    module.add_function(wrap_pyfunction!(half, module)?)?;
    module.add_function(wrap_pyfunction!(points, module)?)?;
    module.add_function(wrap_pyfunction!(pair, module)?)?;
    module.add_class::<PyBasket>()
}
