"""How work is run: compiled, on threads or a cluster, within memory, and only once."""
