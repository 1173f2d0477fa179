"""One module for each section of the report: what it asks of the model, its figures, tables and words."""
