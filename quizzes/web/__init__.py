"""Code that the views of all features share: downloads, error views, form rendering and problem cards."""
