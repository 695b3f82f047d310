"""Labelled reviews in, a validated bundle out. The only home of torch."""
