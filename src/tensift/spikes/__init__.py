"""Reading, preprocessing and writing of spike trains and binary tables."""
