"""What spike trains and binary tables share, and the reader of those tables."""
