"""The routes that we add to Veri's API. Their shapes are in `domain.wire`."""
