"""What PCS refuses."""
