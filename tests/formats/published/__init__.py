"""Write motion as each publisher does. Nothing here uses the readers' code, so that a shared mistake cannot hide."""
