"""Readers of services and files: what they hold arrives as batches in SI units and UTC."""
