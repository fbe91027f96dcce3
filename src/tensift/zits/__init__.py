"""The ZITS model: arrays in, arrays out."""
