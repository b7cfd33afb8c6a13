"""What the families that train with Lightning share."""
