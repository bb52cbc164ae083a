"""Repair motion capture of people handling objects, so that a simulator can play it."""
