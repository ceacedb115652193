"""What a checkout says about itself: its dependency files, its imports and its dates."""
