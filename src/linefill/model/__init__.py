"""The frozen types that cross stages, and the errors."""
