//! Tests of the slicer on text alone.
