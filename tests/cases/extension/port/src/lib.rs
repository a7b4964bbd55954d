use pyo3::exceptions::{PyKeyError, PyTypeError, PyValueError};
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

#[pyfunction]
fn negated(value: bool) -> bool {
    !value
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

    fn take(&mut self, other: &Self) {
        self.count += other.count;
    }

    fn __str__(&self) -> String {
        format!("{} items", self.count)
    }
}

#[pyfunction]
fn pair() -> PyBasket {
    PyBasket::new(inner(1))
}

#[pyclass(eq, eq_int)]
#[derive(PartialEq)]
enum Band {
    #[pyo3(name = "LOW")]
    Low = 1,
    #[pyo3(name = "HIGH")]
    High = 2,
}

#[pyfunction]
fn band(is_high: bool) -> Band {
    if is_high { Band::High } else { Band::Low }
}

type Made<'py> = PyResult<Bound<'py, PyAny>>;

fn zeros<'py>(py: Python<'py>, is_long: bool, dtype: &str) -> Made<'py> {
    py.import("numpy")?.call_method1("zeros", (if is_long { 3 } else { 1 }, dtype))
}

#[pyfunction]
fn empty(py: Python<'_>, is_long: bool) -> Made<'_> {
    zeros(py, is_long, "float64")
}

#[pyfunction]
fn as_ints(py: Python<'_>, is_long: bool) -> Made<'_> {
    zeros(py, is_long, "int64")
}

#[pyfunction]
fn as_singles(py: Python<'_>, is_long: bool) -> Made<'_> {
    zeros(py, is_long, "float32")
}

#[pyfunction]
fn as_list(is_long: bool) -> Vec<f64> {
    vec![0.0; if is_long { 3 } else { 1 }]
}

#[pyfunction]
fn masked(py: Python<'_>, is_long: bool) -> Made<'_> {
    py.import("numpy.ma")?.call_method1("masked_array", (empty(py, is_long)?,))
}

#[pyfunction]
fn without_mask(py: Python<'_>, is_long: bool) -> Made<'_> {
    empty(py, is_long)
}

#[pyfunction]
fn filled(py: Python<'_>, is_long: bool) -> Made<'_> {
    masked(py, is_long)
}

#[pyfunction]
fn doubled<'py>(values: &Bound<'py, PyAny>) -> Made<'py> {
    values.call_method1("astype", ("float64",))?.mul(2)
}

#[pyfunction]
fn length(values: &Bound<'_, PyAny>) -> PyResult<usize> {
    values.len()
}

fn size_of_floats(values: &Bound<'_, PyAny>) -> PyResult<usize> {
    match values.getattr("dtype")?.eq("float64")? {
        true => values.getattr("size")?.extract(),
        false => Err(PyTypeError::new_err("no floats")),
    }
}

#[pyfunction]
fn is_bare(#[pyo3(from_py_with = size_of_floats)] values: usize) -> bool {
    values == 0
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
    module.add_function(wrap_pyfunction!(empty, module)?)?;
    module.add_function(wrap_pyfunction!(as_ints, module)?)?;
    module.add_function(wrap_pyfunction!(as_singles, module)?)?;
    module.add_function(wrap_pyfunction!(as_list, module)?)?;
    module.add_function(wrap_pyfunction!(masked, module)?)?;
    module.add_function(wrap_pyfunction!(without_mask, module)?)?;
    module.add_function(wrap_pyfunction!(filled, module)?)?;
    module.add_function(wrap_pyfunction!(band, module)?)?;
    module.add_function(wrap_pyfunction!(negated, module)?)?;
    module.add_function(wrap_pyfunction!(doubled, module)?)?;
    module.add_function(wrap_pyfunction!(length, module)?)?;
    module.add_function(wrap_pyfunction!(is_bare, module)?)?;
    module.add_class::<PyBasket>()
}
