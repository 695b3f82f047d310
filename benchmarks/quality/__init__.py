"""How good a bundle's scores and explanations are."""
