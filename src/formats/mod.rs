//! Reading models and writing scenes, one module per format.
