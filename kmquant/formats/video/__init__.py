"""Video, through PyAV."""
