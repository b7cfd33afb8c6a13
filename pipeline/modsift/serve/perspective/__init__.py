"""The protocol of Google's Perspective API."""
