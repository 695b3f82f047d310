"""The small FastStream host behind `reviewlens serve`."""
