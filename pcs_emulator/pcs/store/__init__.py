"""What PCS holds."""
