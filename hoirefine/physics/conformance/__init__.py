"""One suite that every simulator back end has to pass."""
