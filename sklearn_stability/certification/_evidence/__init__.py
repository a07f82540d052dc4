"""What a fit leaves behind for the theorems."""
