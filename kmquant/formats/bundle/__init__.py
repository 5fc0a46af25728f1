"""The .kmq and .npz bundles."""
