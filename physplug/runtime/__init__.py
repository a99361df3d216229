"""The one implementation of the protocols, over a Driver."""
