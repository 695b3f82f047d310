"""The torch modules that every recipe is built from."""
