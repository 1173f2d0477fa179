"""scikit-learn pipelines, followed from each raw column to the inputs of the final model."""
