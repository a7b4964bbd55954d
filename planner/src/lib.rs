//! insta.
