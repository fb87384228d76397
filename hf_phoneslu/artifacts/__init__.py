"""Output folders, manifests, downloads and cards."""
