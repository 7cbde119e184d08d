"""The evaluator, which turns recipes into values, and the Transforms of fitted models."""
