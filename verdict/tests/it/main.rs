//! The verdict, from values to reports.
