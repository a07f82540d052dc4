"""What pipelines, searches and other code around a model do to its certificate."""
