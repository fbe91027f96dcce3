"""Reading, preprocessing and writing of single-cell Hi-C contacts."""
